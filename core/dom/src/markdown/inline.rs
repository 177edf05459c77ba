//! The text within one paragraph, heading or cell.

use std::collections::HashSet;

use crate::{
    facts::flag,
    flow::Flow,
    mask,
    tree::{Doc, Node},
};

/// The nodes of one document that are left out.
#[derive(Default)]
pub struct Skipped<'a> {
    pub doc: Option<&'a Doc>,
    pub nodes: HashSet<usize>,
}

impl Skipped<'_> {
    /// Whether the node is of that document.
    pub fn may_have(&self, node: Node) -> bool {
        self.doc.is_some_and(|doc| std::ptr::eq(doc, node.doc))
    }

    pub fn has(&self, node: Node) -> bool {
        self.may_have(node) && self.nodes.contains(&node.index)
    }
}

/// Page text must not turn into markup, or pass for a ref.
pub fn escape(raw: &str) -> String {
    let mut out = String::with_capacity(raw.len());
    let mut characters = raw.chars().peekable();
    while let Some(c) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        let opens_emphasis = c == '_'
            && !out.ends_with(char::is_alphanumeric)
            && !(out.is_empty() && (next.is_numeric() || next == '('));
        if matches!(c, '\\' | '`' | '*' | '[' | ']')
            || opens_emphasis
            || (c == '<' && next.is_alphabetic())
            || (c == '@' && next == 'e')
            || (c == '~' && next == '~')
        {
            out.push('\\');
        }
        out.push(c);
    }
    out
}

/// Nor may a line of it pass for markup or for a note of ours.
pub fn guard_line(line: &str) -> String {
    let text = line.trim_start();
    let is_risky = text.starts_with(['#', '>', '(', '|']) || text.starts_with("- ") || text.starts_with("page ");
    format!("{}{}{}", &line[..line.len() - text.len()], if is_risky { "\\" } else { "" }, text.trim_end())
}

/// Some editors format by style. Elsewhere that is the site's design, and not the writer's emphasis.
fn is_set_in_bold(span: Node) -> bool {
    let is_bold_already = |outer: Node| matches!(outer.tag(), "b" | "strong" | "th") || outer.role() == "heading";
    span.children().any(|child| child.has(flag::BOLD))
        && span.lineage().any(|outer| outer.has(flag::EDITABLE))
        && !span.lineage().any(is_bold_already)
}

pub fn text_of(node: Node, skipped: &Skipped) -> String {
    let mut flow = Flow::default();
    push(node, skipped, &mut flow);
    flow.finish()
}

pub fn push(node: Node, skipped: &Skipped, flow: &mut Flow) {
    if node.has(flag::TEXT) {
        return flow.text(node, &escape(node.written()));
    }
    let is_block = node.has(flag::BLOCK) || node.tag() == "br";
    if is_block {
        flow.space();
    }
    flow.marker(node);
    let content = |flow: &mut Flow| {
        node.children().filter(|child| !skipped.has(*child)).for_each(|child| push(child, skipped, flow))
    };
    let url = node.attribute("url").filter(|url| url.starts_with("http") || url.starts_with("mailto:"));
    let url = url.map(|url| format!("]({})", mask::url(url).replace(')', "%29").replace(' ', "%20")));
    match (node.tag(), url) {
        ("a", Some(url)) => flow.between("[", &url, content),
        ("img", url) if node.is_seen() => {
            flow.between("![", &url.unwrap_or("]".into()), |flow| {
                flow.push(&escape(node.filled("alt").unwrap_or_default()), false)
            });
        }
        ("code" | "kbd" | "samp" | "pre", _) => {
            let code = node.preformatted();
            for (nth, line) in code.lines().enumerate() {
                if nth > 0 {
                    flow.new_line();
                }
                let (before, after) = if line.contains('`') { ("`` ", " ``") } else { ("`", "`") };
                flow.push(&if line.is_empty() { String::new() } else { [before, line, after].concat() }, true);
            }
        }
        ("b" | "strong", _) => flow.between("**", "**", content),
        ("span", _) if is_set_in_bold(node) => flow.between("**", "**", content),
        ("em" | "i", _) if node.attribute("icon").is_none() => flow.between("*", "*", content),
        ("u", _) => flow.between("<u>", "</u>", content),
        ("input" | "textarea" | "select", _) => {
            flow.space();
            flow.push(&escape(&node.cell_text()), false);
            flow.space();
        }
        _ if node.has(flag::EDITABLE) && !node.has(flag::HAS_TEXT) => flow.push(&escape(&node.cell_text()), true),
        _ => content(flow),
    }
    if is_block {
        flow.space();
    }
}
