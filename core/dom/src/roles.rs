//! Roles, as Chrome's accessibility tree has them, and what counts as a control.

use crate::{
    facts::{Marked, flag},
    tree::Node,
};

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
const MAX_ITEM_TEXT: usize = 100;
const MAX_ITEMS_CHECKED: usize = 10;
/// The most text that an entry of a side bar has.
const MAX_ENTRY_TEXT: usize = 30;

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
        let signs = flag::POINTER | flag::HANDLER | flag::HOVER | flag::GRAB | flag::FOCUSABLE;
        if !self.has(signs) && self.attribute("draggable").is_none() {
            return (self.has(flag::ALIKE) && self.parent().is_some_and(Node::listens_for_items))
                .then_some("clickable");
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
            _ if self.is_true("draggable") || self.has(flag::GRAB) => Some("draggable"),
            _ if self.is_scenery() => None,
            _ if self.is_reached_by_keys() && is_one_thing => Some("clickable"),
            _ if is_own
                && (self.has(flag::POINTER) || (self.has(flag::HANDLER) && is_one_thing && !self.delegates())) =>
            {
                Some("clickable")
            }
            _ => (hover_hints && self.has(flag::HOVER) && is_one_thing).then_some("hoverable"),
        }
    }

    /// Whether it is a plain list of short items that takes the presses for them, as a sortable one does.
    fn listens_for_items(self) -> bool {
        let is_item = |child: Node| {
            child.has(flag::ALIKE)
                && child.text_size() <= MAX_ITEM_TEXT
                && !child.has(flag::BESIDE | flag::POINTER | flag::HANDLER)
        };
        self.has(flag::HANDLER)
            && self.has(flag::HAS_TEXT)
            && !self.has(flag::POINTER | flag::HOLDS_CONTROL)
            && self
                .children()
                .filter(|child| child.has(flag::HAS_TEXT))
                .take(MAX_ITEMS_CHECKED)
                .all(|child| is_item(child) && child.tag() != "p")
    }

    /// Whether it is a column of short links beside the content, in a page without landmarks.
    fn is_side_bar(self) -> bool {
        let is_beside = self.has(flag::BLOCK) && self.next_sibling().is_some_and(|next| next.has(flag::BESIDE));
        if !is_beside
            || self.has(flag::BESIDE)
            || self.tag() != "div"
            || !(7..400).contains(&self.subtree().len())
            || self.lineage().nth(6).is_some()
        {
            return false;
        }
        let links = self.outermost(&|node| node.has(flag::POINTER | flag::HREF));
        let is_entry = |link: &&Node| {
            (1..=MAX_ENTRY_TEXT).contains(&link.text_size()) && !link.is_in_a_row() && !link.has(flag::HOLDS_CONTROL)
        };
        let entries: Vec<_> = links.iter().filter(is_entry).map(|link| link.text_size()).collect();
        entries.len() >= 4 && entries.iter().sum::<usize>() * 3 >= self.text_size() * 2
    }

    /// Whether it has the small arrow of a dropdown.
    pub fn has_caret(self) -> bool {
        let is_caret = |node: Node| match node.has(flag::TEXT) {
            true => node.string().contains(['▾', '▼', '⌄', '▿']),
            false => node.attribute("icon").is_some_and(|icon| icon.ends_with("down")),
        };
        self.subtree().take(20).any(is_caret)
    }

    /// A container that listens for its content, or the edge by which a column or a panel is resized.
    fn is_scenery(self) -> bool {
        let is_edge = || {
            !self.has(flag::HAS_TEXT)
                && self.icon().is_none()
                && self.filled("aria-label").or(self.filled("title")).is_none()
        };
        !self.has(flag::POINTER)
            && (self.container_word().is_some()
                || self.listens_for_items()
                || (is_edge() && self.extra().class.as_ref().is_some_and(|class| class.contains("resiz"))))
    }

    /// Whether it has a `tabindex` as the opener of a submenu does, or as the rows do that arrow keys move through.
    fn is_reached_by_keys(self) -> bool {
        let opens = self.attribute("aria-haspopup").is_some_and(|value| value != "false");
        let is_in_item = || self.lineage().take(3).any(|outer| outer.role() == "listitem");
        self.has(flag::FOCUSABLE)
            && self.has(flag::HAS_TEXT)
            && !self.has(flag::HOLDS_CONTROL)
            && (opens || self.has(flag::ALIKE) || self.role() == "row" || is_in_item())
            && !self.is_cell()
    }

    /// By what it is or by how it behaves.
    pub fn is_control(self) -> bool {
        self.control_role().is_some() || self.behaviour(true).is_some()
    }

    /// Whether an observation may give it a ref to act on.
    pub fn is_thing(self) -> bool {
        let has_ref = || (self.extra().reference.is_some() && !self.is_collection()) || self.extra().scroll.is_some();
        !self.has(flag::TEXT) && (has_ref() || self.is_control()) && self.is_shown()
    }

    /// Whether it is a part that a site repeats around its content.
    pub fn is_menu(self) -> bool {
        let is_sites_own = || {
            !self.lineage().any(|outer| {
                matches!(outer.tag(), "main" | "article" | "section" | "dialog")
                    || matches!(outer.role(), "main" | "dialog")
            })
        };
        matches!(self.role(), "navigation" | "banner" | "contentinfo" | "menubar" | "complementary")
            || (matches!(self.tag(), "header" | "footer") && is_sites_own())
            || (self.is_side_bar() && is_sites_own())
    }

    pub fn is_popup(self) -> bool {
        matches!(self.role(), "dialog" | "alertdialog" | "menu" | "listbox") && !self.is_menu_button()
    }

    /// Some libraries give the role `menu` to what opens one.
    pub fn is_menu_button(self) -> bool {
        self.attribute("aria-expanded") == Some("false") && self.role() == "menu" && !self.has(flag::HOLDS_CONTROL)
    }

    /// The word for a container that is worth a line of its own.
    pub fn container_word(self) -> Option<&'static str> {
        let role = self.role();
        let is_named =
            || !self.extra().by.is_empty() || self.filled("aria-label").is_some() || self.name_source().is_some();
        match role {
            "menu" if self.is_menu_button() => None,
            "dialog" | "alertdialog" | "alert" | "navigation" | "menu" | "menubar" | "listbox" | "tree" | "tablist"
            | "radiogroup" | "grid" | "treegrid" => Some(role),
            "table" if is_named() || !self.children().any(|child| child.has(flag::HAS_GRID)) => Some(role),
            "form" | "group" | "region" | "tabpanel" | "toolbar" if is_named() => Some(role),
            _ => None,
        }
    }

    /// Where a switch stands that is drawn with plain elements.
    pub fn is_on(self) -> Option<bool> {
        self.extra().marked.filter(|marked| *marked != Marked::Chosen).map(|marked| marked == Marked::On)
    }

    /// Whether anything says that it is the chosen one of several.
    pub fn is_chosen(self) -> bool {
        self.is_marked_chosen()
            || ["aria-selected", "aria-pressed", "aria-checked"].into_iter().any(|name| self.is_true(name))
            || self.attribute("aria-current").is_some_and(|value| value != "false")
    }

    /// By its class, or by that of the list item which holds nothing else.
    pub fn is_marked_chosen(self) -> bool {
        let item = self.parent().filter(|item| item.tag() == "li" && item.text_size() == self.text_size());
        [Some(self), item].into_iter().flatten().any(|node| node.extra().marked == Some(Marked::Chosen))
    }

    pub fn icon(self) -> Option<&'a str> {
        self.subtree().take(20).filter(|node| node.is_seen()).find_map(|node| node.attribute("icon"))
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
        // A library's slider keeps a clipped input in its thumb.
        let is_in_thumb =
            || !self.has(flag::HIDDEN) && self.input_type() == "range" && self.parent().is_some_and(Node::is_seen);
        self.is_seen() || is_in_thumb() || (self.nodes(&self.extra().labels).any(Node::is_seen) && stands_behind())
    }

    pub fn heading_level(self) -> usize {
        let by_tag = self.tag().strip_prefix('h').and_then(|digit| digit.parse().ok());
        self.number("aria-level").or(by_tag).unwrap_or(2).clamp(1, 9)
    }

    pub fn is_cell(self) -> bool {
        matches!(self.role(), "cell" | "gridcell" | "columnheader" | "rowheader")
    }

    /// Those of a row, without the cells of a table in one of them.
    pub(crate) fn cells(self) -> Vec<Self> {
        self.outermost(&|node| node.is_cell())
    }

    /// The elements below it that pass `test`, without looking inside those.
    pub fn outermost(self, test: &dyn Fn(Node) -> bool) -> Vec<Node<'a>> {
        self.children().flat_map(|child| if test(child) { vec![child] } else { child.outermost(test) }).collect()
    }
}
