//! A page's main content as Markdown.

mod article;
mod content;
mod inline;
mod listing;
mod prose;

use bsk_api::text;

use self::{
    content::Content,
    inline::Skipped,
    listing::{Entry, listing},
};
use crate::{
    facts::flag,
    flow::Flow,
    lines::{Line, wrap},
    mask,
    rows::{self, Grid},
    tree::{Doc, Node},
};

/// A label and its value share a line only if both are shorter than this.
const BESIDE_BYTES: usize = 300;
/// A line of code is broken only here, so that the default budget can still take it.
const MAX_CODE_LINE_BYTES: usize = 20_000;

#[derive(Default)]
struct Markdown<'a> {
    lines: Vec<String>,
    paragraph: Flow,
    /// What starts every line here: quote marks and list indentation.
    indent: String,
    /// Takes the place of the indentation's end on an item's first line.
    bullet: Option<String>,
    skipped: Skipped<'a>,
    /// Set inside something that will be said to be partial.
    is_partial: bool,
    /// The latest paragraph, if it is one short line.
    lone_line: Option<usize>,
}

pub fn markdown<'a>(doc: &'a Doc, scope: Option<Node<'a>>) -> Vec<Line> {
    let mut out = Markdown::default();
    if let Some(content) = scope.map(Content::whole).or_else(|| Content::of(doc)) {
        let (note, Content { before, root, skipped, .. }) = (content.note(), content);
        out.skipped = Skipped { doc: Some(root.doc), nodes: skipped };
        before.into_iter().for_each(|node| out.block(node));
        out.marked(root.missing_around(), |out| out.block(root));
        out.end_paragraph();
        out.lines.extend(note);
    }
    let gaps = doc.docs().into_iter().flat_map(|doc| &doc.facts.gaps).filter(|gap| !gap.is_pdf());
    while out.lines.last().is_some_and(|line| line.is_empty()) {
        out.lines.pop();
    }
    gaps.map(|gap| format!("({})", gap.explain())).chain(out.lines).map(Line::plain).collect()
}

/// An editor without any reads as its value, which can be filled back.
fn has_formatting(editor: Node) -> bool {
    let is_plain = |inner: Node| {
        matches!(inner.tag(), "" | "p" | "div" | "span" | "br")
            && !inner.has(flag::BOLD | flag::STRUCK)
            && inner.extra().shift.is_none()
    };
    !editor.subtree().skip(1).all(is_plain)
}

/// Whether it is a sentence whose parts a flex box has made blocks of.
fn is_one_line(node: Node) -> bool {
    let is_level = |block: Node| {
        node.place().zip(block.place()).is_some_and(|(own, its)| own.height < 2.0 * its.height && its.height < 50.0)
    };
    let mut blocks = node.children().filter(|child| child.has(flag::BLOCK) && child.has(flag::HAS_TEXT));
    node.text_size() < BESIDE_BYTES
        && node.children().any(|child| child.has(flag::TEXT) && child.has(flag::HAS_TEXT))
        && blocks.all(|block| is_level(block) && block.role() != "heading" && !block.is_code())
        && !node
            .subtree()
            .any(|inner| inner.tag() == "br" || inner.has(flag::HAS_GRID | flag::EDITABLE) || inner.tag() == "textarea")
}

/// The bullet or the number that a style sheet has put at the start of an item.
fn drawn_marker(item: Node) -> Option<Node> {
    let first = item.subtree().find(|node| node.has(flag::TEXT) && node.has(flag::HAS_TEXT))?;
    let text = first.string().trim();
    let is_number =
        text.strip_suffix(['.', ')']).is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_digit()));
    ((is_number || text == "•") && item.extra().marker.is_none() && item.text_size() > text.len()).then_some(first)
}

/// Text that has no markup of its own, such as that of a PDF.
pub fn plain_lines(text: &str) -> impl Iterator<Item = Line> {
    let lines = text.lines().flat_map(|line| wrap(line).chain(line.is_empty().then_some("")));
    lines
        .map(|line| Line::plain(text::printable(&mask::cards(&inline::guard_line(&line.replace("@e", "\\@e")))).into()))
}

impl<'a> Markdown<'a> {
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
        let (paragraph, start) = (std::mem::take(&mut self.paragraph).finish(), self.lines.len());
        for line in paragraph.lines() {
            wrap(line).chain(line.is_empty().then_some("")).for_each(|part| self.line(&inline::guard_line(part)));
        }
        if !paragraph.is_empty() {
            self.lone_line = Some(start).filter(|_| self.lines.len() == start + 1 && paragraph.len() <= BESIDE_BYTES);
            self.space();
        }
    }

    fn indented(&mut self, indent: &str, node: Node<'a>) {
        self.indent += indent;
        if node.has(flag::TEXT) || (node.is_code() && node.preformatted().contains('\n')) {
            self.block(node)
        } else {
            self.children(node)
        }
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

    fn block(&mut self, node: Node<'a>) {
        // Lists and tables are written without a call for each of their wrappers.
        let is_whole_unit = node.role() == "list" || rows::is_table(node) || node.tag() == "a" || node.is_code();
        let missing = || if is_whole_unit { node.subtree().find_map(Node::missing) } else { node.missing() };
        if !self.skipped.has(node) {
            self.marked(missing(), |out| out.content(node));
        }
    }

    /// A value goes on the line of its label: one that stands beside it, a term's definition, or a labelled field.
    fn children(&mut self, node: Node<'a>) {
        let mut label: Option<(usize, Node)> = None;
        for child in node.children() {
            let start = self.lines.len();
            self.block(child);
            let own = self.lone_line.filter(|&line| {
                line >= start && self.lines[start..].iter().filter(|line| !line.is_empty()).count() == 1
            });
            let separator = label.and_then(|(_, before)| match (before.tag(), child.tag()) {
                ("dt", "dd") | ("label", _) if child.tag() == "dd" || child.subtree().any(Node::is_field) => Some(": "),
                _ => child.has(flag::BESIDE).then_some(" | "),
            });
            match (label, own, separator) {
                (Some((line, _)), Some(own), Some(separator)) if child.has(flag::BLOCK) => {
                    let value = self.lines.split_off(own).swap_remove(0);
                    self.lines.truncate(line + 1);
                    let separator =
                        if self.lines[line].trim_end_matches('*').ends_with([':', '：']) { " " } else { separator };
                    self.lines[line] += &format!("{separator}{}", value.get(self.indent.len()..).unwrap_or(&value));
                    self.space();
                    (self.lone_line, label) = (Some(line), Some((line, child)));
                }
                _ if self.lines.len() > start => label = own.filter(|_| child.has(flag::BLOCK)).map(|own| (own, child)),
                _ => label = label.filter(|_| !child.has(flag::HAS_TEXT)),
            }
        }
    }

    fn content(&mut self, node: Node<'a>) {
        let is_field = (node.has(flag::EDITABLE) && !has_formatting(node)) || node.tag() == "textarea";
        let is_code = |value: &String| node.is_code_editor() || value.trim().contains('\n');
        if let Some(value) = is_field.then(|| node.value()).flatten().filter(|value| node.is_seen() && is_code(value)) {
            self.end_paragraph();
            self.fenced(value.trim_end_matches('\n').lines());
            return self.space();
        }
        let holds_blocks = || node.subtree().any(|inner| inner.has(flag::BLOCK | flag::HAS_GRID));
        let is_lines = || node.is_code() && node.preformatted().contains('\n');
        if !node.has(flag::BLOCK | flag::HAS_GRID)
            && node.tag() != "br"
            && (node.tag() == "a" || !holds_blocks())
            && !is_lines()
        {
            return inline::push(node, &self.skipped, &mut self.paragraph);
        }
        if node.tag() == "br" {
            return self.paragraph.new_line();
        }
        self.end_paragraph();
        let is_plain_code = node.is_code()
            && !node.has(flag::HAS_GRID)
            && !node.subtree().skip(1).any(|inner| {
                inner.has(flag::EDITABLE)
                    || inner.role() == "heading"
                    || inner.tag() == "pre" && node.tag() != "pre" && inner.text_size() == node.text_size()
            });
        let code = is_plain_code.then(|| node.preformatted());
        let code = code.filter(|code| node.tag() == "pre" || code.contains('\n') || code.starts_with([' ', '\t']));
        match (node.tag(), node.role(), code) {
            (_, "heading", _) if node.has(flag::HAS_TEXT) => {
                let title = text::squash(&inline::text_of(node, &self.skipped));
                self.line(&format!("{} {}", "#".repeat(node.heading_level().min(6)), text::clip(&title, 1000)));
            }
            (_, "list", code)
                if code.is_none() || node.children().any(|item| item.subtree().any(|inner| inner.tag() == "pre")) =>
            {
                self.list(node)
            }
            (.., Some(code)) => self.fenced(code.lines()),
            ("blockquote", ..) => self.indented("> ", node),
            ("hr", ..) => self.line("---"),
            ("a" | "img" | "input" | "textarea" | "select", ..) => {
                inline::push(node, &self.skipped, &mut self.paragraph)
            }
            (_, "iframe", _) => match node.frame() {
                Some(Ok(doc)) => doc.root().into_iter().for_each(|root| self.block(root)),
                Some(Err(why)) if !node.shows_pdf() => self.line(&format!("(a frame here {why})")),
                _ => {}
            },
            _ if rows::is_table(node) && !node.children().any(|child| child.has(flag::HAS_GRID)) => self.table(node),
            _ if is_one_line(node) => inline::push(node, &self.skipped, &mut self.paragraph),
            _ => {
                node.extra().marker.iter().for_each(|marker| self.paragraph.push(&format!("{marker} "), false));
                self.children(node);
            }
        }
        self.end_paragraph();
        self.space();
    }

    fn list(&mut self, list: Node<'a>) {
        for item in list.children().filter(|item| item.has(flag::HAS_TEXT | flag::HOLDS_CONTROL)) {
            if !self.skipped.has(item) {
                let drawn =
                    drawn_marker(item).filter(|_| self.skipped.doc.is_some_and(|doc| std::ptr::eq(doc, item.doc)));
                self.skipped.nodes.extend(drawn.map(|text| text.index));
                let drawn = drawn.map(|text| text.string().trim()).filter(|text| text.ends_with(['.', ')']));
                let bullet = format!("{} ", item.extra().marker.as_deref().or(drawn).unwrap_or("-"));
                let indent = " ".repeat(bullet.len());
                self.bullet = Some(bullet);
                self.indented(&indent, item);
                self.bullet = None;
            }
        }
    }

    fn fenced<'t>(&mut self, code: impl Iterator<Item = &'t str> + Clone) {
        let longest = code.clone().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        let is_long = |line: &str| line.len() > MAX_CODE_LINE_BYTES;
        self.line(&fence);
        for line in code.clone() {
            if is_long(line) { wrap(line).for_each(|part| self.line(part)) } else { self.line(line) }
        }
        self.line(&fence);
        if code.clone().any(is_long) {
            self.line(&format!("(lines of over {MAX_CODE_LINE_BYTES} bytes are broken here, and not in the page)"));
        }
    }

    fn table(&mut self, node: Node<'a>) {
        if let Some(caption) = node.name_source().filter(|caption| *caption != node) {
            self.block(caption);
        }
        if let Some((first, entries)) = listing(node) {
            return self.listing(first, &entries);
        }
        let grid = Grid::of(node);
        // One that lays out a page has paragraphs in its cells.
        let is_layout = |cell: &Node| cell.text_size() > 2000 && cell.text_size() * 2 > node.text_size();
        if !grid.has_header() && grid.lines.iter().flat_map(|line| line.places.iter().flatten()).any(is_layout) {
            return self.children(node);
        }
        let table = grid.table(&|cell| inline::text_of(cell, &self.skipped).replace('|', "\\|").replace('\n', "<br>"));
        let width = table.rows.first().map_or(table.columns.len(), Vec::len);
        let header = if table.columns.is_empty() { vec![String::new(); width] } else { table.columns };
        for row in [header, vec!["---".into(); width]].iter().chain(&table.rows).filter(|_| width > 0) {
            self.line(&format!("| {} |", row.join(" | ")));
        }
        table.gap.iter().for_each(|gap| self.line(&format!("({gap})")));
    }

    fn listing(&mut self, first: usize, entries: &[Entry<'a>]) {
        if first > 1 {
            self.line(&format!("(from line {first})"));
        }
        for run in entries.chunk_by(|one, next| matches!((one, next), (Entry::Line(_), Entry::Line(_)))) {
            match run {
                [Entry::Other(row)] => self.block(*row),
                _ => self.fenced(
                    run.iter().filter_map(|entry| if let Entry::Line(line) = entry { Some(&**line) } else { None }),
                ),
            }
        }
    }
}
