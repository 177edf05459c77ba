//! A page's main content as Markdown.

mod article;
mod code;
mod content;
mod inline;
mod layout;
mod prose;

use bsk_api::text;

use self::{
    code::{Entry, listing},
    content::Content,
    inline::Skipped,
    layout::{BESIDE_BYTES, drawn_marker, is_one_line, separator},
};
use crate::{
    facts::flag,
    flow::Flow,
    lines::{Line, wrap},
    mask,
    rows::{self, Grid},
    tree::{Doc, Node},
};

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
        if node.has(flag::TEXT) || code::of(node).is_some() {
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

    /// A value goes on the line of its label.
    fn children(&mut self, node: Node<'a>) {
        // The latest block, if it made one short line.
        let mut label: Option<(usize, Node)> = None;
        for child in node.children() {
            let start = self.lines.len();
            self.block(child);
            let made = self.lines[start..].iter().filter(|line| !line.is_empty()).count();
            let own = self.lone_line.filter(|&line| line >= start && made == 1 && child.has(flag::BLOCK));
            let joint = label.and_then(|(line, before)| Some((line, own?, separator(before, child)?)));
            if let Some((line, own, separator)) = joint {
                self.join_lines(line, own, separator);
                label = Some((line, child));
            } else if made > 0 || child.has(flag::HAS_TEXT) {
                label = own.map(|own| (own, child));
            }
        }
    }

    fn join_lines(&mut self, label: usize, value: usize, separator: &str) {
        let value = self.lines.split_off(value).swap_remove(0);
        self.lines.truncate(label + 1);
        let has_colon = self.lines[label].trim_end_matches('*').ends_with([':', '：']);
        self.lines[label] += if has_colon { " " } else { separator };
        self.lines[label] += value.get(self.indent.len()..).unwrap_or(&value);
        self.lone_line = Some(label);
        self.space();
    }

    fn content(&mut self, node: Node<'a>) {
        let code = code::of(node);
        let holds_blocks = || node.tag() != "a" && node.subtree().any(|inner| inner.has(flag::BLOCK));
        if node.tag() == "br" {
            return self.paragraph.new_line();
        } else if code.is_none() && !node.has(flag::BLOCK | flag::HAS_GRID) && !holds_blocks() {
            return inline::push(node, &self.skipped, &mut self.paragraph);
        }
        self.end_paragraph();
        match (node.tag(), node.role(), code) {
            (.., Some(code)) => self.fenced(code.lines()),
            (_, "heading", _) if node.has(flag::HAS_TEXT) => {
                let title = text::squash(&inline::text_of(node, &self.skipped));
                self.line(&format!("{} {}", "#".repeat(node.heading_level().min(6)), text::clip(&title, 1000)));
            }
            (_, "list", _) => self.list(node),
            ("blockquote", ..) => self.indented("> ", node),
            ("hr", ..) => self.line("---"),
            (_, "iframe", _) => match node.frame() {
                Some(Ok(doc)) => doc.root().into_iter().for_each(|root| self.block(root)),
                Some(Err(why)) if !node.shows_pdf() => self.line(&format!("(a frame here {why})")),
                _ => {}
            },
            _ if rows::is_table(node) && !node.children().any(|child| child.has(flag::HAS_GRID)) => self.table(node),
            (tag, ..) if matches!(tag, "a" | "img" | "input" | "textarea" | "select") || is_one_line(node) => {
                inline::push(node, &self.skipped, &mut self.paragraph);
            }
            _ => {
                self.paragraph.marker(node);
                self.children(node);
            }
        }
        self.end_paragraph();
        self.space();
    }

    fn list(&mut self, list: Node<'a>) {
        for item in list.children().filter(|item| item.has(flag::HAS_TEXT | flag::HOLDS_CONTROL)) {
            if !self.skipped.has(item) {
                let drawn = drawn_marker(item).filter(|_| self.skipped.may_have(item));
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
