//! How one control reads: `@e12 button "Save"`, then its states, then its value.

use std::fmt::Write;

use bsk_api::text::{self, push_quoted};

use crate::{emphasis::color_name, facts::flag, mask, tree::Node};

pub const FOCUSED: &str = " [focused]";
pub const MAX_INLINE_VALUE: usize = 400;
const MAX_NAME_CHARS: usize = 300;
/// A closed select shows one option. Looking at it alone lists them all.
const MAX_OPTIONS: usize = 30;

pub struct Control {
    pub text: String,
    /// Whether `text` holds all the text that is seen in it.
    pub says_all: bool,
    /// A value that is too long for the line.
    pub long_value: Option<String>,
    /// The words around a control without a name.
    pub near: Option<String>,
}

impl Node<'_> {
    /// `role` is the word to print. Without `named`, its content is left to speak for it.
    pub fn describe(self, role: &str, named: bool, all_options: bool) -> Control {
        let mut out = format!("{} {role}", self.reference());
        let name =
            if named { self.written_name() } else { self.filled("aria-label").map(text::squash).unwrap_or_default() };
        let shown = text::clip(&name, MAX_NAME_CHARS);
        if !name.is_empty() {
            out.push(' ');
            push_quoted(&mut out, &mask::cards(&shown));
        }
        let has_words = self.pieces().next().is_some();
        let near = (!name.contains(char::is_alphanumeric) && !has_words && self.is_field())
            .then(|| self.words_nearby())
            .flatten();
        if named && !has_words && near.is_none() && !name.chars().any(char::is_alphanumeric) {
            self.push_hint(&mut out, name.is_empty());
        }
        self.push_states(&mut out);

        let mut long_value = None;
        let mut pair = |key: &str, value: &str| {
            let _ = write!(out, " {key}={}", text::quote(value));
        };
        near.iter().for_each(|words| pair("near", words));
        // Such as the title that tells one marker of a map from the next.
        let is_news = |title: &&str| {
            !self.has(flag::HAS_TEXT)
                && !self.is_field()
                && !title.contains(name.as_str())
                && !name.contains(title.trim())
        };
        self.filled("title")
            .filter(is_news)
            .iter()
            .for_each(|title| pair("title", &text::clip(&mask::cards(title), 60)));
        match self.shown_value(role).filter(|_| self.extra().terminal.is_none()) {
            Some(value) if value.len() > MAX_INLINE_VALUE => long_value = Some(value),
            Some(value) if role == "canvas" => pair("size", &value),
            Some(value) => pair("value", &value),
            None => self
                .filled("placeholder")
                .filter(|hint| text::squash(hint) != name)
                .into_iter()
                .for_each(|hint| pair("placeholder", hint)),
        }
        self.extra().problem.iter().for_each(|problem| pair("error", problem));
        self.push_options(&mut out, all_options || role == "listbox");

        // Or the text that follows would pass for its name.
        if named && out.ends_with(role) {
            out += " \"\"";
        }
        let compact = |text: &str| text.split_whitespace().collect::<String>();
        let says_all = !self.has(flag::HAS_TEXT)
            || self.own_value(role).is_some()
            || (self.text_size() <= shown.len()
                && shown.len() == name.len()
                && compact(&self.name()).contains(&compact(&self.text())));
        Control { text: out, says_all, long_value, near }
    }

    /// What a control without words may be known by.
    fn push_hint(self, out: &mut String, is_blank: bool) {
        let color = self.extra().color.as_deref().and_then(|hex| Some((color_name(hex)?, hex)));
        let class = self.extra().class.as_deref().filter(|_| is_blank && self.is_on().is_none());
        let _ = match (color, self.icon(), class) {
            (Some((name, hex)), ..) => write!(out, " [color={name} {}]", text::word(hex)),
            (_, Some(icon), _) => write!(out, " [icon={}]", text::word(icon)),
            (.., Some(class)) => match class.strip_prefix('#') {
                Some(id) => write!(out, " [id={}]", text::word(id)),
                None => write!(out, " [class={}]", text::word(class)),
            },
            _ => Ok(()),
        };
    }

    /// The direction that a column is sorted in.
    pub fn sorting(self) -> Option<String> {
        let direction = self.attribute("aria-sort").filter(|own| matches!(*own, "ascending" | "descending" | "other"));
        direction.map(|direction| format!("[sort={direction}]"))
    }

    pub fn shown_value(self, role: &str) -> Option<String> {
        let chosen: Vec<_> =
            self.extra().options.iter().filter(|option| option.selected).map(|option| option.label.as_str()).collect();
        match role {
            _ if !chosen.is_empty() => Some(chosen.join(", ")),
            "button" if self.input_type() != "file" => None,
            _ => self
                .filled("aria-valuetext")
                .map(Into::into)
                .or_else(|| self.value())
                .or_else(|| self.own_value(role))
                .or_else(|| self.filled("aria-valuenow").map(Into::into)),
        }
    }

    /// A combobox that is no input shows its value as its text.
    fn own_value(self, role: &str) -> Option<String> {
        let is_plain = role == "combobox" && self.has(flag::HAS_TEXT) && self.text_size() <= MAX_NAME_CHARS;
        (is_plain && !self.has(flag::HOLDS_CONTROL | flag::EDITABLE)).then(|| mask::cards(&self.text()).into_owned())
    }

    pub fn is_checked(self) -> bool {
        self.has(flag::CHECKED) || (self.tag() != "input" && self.is_true("aria-checked"))
    }

    /// Whether all its text is struck through, or all its label's.
    pub(crate) fn is_struck(self) -> bool {
        let mut texts = self.nodes(&self.extra().labels).chain([self]).flat_map(Node::pieces).peekable();
        texts.peek().is_some() && texts.all(|text| text.has(flag::STRUCK))
    }

    fn push_states(self, out: &mut String) {
        let kind = self.input_type();
        if matches!(
            kind.as_str(),
            "password" | "date" | "time" | "datetime-local" | "month" | "week" | "color" | "file"
        ) {
            let _ = write!(out, " [type={kind}]");
        }
        let is = |name, value: &str| self.attribute(name) == Some(value);
        let is_set = |name| self.attribute(name).is_some_and(|value| !matches!(value, "" | "false"));
        let details = self.parent().filter(|parent| parent.tag() == "details" && self.tag() == "summary");
        let is_open = details.map(|details| details.attribute("open").is_some());
        let is_mixed = self.has(flag::MIXED) || is("aria-checked", "mixed") || is("aria-pressed", "mixed");
        let declares = |names: &[&str]| names.iter().any(|name| self.attribute(name).is_some());
        let has_aria_state =
            declares(&["aria-selected", "aria-pressed", "aria-checked", "aria-current", "aria-expanded"]);
        let is_on = self.is_on().filter(|_| !has_aria_state);
        let states = [
            ("on", is_on == Some(true)),
            ("off", is_on == Some(false) || (self.role() == "switch" && !self.is_checked() && is_on.is_none())),
            ("checked", self.is_checked() && !is_mixed),
            ("mixed", is_mixed),
            ("pressed", self.is_true("aria-pressed")),
            (
                "selected",
                self.is_true("aria-selected") || (self.is_marked_chosen() && !has_aria_state && !self.is_field()),
            ),
            ("current", is_set("aria-current")),
            ("expanded", is_open == Some(true) || self.is_true("aria-expanded")),
            ("collapsed", is_open == Some(false) || is("aria-expanded", "false")),
            ("popup", is_set("aria-haspopup") && self.attribute("aria-expanded").is_none()),
            ("disabled", self.has(flag::DISABLED) || self.lineage().take(8).any(|node| node.is_true("aria-disabled"))),
            ("inert", self.has(flag::INERT)),
            ("struck", !self.has(flag::HOLDS_CONTROL) && self.is_struck()),
            ("readonly", self.attribute("readonly").is_some() || self.is_true("aria-readonly")),
            ("required", self.attribute("required").is_some() || self.is_true("aria-required")),
            ("invalid", self.has(flag::INVALID) || is_set("aria-invalid")),
            ("multiple", self.attribute("multiple").is_some()),
            ("multiline", self.tag() == "textarea"),
            ("partial", self.has(flag::EDITABLE) && self.missing().is_some()),
            ("focused", self.has(flag::FOCUSED)),
        ];
        for (state, _) in states.iter().filter(|(_, holds)| *holds) {
            let _ = write!(out, " [{state}]");
        }
    }

    fn push_options(self, out: &mut String, all: bool) {
        let options = &self.extra().options;
        let shown = if all { options.len() } else { options.len().min(MAX_OPTIONS) };
        for (index, option) in options[..shown].iter().enumerate() {
            out.push_str(if index == 0 { " options=" } else { "," });
            push_quoted(out, &mask::cards(&text::clip(&option.label, 200)));
            out.push_str(if option.disabled { "[disabled]" } else { "" });
        }
        if shown < options.len() {
            let _ = write!(out, " ({} more; `observe {}` lists all)", options.len() - shown, self.reference());
        }
    }

    /// Any element in a few words, for an error message or a legend.
    pub fn mention(self) -> String {
        let role = self
            .control_role()
            .or(Some(self.role()).filter(|role| !role.is_empty()))
            .map_or(text::word(self.tag()), Into::into);
        let name = Some(self.written_name())
            .filter(|name| !name.is_empty())
            .or_else(|| self.written_text())
            .unwrap_or_else(|| self.text());
        if let Some(words) = name.is_empty().then(|| self.words_nearby()).flatten() {
            return format!("{} {role} near={}", self.reference(), text::quote(&words));
        }
        let name =
            if name.is_empty() { name } else { format!(" {}", text::quote(&mask::cards(&text::clip(&name, 60)))) };
        format!("{} {role}{name}", self.reference())
    }
}
