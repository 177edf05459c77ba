//! From the tree to an observation's lines: all visible text once, every control, and no wrapper.

mod tables;

use std::collections::{HashMap, HashSet};

use bsk_api::text;

use crate::{
    emphasis::{Emphasis, is_arrow},
    facts::{Part, flag},
    lines::{Kind, Line, Owner, Setting, Writer, Zone},
    mask,
    parts::Parts,
    rows::{holds_records, is_table},
    tree::{Doc, Node},
};

/// A row with more nodes than this is a page's layout, not a record.
const MAX_ROW_NODES: usize = 600;
/// With fewer records, a list is never cut short by itself.
const MIN_LIST: usize = 5;

#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub hover_hints: bool,
    pub brief: bool,
}

impl Default for Style {
    fn default() -> Self {
        Style { hover_hints: true, brief: false }
    }
}

/// What the nodes above say of those below.
#[derive(Clone, Copy, Default)]
struct Within {
    /// Their text has been printed as a name.
    muted: bool,
    control: bool,
    list: bool,
    /// The frame that they are in is off the screen.
    off_screen: bool,
    /// They are in a list or a table that is said to be partial.
    partial: bool,
}

struct Outline<'a> {
    out: Writer,
    style: Style,
    earlier: &'a Parts<'a>,
    /// The node that was asked for.
    scope: Option<Node<'a>>,
    /// The nodes of the present document that only name another.
    naming: HashSet<usize>,
    modal: Option<Node<'a>>,
    emphasis: Emphasis,
    /// For the rows of a table with spans, the cell in each column.
    places: HashMap<(*const Doc, usize), Vec<Option<Node<'a>>>>,
}

pub fn outline<'a>(doc: &'a Doc, scope: Option<Node<'a>>, style: Style) -> Vec<Line> {
    outline_with(doc, scope, style, &Parts::default())
}

/// The same for a walk that may have left out `earlier` parts.
pub fn outline_with<'a>(doc: &'a Doc, scope: Option<Node<'a>>, style: Style, earlier: &'a Parts) -> Vec<Line> {
    let (out, naming, modal, emphasis, places) = Default::default();
    let mut outline = Outline { out, style, earlier, scope, naming, modal, emphasis, places };
    outline.out.brief = style.brief;
    match scope {
        Some(node) => {
            outline.naming = naming_nodes(node);
            node.lineage()
                .skip(1)
                .find(|outer| is_table(*outer))
                .into_iter()
                .for_each(|table| outline.place_cells(table));
            outline.visit(node, Within::default());
            outline.gaps(node.doc);
        }
        None => outline.document(doc, Within::default()),
    }
    outline.out.boundary();
    outline.out.lines
}

/// Labels, legends and captions under `root` whose text will be printed as the name of something else under it.
fn naming_nodes(root: Node) -> HashSet<usize> {
    let mut naming = HashSet::new();
    for node in root.subtree().filter(|node| !node.has(flag::TEXT)) {
        let extra = node.extra();
        let caption = matches!(node.tag(), "fieldset" | "table")
            .then(|| node.name_source())
            .flatten()
            .filter(|_| node.container_word().is_some());
        let sources: Vec<_> = match &extra.by[..] {
            [] => node.nodes(&extra.labels).chain(caption).collect(),
            [_] if node.control_role().is_some() => {
                node.nodes(&extra.by).filter(|by| by.role().is_empty() && *by != node).collect()
            }
            _ => continue,
        };
        if !sources.is_empty() && node.is_shown() {
            let name = node.name().replace(' ', "");
            let is_said = |source: &Node| name.len() < 300 && name.contains(&source.text().replace(' ', ""));
            naming.extend(sources.into_iter().filter(is_said).map(|source| source.index));
        }
    }
    naming
}

/// Whether it is a block of code with nothing in it but its text.
fn is_plain_code(node: Node) -> bool {
    let is_more = |inner: Node| inner.has(flag::STRUCK | flag::TICKING) || inner.is_thing() || !inner.role().is_empty();
    node.has(flag::BLOCK)
        && node.is_code()
        && node.extra().scroll.is_none()
        && !node.has(flag::HOLDS_CONTROL)
        && !node.subtree().skip(1).any(is_more)
}

impl<'a> Outline<'a> {
    fn document(&mut self, doc: &'a Doc, within: Within) {
        let Some(root) = doc.root() else { return };
        let outer = (std::mem::replace(&mut self.naming, naming_nodes(root)), self.modal.take());
        let (setting, emphasis) = (self.out.setting, std::mem::take(&mut self.emphasis));
        self.gaps(doc);
        if let Some(modal) = doc.modal() {
            let start = self.out.lines.len();
            let is_dialog = matches!(modal.role(), "dialog" | "alertdialog");
            let title = if is_dialog { self.title("modal dialog", modal) } else { "modal:".into() };
            self.out.setting.zone = Zone::Popup;
            self.container(&title, modal, within, |outline| outline.children(modal, within));
            self.out.lines[start..].iter_mut().for_each(|line| line.on_screen = true);
            (self.modal, self.out.setting) = (Some(modal), Setting { is_blocked: true, ..setting });
        }
        if root.subtree().any(|node| node.has(flag::HAS_TEXT) && node.role() == "main") {
            self.out.setting.zone = Zone::Menu;
        }
        self.visit(root, within);
        self.out.end_run();
        ((self.naming, self.modal), self.out.setting, self.emphasis) = (outer, setting, emphasis);
    }

    /// What holds for the lines of an element.
    fn setting_of(&self, node: Node) -> Setting {
        let Setting { zone, is_blocked, owner, .. } = self.out.setting;
        let zone = match node.role() {
            "alert" | "alertdialog" | "status" => Zone::Alert,
            "main" if zone == Zone::Menu => Zone::Main,
            _ if node.is_popup() => zone.min(Zone::Popup),
            "complementary" if node.lineage().any(|outer| outer.role() == "main") => zone,
            role if (role == "contentinfo" || node.tag() == "footer")
                && zone >= Zone::Main
                && node.is_menu()
                && node.lineage().take(4).any(|outer| outer.tag() == "body") =>
            {
                Zone::Footer
            }
            "heading" if zone == Zone::Menu && node.heading_level() == 1 => Zone::Main,
            _ if zone == Zone::Main && node.is_menu() => Zone::Menu,
            _ => zone,
        };
        let is_over_modal = |modal: Node| (node.has(flag::ON_TOP) || node.role() == "alert") && !node.contains(modal);
        let owner = if owner != Owner::Itself
            && (node.is_declared_record() || (node.is_record() && node.has(flag::HOLDS_CONTROL)))
        {
            Owner::Record(node.index)
        } else {
            owner
        };
        Setting { zone, is_blocked: is_blocked && !self.modal.is_some_and(is_over_modal), owner, ..self.out.setting }
    }

    fn gaps(&mut self, doc: &Doc) {
        for gap in &doc.facts.gaps {
            self.out.whole_line(&format!("({})", gap.explain()), Kind::Gap, true);
        }
    }

    fn title(&self, word: &str, node: Node) -> String {
        match node.name() {
            name if name.is_empty() => format!("{word}:"),
            name => format!("{word} {}:", text::quote(&mask::cards(&text::clip(&name, 300)))),
        }
    }

    /// A line that introduces deeper ones. It is dropped when nothing follows it and it has no name or ref.
    fn container(&mut self, title: &str, node: Node, within: Within, content: impl FnOnce(&mut Self)) {
        self.out.boundary();
        let reference =
            (node.extra().scroll.is_some() || is_table(node) && node.has(flag::HAS_TEXT)).then(|| node.reference());
        let scroll = node.extra().scroll.map(|[at, range]| format!("scrollable [y={at} of {range}] "));
        let title = format!(
            "{}{}{title}",
            reference.map(|own| format!("{own} ")).unwrap_or_default(),
            scroll.unwrap_or_default()
        );
        self.out.piece(&title.replace(" :", ":"), reference, node.has(flag::ON_SCREEN) && !within.off_screen);
        if self.out.flat > 0 {
            return content(self);
        }
        self.out.open.kind = Kind::Container;
        self.out.boundary();
        let start = self.out.lines.len();
        self.out.depth += 1;
        content(self);
        self.out.boundary();
        self.out.depth -= 1;
        if self.out.lines.len() == start && !title.contains(['"', '@']) {
            self.out.lines.pop();
        }
    }

    fn visit(&mut self, node: Node<'a>, mut within: Within) {
        let on_screen = node.has(flag::ON_SCREEN) && !within.off_screen;
        if node.has(flag::TEXT) {
            if node.has(flag::TICKING) {
                self.out.note_ticking(node.string());
            }
            if node.is_seen() && !within.muted {
                self.out.strike(node.has(flag::STRUCK) && node.has(flag::HAS_TEXT));
                self.out.text(node.written(), node.has(flag::PRE), on_screen);
            }
            return;
        }
        if self.modal == Some(node) {
            return;
        }
        if node.tag() == "br" && node.lineage().find(|outer| outer.has(flag::BLOCK)).is_some_and(Node::is_code) {
            return self.out.text("\n", true, false);
        }
        within.muted |= self.naming.contains(&node.index);
        let is_block = node.has(flag::BLOCK) || node.tag() == "br";
        if is_block && !within.muted {
            self.out.boundary();
        }
        let missing = match self.scope == Some(node) {
            true => node.missing_around(),
            false => node.missing().filter(|_| !within.partial || node.has(flag::EDITABLE)),
        };
        within.partial |= missing.is_some();
        let outer = self.out.setting;
        let marker = node.extra().marker.as_ref().filter(|_| node.has(flag::HAS_TEXT) && !within.muted);
        if let Some(marker) = marker {
            self.out.marker = Some(self.out.marker.take().map_or(marker.clone(), |outer| format!("{outer} {marker}")));
        }
        if node.is_shown() {
            self.out.setting = self.setting_of(node);
            self.element(node, within, on_screen);
            self.out.is_glued &= node.extra().reference.is_none() && !node.is_thing();
            self.states(node, within);
        } else {
            self.children(node, within)
        }
        if let Some(missing) = missing {
            self.out.whole_line(&format!("(partial: {missing})"), Kind::Gap, on_screen);
        }
        if is_block {
            self.out.boundary();
        } else if self.out.setting.zone != outer.zone {
            self.out.end_run();
        }
        self.out.setting = outer;
    }

    /// What an element shows by style, after its content.
    fn states(&mut self, node: Node, within: Within) {
        let is_whole = self.out.setting.owner == Owner::Itself || node.is_thing();
        let is_row = self.out.setting.owner == Owner::Itself && node.is_record() && !node.is_thing();
        let is_chosen =
            is_row && (node.is_true("aria-selected") || (node.is_marked_chosen() && !node.has(flag::HOLDS_CONTROL)));
        let states = self.emphasis.states(node).filter(|_| is_whole && !within.control);
        let states = states.chain(is_chosen.then_some("[selected]")).map(String::from).chain(node.sorting());
        for state in Vec::from_iter(states) {
            self.out.piece(&state, None, false);
        }
    }

    /// A picture without text that tells something: by its title, or by being there.
    fn icon(&mut self, node: Node, on_screen: bool) {
        let is_small = !node.has(flag::HOLDS_CONTROL) && node.subtree().len() <= 5 && node.pieces().next().is_none();
        let is_picture = is_small && (matches!(node.tag(), "i" | "span" | "svg") || node.icon().is_some());
        let title = node.filled("title").or(node.filled("aria-label")).filter(|_| is_picture);
        let is_titled = || node.parent().is_some_and(|own| own.filled("title").is_some() && !own.has(flag::HAS_TEXT));
        match (title, self.emphasis.icon(node)) {
            (Some(title), _) => {
                self.out.piece(&format!("img {}", text::quote(&text::clip(&mask::cards(title), 60))), None, on_screen)
            }
            (_, Some(icon)) if !is_titled() => self.out.piece(&format!("[icon={}]", text::word(icon)), None, on_screen),
            _ => {}
        }
    }

    fn element(&mut self, node: Node<'a>, within: Within, on_screen: bool) {
        if let Some(role) = node.control_role() {
            return self.control(node, role, true, within);
        }
        let role = node.role();
        if is_table(node) {
            self.place_cells(node);
        }
        if let Some(word) =
            node.behaviour(self.style.hover_hints).filter(|word| !within.control || *word == "draggable")
        {
            let is_small = !node.has(flag::HOLDS_CONTROL)
                && node.text_size() < 200
                && (matches!(role, "" | "img" | "listitem") || node.is_menu_button());
            // Such as the star in a row of an inbox.
            let holds_another =
                || node.subtree().skip(1).any(|inner| inner.has(flag::HANDLER | flag::GRAB) && inner.is_seen());
            if is_small && !holds_another() {
                return self.control(node, word, true, within);
            }
            self.out.piece(&node.describe(word, false, false).text, Some(node.reference()), on_screen);
            if is_small && !node.subtree().any(|inner| inner.role() == "list") {
                return self.one_line(false, |outline| outline.children(node, within));
            }
            self.out.is_glued = true;
        } else if !within.control && !within.muted && role != "img" {
            self.icon(node, on_screen);
        }
        let is_branch = || node.lineage().take(4).any(|outer| outer.role() == "treeitem");
        let unmuted = Within { muted: false, control: false, ..within };
        match role {
            "heading" if !within.muted && (node.has(flag::HAS_TEXT) || node.has(flag::HOLDS_CONTROL)) => {
                self.out.piece(&format!("h{}", node.heading_level()), None, on_screen);
                if self.out.flat == 0 {
                    self.out.open.kind = Kind::Heading;
                }
                self.flat(|outline| outline.children(node, within));
                self.out.end_run();
            }
            "row" if node.subtree().len() <= MAX_ROW_NODES && !node.has(flag::HAS_GRID) => self.row(node, within),
            "img" | "progressbar" | "meter" if !within.muted => {
                let name = Some(node.name())
                    .filter(|name| !name.is_empty())
                    .map(|name| format!(" {}", text::quote(&text::clip(&name, 300))));
                let value = node.shown_value(role).map(|value| format!(" value={}", text::quote(&value)));
                if name.is_some() || role != "img" {
                    self.out.piece(
                        &format!("{role}{}{}", name.unwrap_or_default(), value.unwrap_or_default()),
                        None,
                        on_screen,
                    );
                }
                self.children(node, within);
            }
            _ if node.shows_pdf() => {
                let line = format!("{} pdf (`read {0}` gives its text)", node.reference());
                self.out.piece(&line, Some(node.reference()), on_screen);
            }
            "iframe" => self.frame(node, unmuted),
            _ if !within.muted && is_plain_code(node) => self.out.text(&node.preformatted(), true, on_screen),
            "list" | "group" if self.out.flat == 0 && if role == "list" { within.list } else { is_branch() } => {
                self.out.boundary();
                self.out.depth += 1;
                self.children(node, within);
                self.out.boundary();
                self.out.depth -= 1;
            }
            _ if self.out.flat == 0 && node.is_record() && node.fits_one_line() => {
                self.one_line(true, |outline| outline.children(node, within))
            }
            _ => match (node.container_word(), node.extra().scroll) {
                (None, None) => {
                    if self.out.flat == 0
                        && self.out.setting.zone == Zone::Main
                        && !within.control
                        && holds_records(node)
                    {
                        self.out.list_line(node.reference(), on_screen);
                    }
                    self.children(node, Within { list: within.list || role == "list", ..within })
                }
                (word, _) => {
                    let title = word.map_or(":".into(), |word| self.title(word, node));
                    self.container(&title, node, within, |outline| {
                        outline.children(node, Within { list: false, ..unmuted })
                    });
                }
            },
        }
    }

    fn control(&mut self, node: Node<'a>, role: &str, named: bool, within: Within) {
        let on_screen = node.has(flag::ON_SCREEN) && !within.off_screen;
        self.out.keep_line_break();
        let mut control = node.describe(role, named, self.scope == Some(node));
        let opens_on_hover = node.has(flag::HOVER) && self.style.hover_hints && role != "hoverable";
        control.text += if opens_on_hover { " [opens on hover]" } else { "" };
        if control.says_all && !node.has(flag::HOLDS_CONTROL) {
            node.subtree().filter(|text| text.has(flag::TICKING)).for_each(|text| self.out.note_ticking(text.string()));
        }
        if !node.is_toggle() && !node.is_true("aria-selected") && !control.text.contains("[icon=") {
            let own = node.subtree().take(40).take_while(|inner| *inner == node || inner.control_role().is_none());
            let icons = own.filter_map(|inner| self.emphasis.icon(inner));
            control.text.extend(icons.map(|icon| format!(" [icon={}]", text::word(icon))));
        }
        if let Some(near) = &control.near {
            self.out.take_back(near);
        }
        if node.is_record() && !node.has(flag::HOLDS_CONTROL) {
            let titles = node.subtree().skip(1).filter(|inner| inner.is_seen() && inner.pieces().next().is_none());
            let unsaid: Vec<_> = titles
                .filter_map(|inner| inner.filled("title"))
                .filter(|title| !control.text.contains(title))
                .collect();
            control.text.extend(
                unsaid
                    .iter()
                    .take(3)
                    .map(|title| format!(" title={}", text::quote(&text::clip(&mask::cards(title), 60)))),
            );
            self.out.setting.owner = Owner::Itself;
        }
        self.out.piece(&control.text, Some(node.reference()), on_screen);
        self.out.near = control.near;
        // A click on the item itself often only selects it.
        let own = node.subtree().skip(1).take_while(|inner| role == "treeitem" && inner.role() != "treeitem");
        let is_opener = |inner: &Node| {
            inner.is_seen()
                && inner.attribute("icon").is_some_and(is_arrow)
                && !inner.lineage().take_while(|outer| *outer != node).any(|outer| outer.control_role().is_some())
        };
        if let Some(arrow) = own.take(20).find(is_opener).filter(|_| node.attribute("aria-expanded").is_some()) {
            self.out.piece(&arrow.describe("clickable", true, false).text, Some(arrow.reference()), on_screen);
        }
        if let Some(value) = control.long_value {
            self.out.piece("value:", None, on_screen);
            self.out.text(&value, true, on_screen);
            self.out.boundary();
        }
        for line in node.is_terminal().then(|| node.value()).flatten().iter().flat_map(|screen| screen.lines()) {
            self.out.boundary();
            self.out.text(line, true, on_screen);
        }
        // An item's submenu is not part of its name, so the item's own text has been said even if more follows.
        let has_branch = node.has(flag::HOLDS_CONTROL) && matches!(role, "treeitem" | "menuitem");
        let within = Within { muted: control.says_all || has_branch, control: true, ..within };
        if node.has(flag::HOLDS_CONTROL) {
            self.children(node, within);
        } else if !within.muted {
            self.flat(|outline| outline.children(node, within));
        }
    }

    fn flat(&mut self, content: impl FnOnce(&mut Self)) {
        self.out.flat += 1;
        content(self);
        self.out.flat -= 1;
    }

    /// Writes a whole record.
    fn one_line(&mut self, keeps_blocks_apart: bool, content: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.out.keeps_blocks_apart, keeps_blocks_apart);
        (self.out.setting.owner, self.out.open.owner) = (Owner::Itself, Owner::Itself);
        self.flat(content);
        self.out.keeps_blocks_apart = outer;
    }

    fn frame(&mut self, node: Node<'a>, within: Within) {
        let within = Within { off_screen: within.off_screen || !node.has(flag::ON_SCREEN), ..within };
        self.container(&self.title("iframe", node), node, within, |outline| {
            match node.frame().unwrap_or(Err("has not loaded")) {
                Ok(doc) => outline.document(doc, within),
                Err(why) => outline.out.whole_line(&format!("(this frame {why})"), Kind::Gap, !within.off_screen),
            }
        });
    }

    /// Blocks that stand side by side, and make one short line each, share a line.
    fn children(&mut self, node: Node<'a>, within: Within) {
        let mut can_join = false;
        self.emphasis.compare_children(node);
        let is_row = |child: &Node| child.is_record() && !child.is_in_a_row() && !child.is_header_row();
        let (outer, is_list) =
            (self.out.setting.list, self.out.flat == 0 && node.children().filter(is_row).nth(MIN_LIST - 1).is_some());
        let (mut parts, outer_part) = (node.extra().parts.iter().peekable(), self.out.setting.part);
        for child in node.children() {
            while let Some(part) = parts.next_if(|part| part.start <= child.index) {
                self.begin_part(node, part);
            }
            let start = self.out.lines.len();
            self.out.setting.list = if is_list && is_row(&child) { Some(node.index) } else { outer };
            self.visit(child, within);
            let made = self.out.lines.len().saturating_sub(start);
            if child.has(flag::BLOCK) && made == 1 && can_join && child.has(flag::BESIDE) {
                self.out.join_last();
            }
            if made > 0 || (child.has(flag::BLOCK) && !child.has(flag::BESIDE)) {
                can_join = made == 1 && child.has(flag::BLOCK);
            }
        }
        parts.for_each(|part| self.begin_part(node, part));
        (self.out.setting.list, self.out.setting.part) = (outer, outer_part);
    }

    fn begin_part(&mut self, list: Node, part: &Part) {
        self.out.setting.part = Some(part.id).filter(|_| self.out.flat == 0);
        if part.is_kept && self.out.flat == 0 {
            self.out.boundary();
            let is_blocked = self.out.setting.is_blocked;
            let again = |line: &Line| Line { is_blocked, list: line.list.map(|_| list.index), ..line.clone() };
            self.out.lines.extend(self.earlier.lines(part).iter().map(again));
        }
    }
}
