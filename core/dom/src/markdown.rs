//! A page's main content as Markdown.

use bsk_api::text;

use crate::{
    facts::flag,
    lines::{Line, wrap},
    mask, rows,
    tree::{Doc, Node},
};

#[derive(Default)]
struct Markdown {
    lines: Vec<String>,
    paragraph: String,
    /// What starts every line here: quote marks and list indentation.
    indent: String,
    /// Takes the place of the indentation's end on an item's first line.
    bullet: Option<String>,
    /// Skips the navigation and the banners around the content.
    skips_chrome: bool,
    /// Set inside something that will be said to be partial.
    is_partial: bool,
}

pub fn markdown<'a>(doc: &'a Doc, scope: Option<Node<'a>>) -> Vec<Line> {
    let mut out = Markdown::default();
    if let Some(root) = scope.or_else(|| main_content(doc)) {
        out.skips_chrome = scope.is_none();
        out.marked(root.missing_around(), |out| out.block(root));
        out.end_paragraph();
    }
    let gaps = doc.docs().into_iter().flat_map(|doc| &doc.facts.gaps).map(|gap| format!("({})", gap.explain()));
    while out.lines.last().is_some_and(|line| line.is_empty()) {
        out.lines.pop();
    }
    gaps.chain(out.lines).map(Line::plain).collect()
}

fn main_content(doc: &Doc) -> Option<Node<'_>> {
    let root = doc.root()?;
    let only = |role| match root.outermost(&|node| node.role() == role && node.has(flag::HAS_TEXT))[..] {
        [only] if role == "main" || only.text_size() > root.text_size() / 2 => Some(only),
        _ => None,
    };
    only("main").or_else(|| only("article")).or(Some(root))
}

/// Page text must not turn into markup, or pass for a ref.
fn escape(raw: &str) -> String {
    let mut out = String::with_capacity(raw.len());
    let mut characters = raw.chars().peekable();
    while let Some(c) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        let opens_emphasis = c == '_' && !out.ends_with(char::is_alphanumeric);
        if matches!(c, '\\' | '`' | '*' | '[' | ']')
            || opens_emphasis
            || (c == '<' && next.is_alphabetic())
            || (c == '@' && next == 'e')
        {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

fn inline(node: Node) -> String {
    if node.has(flag::TEXT) {
        return if node.is_seen() { escape(node.string()) } else { String::new() };
    }
    let content = || node.children().map(inline).collect::<String>();
    let around = |before: &str, inside: String, after: &str| match inside.trim() {
        "" => inside,
        trimmed => inside.replacen(trimmed, &format!("{before}{trimmed}{after}"), 1),
    };
    let url = node.attribute("url").filter(|url| url.starts_with("http") || url.starts_with("mailto:"));
    let url = url.map(|url| format!("]({})", mask::url(url).replace(')', "%29").replace(' ', "%20")));
    let text = match (node.tag(), url) {
        ("a", Some(url)) => around("[", content(), &url),
        ("img", url) if node.is_seen() => {
            around("![", escape(node.filled("alt").unwrap_or_default()), &url.unwrap_or("]".into()))
        }
        ("code" | "kbd" | "samp", _) => {
            let code = node.text();
            if code.contains('`') { around("`` ", code, " ``") } else { around("`", code, "`") }
        }
        ("b" | "strong", _) => around("**", content(), "**"),
        ("em", _) => around("*", content(), "*"),
        ("del" | "s", _) => around("~~", content(), "~~"),
        ("input" | "textarea" | "select", _) => escape(&rows::cell_text(node)),
        _ if node.has(flag::EDITABLE) => escape(&rows::cell_text(node)),
        _ => content(),
    };
    if node.has(flag::BLOCK) || node.tag() == "br" { format!(" {text} ") } else { text }
}

impl Markdown {
    fn line(&mut self, text: &str) {
        let start = match self.bullet.take() {
            Some(bullet) => format!("{}{bullet}", &self.indent[..self.indent.len().saturating_sub(bullet.len())]),
            None => self.indent.clone(),
        };
        self.lines.push(format!("{start}{}", text::printable(&mask::cards(text))));
    }

    fn space(&mut self) {
        if self.indent.trim().len() == self.indent.len() && self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
    }

    fn end_paragraph(&mut self) {
        let paragraph = text::squash(&std::mem::take(&mut self.paragraph));
        for part in wrap(&paragraph) {
            // Nor may a line of it pass for markup or for a note of ours.
            let is_risky =
                part.starts_with(['#', '>', '(', '|']) || part.starts_with("- ") || part.starts_with("page ");
            self.line(&format!("{}{}", if is_risky { "\\" } else { "" }, part.trim_end()));
        }
        if !paragraph.is_empty() {
            self.space();
        }
    }

    fn indented(&mut self, indent: &str, node: Node) {
        self.indent += indent;
        node.children().for_each(|child| self.block(child));
        self.end_paragraph();
        self.indent.truncate(self.indent.len() - indent.len());
    }

    /// Writes `content`, and then what is missing from it.
    fn marked(&mut self, missing: Option<String>, content: impl FnOnce(&mut Self)) {
        let Some(missing) = missing.filter(|_| !self.is_partial) else { return content(self) };
        self.is_partial = true;
        content(self);
        self.is_partial = false;
        self.end_paragraph();
        self.line(&format!("(partial: {missing})"));
        self.space();
    }

    fn block(&mut self, node: Node) {
        // Lists and tables are written without a call for each of their wrappers.
        let is_whole_unit = node.role() == "list" || rows::is_table(node) || matches!(node.tag(), "a" | "pre");
        let missing = if is_whole_unit { node.subtree().find_map(Node::missing) } else { node.missing() };
        self.marked(missing, |out| out.content(node));
    }

    fn content(&mut self, node: Node) {
        let is_field = node.has(flag::EDITABLE) || node.tag() == "textarea";
        if let Some(value) =
            is_field.then(|| node.value()).flatten().filter(|value| node.is_seen() && value.trim().contains('\n'))
        {
            self.end_paragraph();
            self.fenced(&value);
            return self.space();
        }
        let holds_blocks = || node.children().any(|child| child.has(flag::BLOCK | flag::HAS_GRID));
        if !node.has(flag::BLOCK | flag::HAS_GRID) && node.tag() != "br" && (node.tag() == "a" || !holds_blocks()) {
            return self.paragraph += &inline(node);
        }
        let is_banner = matches!(node.tag(), "header" | "footer")
            && !node.lineage().any(|outer| matches!(outer.role(), "main" | "article"));
        if self.skips_chrome && (is_banner || matches!(node.role(), "navigation" | "banner" | "contentinfo" | "search"))
        {
            return;
        }
        self.end_paragraph();
        match (node.tag(), node.role()) {
            (_, "heading") if node.has(flag::HAS_TEXT) => {
                let title = text::squash(&node.children().map(inline).collect::<String>());
                self.line(&format!("{} {}", "#".repeat(node.heading_level().min(6)), text::clip(&title, 1000)));
            }
            ("pre", _) if node.has(flag::HAS_TEXT) => self.code(node),
            ("blockquote", _) => self.indented("> ", node),
            ("hr", _) => self.line("---"),
            ("a" | "img" | "input" | "textarea" | "select", _) => self.paragraph = inline(node),
            _ if node.has(flag::EDITABLE) => self.paragraph = inline(node),
            (_, "list") => {
                let mut number = node.number("start").unwrap_or(1);
                for item in node.children().filter(|item| item.has(flag::HAS_TEXT)) {
                    let bullet = if node.tag() == "ol" { format!("{number}. ") } else { "- ".into() };
                    number = number.saturating_add(1);
                    let indent = " ".repeat(bullet.len());
                    self.bullet = Some(bullet);
                    self.indented(&indent, item);
                    self.bullet = None;
                }
            }
            (_, "iframe") => match node.frame() {
                Some(Ok(doc)) => doc.root().into_iter().for_each(|root| self.block(root)),
                Some(Err(why)) => self.line(&format!("(a frame here {why})")),
                None => {}
            },
            _ if rows::is_table(node) && !node.children().any(|child| child.has(flag::HAS_GRID)) => self.table(node),
            _ => node.children().for_each(|child| self.block(child)),
        }
        self.end_paragraph();
        self.space();
    }

    fn code(&mut self, node: Node) {
        let part = |node: Node<'_>| match node.tag() {
            "" if node.is_seen() => node.string().to_string(),
            "br" | "div" => "\n".into(),
            _ => String::new(),
        };
        self.fenced(&node.subtree().skip(1).map(part).collect::<String>());
    }

    fn fenced(&mut self, code: &str) {
        let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.line(&fence);
        for line in code.trim_matches('\n').lines() {
            wrap(line).chain(line.is_empty().then_some("")).for_each(|part| self.line(part));
        }
        self.line(&fence);
    }

    fn table(&mut self, node: Node) {
        if let Some(caption) = node.name_source().filter(|caption| *caption != node) {
            self.block(caption);
        }
        let table = rows::grid(node, |cell| text::squash(&inline(cell)).replace('|', "\\|"));
        let width = table.rows.first().map_or(table.columns.len(), Vec::len);
        let header = if table.columns.is_empty() { vec![String::new(); width] } else { table.columns };
        for row in [header, vec!["---".into(); width]].iter().chain(&table.rows).filter(|_| width > 0) {
            self.line(&format!("| {} |", row.join(" | ")));
        }
        table.gap.iter().for_each(|gap| self.line(&format!("({gap})")));
    }
}
