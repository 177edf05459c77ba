//! Roles, as Chrome's accessibility tree has them, and what counts as a control.

use crate::{facts::flag, tree::Node};

const CONTROLS: [&str; 16] = [
    "button",
    "link",
    "checkbox",
    "radio",
    "switch",
    "textbox",
    "searchbox",
    "combobox",
    "slider",
    "spinbutton",
    "option",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "tab",
    "treeitem",
];
const OTHERS: [&str; 43] = [
    "alert",
    "alertdialog",
    "application",
    "article",
    "banner",
    "cell",
    "columnheader",
    "complementary",
    "contentinfo",
    "dialog",
    "document",
    "figure",
    "form",
    "generic",
    "grid",
    "gridcell",
    "group",
    "heading",
    "img",
    "list",
    "listbox",
    "listitem",
    "log",
    "main",
    "menu",
    "menubar",
    "meter",
    "navigation",
    "progressbar",
    "radiogroup",
    "region",
    "row",
    "rowgroup",
    "rowheader",
    "search",
    "separator",
    "status",
    "table",
    "tablist",
    "tabpanel",
    "toolbar",
    "tree",
    "treegrid",
];
/// A listener on anything with more text than this is taken to be there for its descendants.
const MAX_CLICKABLE_TEXT: usize = 300;

impl<'a> Node<'a> {
    /// Empty for a wrapper.
    pub fn role(self) -> &'static str {
        let implicit = self.implicit_role();
        let Some(declared) = self.attribute("role") else { return implicit };
        let known = |token: &str| match token {
            // What takes the focus cannot give up its role.
            "none" | "presentation" => Some(if CONTROLS.contains(&implicit) { implicit } else { "" }),
            "image" => Some("img"),
            _ => CONTROLS.iter().chain(&OTHERS).copied().find(|role| role.eq_ignore_ascii_case(token)),
        };
        declared.split_whitespace().find_map(known).unwrap_or(implicit)
    }

    pub fn input_type(self) -> String {
        if self.tag() == "input" {
            self.attribute("type").unwrap_or("text").to_ascii_lowercase()
        } else {
            String::new()
        }
    }

    fn implicit_role(self) -> &'static str {
        match self.tag() {
            _ if self.has(flag::EDITABLE) => "textbox",
            "a" | "area" if self.has(flag::HREF) => "link",
            "button" => "button",
            "summary" if self.parent().is_some_and(|parent| parent.tag() == "details") => "button",
            "input" => match self.input_type().as_str() {
                "button" | "submit" | "reset" | "image" | "file" => "button",
                "checkbox" => "checkbox",
                "radio" => "radio",
                "range" => "slider",
                _ if self.filled("list").is_some() => "combobox",
                "number" => "spinbutton",
                "search" => "searchbox",
                _ => "textbox",
            },
            "textarea" => "textbox",
            "select" if self.attribute("multiple").is_some() || self.number("size") > Some(1) => "listbox",
            "select" => "combobox",
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => "heading",
            "img" => "img",
            "svg" if self.filled("alt").or(self.filled("aria-label")).is_some() => "img",
            "table" => "table",
            "tr" => "row",
            "td" => "cell",
            "th" if self.attribute("scope") == Some("row") => "rowheader",
            "th" => "columnheader",
            "ul" | "ol" | "menu" => "list",
            "li" => "listitem",
            "nav" => "navigation",
            "main" => "main",
            "article" => "article",
            "aside" => "complementary",
            "form" => "form",
            "fieldset" => "group",
            "dialog" => "dialog",
            "iframe" | "frame" => "iframe",
            "object" | "embed" if self.frame().is_some() => "iframe",
            "progress" => "progressbar",
            "meter" => "meter",
            _ => "",
        }
    }

    /// The role to print if it is a control by what it is.
    pub fn control_role(self) -> Option<&'static str> {
        let role = self.role();
        match self.tag() {
            _ if CONTROLS.contains(&role) => Some(role),
            "select" => Some(role),
            "canvas" => Some("canvas"),
            "video" => Some("video"),
            "audio" => Some("audio"),
            _ => None,
        }
    }

    /// The word to print if it is a control only by how it behaves.
    pub fn behaviour(self, hover_hints: bool) -> Option<&'static str> {
        if !self.has(flag::POINTER | flag::HANDLER | flag::HOVER) && self.attribute("draggable").is_none() {
            return None;
        }
        let is_one_thing = self.text_size() <= MAX_CLICKABLE_TEXT && !self.has(flag::HAS_GRID);
        let has_own_text = || {
            let controls = self.subtree().skip(1).filter(|node| node.control_role().is_some());
            self.text_size() > controls.map(Node::text_size).sum()
        };
        let is_item = self.has(flag::POINTER) || matches!(self.role(), "row" | "listitem");
        let is_own = !self.has(flag::HOLDS_CONTROL) || (is_item && has_own_text());
        match self.tag() {
            "html" | "body" | "form" => None,
            "label"
                if self.extra().control.is_some_and(|control| self.doc.node(control).is_some_and(Node::is_shown)) =>
            {
                None
            }
            _ if self.is_true("draggable") => Some("draggable"),
            _ if is_own
                && (self.has(flag::POINTER) || (self.has(flag::HANDLER) && is_one_thing && !self.delegates())) =>
            {
                Some("clickable")
            }
            _ => (hover_hints && self.has(flag::HOVER) && is_one_thing).then_some("hoverable"),
        }
    }

    /// Whether its listener is there for things inside it that show themselves as clickable, or for many alike.
    fn delegates(self) -> bool {
        let blocks = self.subtree().skip(1).filter(|node| node.has(flag::BLOCK) && node.has(flag::HAS_TEXT));
        let is_row = matches!(self.role(), "row" | "listitem");
        self.subtree().skip(1).any(|node| node.has(flag::POINTER | flag::HANDLER)) || (!is_row && blocks.count() > 4)
    }

    /// Whether it is there for a person: seen itself, or an input that its label stands for.
    pub fn is_shown(self) -> bool {
        let stands_behind = || matches!(self.input_type().as_str(), "checkbox" | "radio" | "file");
        self.is_seen() || (self.nodes(&self.extra().labels).any(Node::is_seen) && stands_behind())
    }

    pub fn heading_level(self) -> usize {
        let by_tag = self.tag().strip_prefix('h').and_then(|digit| digit.parse().ok());
        self.number("aria-level").or(by_tag).unwrap_or(2).clamp(1, 9)
    }

    pub fn is_cell(self) -> bool {
        matches!(self.role(), "cell" | "gridcell" | "columnheader" | "rowheader")
    }

    /// The elements below it that pass `test`, without looking inside those.
    pub fn outermost(self, test: &dyn Fn(Node) -> bool) -> Vec<Node<'a>> {
        self.children().flat_map(|child| if test(child) { vec![child] } else { child.outermost(test) }).collect()
    }
}
