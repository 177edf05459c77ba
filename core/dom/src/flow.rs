//! Running text as the page sets it: white space is squashed unless the page keeps it, and struck text is marked.

use crate::{facts::flag, mask, tree::Node};

const STRIKE: &str = "~~";

#[derive(Default)]
pub struct Flow {
    out: String,
    /// White space that is written only if more text follows.
    space: String,
    /// Whether that is one space which the page does not keep.
    is_loose: bool,
    /// Marks that open before the next text.
    opening: Vec<&'static str>,
    /// The mark that `out` ends with.
    closed: Option<&'static str>,
}

impl Flow {
    pub fn space(&mut self) {
        if self.space.is_empty() && !self.out.is_empty() {
            (self.space, self.is_loose) = (" ".into(), true);
        }
    }

    fn keep(&mut self, c: char) {
        if std::mem::take(&mut self.is_loose) {
            self.space.clear();
        }
        self.space.push(if matches!(c, '\n' | '\t') { c } else { ' ' });
    }

    pub fn new_line(&mut self) {
        self.keep('\n');
    }

    /// Ends the line, unless it has just begun.
    pub fn end_line(&mut self) {
        if !self.space.ends_with('\n') {
            self.new_line();
        }
    }

    pub fn push(&mut self, text: &str, keeps_space: bool) {
        for c in text.chars() {
            match c {
                '\r' if keeps_space => {}
                // Other spaces, such as the wide one of CJK, are content in code.
                ' ' | '\t' | '\n' | '\u{a0}' if keeps_space => self.keep(c),
                _ if c.is_whitespace() && !keeps_space => self.space(),
                _ => self.put(c),
            }
        }
    }

    fn put(&mut self, c: char) {
        if !self.space.is_empty() {
            let from = if self.out.is_empty() { self.space.rfind('\n').map_or(0, |at| at + 1) } else { 0 };
            self.out += &self.space[from..];
            self.space.clear();
            (self.is_loose, self.closed) = (false, None);
        }
        for mark in self.opening.drain(..) {
            // Two neighbours with one mark share it.
            match self.closed.take() == Some(mark) {
                true => self.out.truncate(self.out.len() - mark.len()),
                false => self.out += mark,
            }
        }
        self.out.push(c);
        self.closed = None;
    }

    /// Puts marks close around what `content` writes, if it writes anything.
    pub fn between(&mut self, before: &'static str, after: &str, content: impl FnOnce(&mut Flow)) {
        self.opening.push(before);
        content(self);
        if self.opening.pop().is_none() {
            self.out += after;
            self.closed = Some(before).filter(|_| before == after);
        }
    }

    /// Writes a text node, as `text`.
    pub fn text(&mut self, node: Node, text: &str) {
        match node.has(flag::STRUCK) {
            _ if !node.is_seen() => {}
            true => self.between(STRIKE, STRIKE, |flow| flow.push(text, node.has(flag::PRE))),
            false => self.push(text, node.has(flag::PRE)),
        }
    }

    /// Writes the number or the bullet that an item is shown with.
    pub fn marker(&mut self, item: Node) {
        if let Some(marker) = &item.extra().marker {
            self.push(&format!("{marker} "), false);
        }
    }

    pub fn finish(self) -> String {
        self.out
    }
}

/// What some neighbours show as a cell, the values of their fields included.
pub fn cell_text(nodes: &[Node]) -> String {
    let mut flow = Flow::default();
    nodes.iter().for_each(|node| node.push_cell(&mut flow));
    let text = flow.finish();
    let picture = || {
        let mut seen = nodes.iter().flat_map(|node| node.subtree()).filter(|node| node.is_seen());
        seen.find_map(|node| node.filled("alt").or(node.filled("aria-label"))).map(bsk_api::text::squash)
    };
    mask::cards(&if text.is_empty() { picture().unwrap_or_default() } else { text }).into()
}

impl Node<'_> {
    /// Whether all its text is code.
    pub fn is_code(self) -> bool {
        self.has(flag::HAS_TEXT) && (self.tag() == "pre" || !self.has(flag::HAS_PROSE))
    }

    /// Its text line for line, as code is.
    pub fn preformatted(self) -> String {
        let mut flow = Flow::default();
        self.push_lines(&mut flow);
        flow.finish()
    }

    fn push_lines(self, flow: &mut Flow) {
        let is_line = self.has(flag::BLOCK) && !self.is_in_a_row();
        match self.tag() {
            "" => return flow.text(self, self.written()),
            "br" => return flow.new_line(),
            // Such as "Copy".
            "button" => return,
            // A box in a line that holds only a line break keeps an empty line from collapsing.
            _ if self.has(flag::SPACED) && self.subtree().skip(1).all(|inner| inner.string() == "\n") => return,
            _ if self.has(flag::BESIDE) && self.has(flag::BLOCK) && !flow.out.is_empty() => flow.keep(' '),
            _ if self.has(flag::BLOCK) => flow.end_line(),
            _ => {}
        }
        self.children().for_each(|child| child.push_lines(flow));
        let is_like = |next: Node| next.tag() == self.tag() && next.has(flag::HAS_TEXT);
        if is_line && self.subtree().len() == 1 && self.is_seen() && self.next_sibling().is_some_and(is_like) {
            flow.new_line();
        } else if is_line {
            flow.end_line();
        }
    }

    pub fn cell_text(self) -> String {
        cell_text(&[self])
    }

    fn push_cell(self, flow: &mut Flow) {
        if self.has(flag::TEXT) {
            return flow.text(self, self.written());
        }
        let role = self.control_role();
        let is_apart = self.has(flag::BLOCK) || role == Some("button") || self.tag() == "br";
        if is_apart {
            flow.space();
        }
        flow.marker(self);
        let value = role.filter(|_| self.is_shown()).and_then(|role| match role {
            "checkbox" | "radio" | "switch" => Some(if self.is_checked() { "[x] " } else { "[ ] " }.into()),
            "button" if self.tag() == "input" => Some(self.name()),
            _ => self.shown_value(role).filter(|value| self.has(flag::EDITABLE) || *value != self.text()),
        });
        value.iter().for_each(|value| flow.push(value, self.has(flag::EDITABLE) || self.tag() == "textarea"));
        if self.is_code() && !self.has(flag::HOLDS_CONTROL | flag::EDITABLE) && self.has(flag::BLOCK) {
            flow.push(&self.preformatted(), true);
        } else if !self.has(flag::EDITABLE) {
            self.children().for_each(|child| child.push_cell(flow));
        }
        if is_apart {
            flow.space();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_go_close_around_text_and_kept_space_stays() {
        let mut flow = Flow::default();
        flow.push("\n\n  if a:\n\tb  ", true);
        flow.between("*", "*", |flow| flow.push(" ", false));
        for text in [" one", "two  "] {
            flow.between("**", "**", |flow| flow.push(text, false));
        }
        flow.push(" \n three ", false);
        assert_eq!(flow.finish(), "  if a:\n\tb  **onetwo** three");
    }
}
