//! Accessible names, computed as Chrome does. A differential test holds this against Chrome's own tree.

use bsk_api::text;

use crate::{facts::flag, tree::Node};

const MAX_NAME_BYTES: usize = 4000;

/// One computation.
struct Naming<'a> {
    subject: Node<'a>,
    out: String,
    /// `aria-labelledby` is followed once, not on from its targets.
    in_reference: bool,
    /// A hidden element that is referred to names with all that it has.
    takes_hidden: bool,
    /// Raised, lowered and struck parts are marked.
    has_marks: bool,
}

impl<'a> Node<'a> {
    pub fn name(self) -> String {
        self.compute_name(false)
    }

    /// The name as it is printed. One that is struck as a whole gets a state for that.
    pub fn written_name(self) -> String {
        self.compute_name(true)
    }

    fn compute_name(self, has_marks: bool) -> String {
        let compute = |nodes: &mut dyn Iterator<Item = Node<'a>>, in_reference| {
            let mut naming = Naming { subject: self, out: String::new(), in_reference, takes_hidden: false, has_marks };
            for node in nodes {
                naming.takes_hidden = node.has(flag::HIDDEN) || node.is_true("aria-hidden");
                if in_reference {
                    naming.alternative(node)
                } else {
                    naming.content(node)
                }
                naming.out.push(' ');
            }
            Some(text::squash(&naming.out)).filter(|name| !name.is_empty())
        };
        let attribute = |name| self.filled(name).map(text::squash);
        let extra = self.extra();
        compute(&mut self.nodes(&extra.by), true)
            .or_else(|| attribute("aria-label"))
            .or_else(|| compute(&mut self.nodes(&extra.labels), false))
            .or_else(|| self.native_name().map(text::squash))
            .or_else(|| compute(&mut self.name_source().into_iter(), false))
            .or_else(|| ["title", "placeholder", "aria-placeholder"].into_iter().find_map(attribute))
            .unwrap_or_default()
    }

    fn native_name(self) -> Option<&'a str> {
        let caption = self.caption().filter(|caption| !caption.is_empty());
        match self.input_type().as_str() {
            "button" => caption,
            "submit" => caption.or(Some("Submit")),
            "reset" => caption.or(Some("Reset")),
            "image" => self.filled("alt").or(caption).or(self.filled("title")).or(Some("Submit")),
            "file" => Some("Choose File"),
            _ => self.filled("alt"),
        }
    }

    /// The element whose content names it.
    pub fn name_source(self) -> Option<Node<'a>> {
        match (self.tag(), self.role()) {
            ("fieldset", _) => self.children().find(|child| child.tag() == "legend"),
            ("table", _) => self.children().find(|child| child.tag() == "caption"),
            (_, "textbox" | "searchbox" | "combobox" | "slider" | "spinbutton" | "listbox") => None,
            (_, "heading" | "listitem" | "") => Some(self),
            _ if self.is_menu_button() => Some(self),
            _ => self.control_role().map(|_| self),
        }
    }
}

impl Naming<'_> {
    fn content(&mut self, node: Node) {
        for child in node.children() {
            // A submenu or a subtree is not part of its item's name.
            let is_branch = matches!(child.role(), "menu" | "tree" | "listbox")
                || (child.role() == "group" && self.subject.role() == "treeitem");
            if child != self.subject && !is_branch {
                self.alternative(child);
            }
        }
    }

    fn alternative(&mut self, node: Node) {
        let is_hidden = node.has(flag::HIDDEN) || node.is_true("aria-hidden");
        if self.out.len() > MAX_NAME_BYTES || (is_hidden && !self.takes_hidden) {
            return;
        }
        if node.has(flag::TEXT) {
            let is_struck = node.has(flag::STRUCK) && node.has(flag::HAS_TEXT) && !self.subject.is_struck();
            return match self.has_marks {
                true if is_struck => {
                    self.out +=
                        &node.written().replacen(node.written().trim(), &format!("~~{}~~", node.written().trim()), 1)
                }
                true => self.out += node.written(),
                false => self.out += node.string(),
            };
        }
        let gap = if node.has(flag::BLOCK | flag::SPACED) || node.tag() == "br" { " " } else { "" };
        self.out.push_str(gap);
        let start = self.out.len();
        if !self.in_reference && !node.extra().by.is_empty() {
            self.in_reference = true;
            node.nodes(&node.extra().by).for_each(|target| {
                self.alternative(target);
                self.out.push(' ');
            });
            self.in_reference = false;
        } else if let Some(own) = self.own_text(node) {
            self.out += &format!(" {own} ");
        } else {
            self.content(node);
        }
        if let Some(title) =
            node.filled("title").filter(|_| self.out[start..].trim().is_empty() && !node.role().is_empty())
        {
            self.out += &format!(" {title} ");
        }
        self.out.push_str(gap);
    }

    /// What stands for an element in place of its content.
    fn own_text(&self, node: Node) -> Option<String> {
        let is_field = node != self.subject
            && matches!(node.role(), "textbox" | "searchbox" | "combobox" | "slider" | "spinbutton");
        let chosen = || node.extra().options.iter().find(|option| option.selected).map(|option| option.label.clone());
        let value = is_field.then(|| node.value().or_else(chosen)).flatten();
        value.or_else(|| node.filled("aria-label").or_else(|| node.native_name()).map(Into::into))
    }
}
