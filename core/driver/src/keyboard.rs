//! The US keyboard, and what its shortcuts mean.

use bsk_api::{Error, Modifiers, Result, text};

/// Name, code and Windows key code.
const NAMED: [(&str, &str, u32); 26] = [
    ("Enter", "Enter", 13),
    ("Tab", "Tab", 9),
    ("Backspace", "Backspace", 8),
    ("Delete", "Delete", 46),
    ("Escape", "Escape", 27),
    ("Insert", "Insert", 45),
    ("Home", "Home", 36),
    ("End", "End", 35),
    ("PageUp", "PageUp", 33),
    ("PageDown", "PageDown", 34),
    ("ArrowLeft", "ArrowLeft", 37),
    ("ArrowUp", "ArrowUp", 38),
    ("ArrowRight", "ArrowRight", 39),
    ("ArrowDown", "ArrowDown", 40),
    ("Shift", "ShiftLeft", 16),
    ("Control", "ControlLeft", 17),
    ("Alt", "AltLeft", 18),
    ("Meta", "MetaLeft", 91),
    ("CapsLock", "CapsLock", 20),
    ("NumLock", "NumLock", 144),
    ("ScrollLock", "ScrollLock", 145),
    ("Pause", "Pause", 19),
    ("PrintScreen", "PrintScreen", 44),
    ("ContextMenu", "ContextMenu", 93),
    ("Clear", "NumpadClear", 12),
    ("Enter", "NumpadEnter", 13),
];
/// Character, shifted character, code and Windows key code.
const SIGNS: [(char, char, &str, u32); 17] = [
    (' ', ' ', "Space", 32),
    ('`', '~', "Backquote", 192),
    ('-', '_', "Minus", 189),
    ('=', '+', "Equal", 187),
    ('[', '{', "BracketLeft", 219),
    (']', '}', "BracketRight", 221),
    ('\\', '|', "Backslash", 220),
    (';', ':', "Semicolon", 186),
    ('\'', '"', "Quote", 222),
    (',', '<', "Comma", 188),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('*', '*', "NumpadMultiply", 106),
    ('+', '+', "NumpadAdd", 107),
    ('-', '-', "NumpadSubtract", 109),
    ('.', '.', "NumpadDecimal", 110),
    ('/', '/', "NumpadDivide", 111),
];
const ALIASES: [(&str, &str); 15] = [
    ("return", "enter"),
    ("esc", "escape"),
    ("del", "delete"),
    ("ins", "insert"),
    ("up", "arrowup"),
    ("down", "arrowdown"),
    ("left", "arrowleft"),
    ("right", "arrowright"),
    ("pgup", "pageup"),
    ("pgdn", "pagedown"),
    ("ctrl", "control"),
    ("cmd", "meta"),
    ("command", "meta"),
    ("option", "alt"),
    ("spacebar", "space"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Stroke {
    pub key: String,
    pub code: String,
    /// As Windows numbers it.
    pub key_code: u32,
    pub modifiers: Modifiers,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ClipboardUse {
    Copy,
    Cut,
    Paste,
}

/// Every key that makes a character: the character, the shifted one, the code and the Windows key code.
fn printing_keys() -> impl Iterator<Item = (char, char, String, u32)> {
    let letters = ('a'..='z').zip('A'..='Z').map(|(lower, upper)| (lower, upper, format!("Key{upper}"), upper as u32));
    let digits =
        ('0'..='9').zip(")!@#$%^&*(".chars()).map(|(digit, sign)| (digit, sign, format!("Digit{digit}"), digit as u32));
    let pad = ('0'..='9').map(|digit| (digit, digit, format!("Numpad{digit}"), digit as u32 + 48));
    letters
        .chain(digits)
        .chain(SIGNS.map(|(plain, shifted, code, key_code)| (plain, shifted, code.into(), key_code)))
        .chain(pad)
}

impl Stroke {
    fn new(key: impl ToString, code: impl ToString, key_code: u32, modifiers: Modifiers) -> Stroke {
        Stroke { key: key.to_string(), code: code.to_string(), key_code, modifiers }
    }

    /// A key that means nothing. Its release shows whether input reaches a page, and the probe swallows it.
    pub fn test() -> Stroke {
        Stroke::new("Unidentified", "F24", 0, Modifiers::default())
    }

    /// The stroke that types a character. One that the keyboard lacks has no code.
    pub fn typing(c: char) -> Stroke {
        let plain = Modifiers::default();
        match printing_keys().find(|(own, shifted, ..)| [*own, *shifted].contains(&c)) {
            _ if c == '\n' => Stroke::new("Enter", "Enter", 13, plain),
            _ if c == '\t' => Stroke::new("Tab", "Tab", 9, plain),
            Some((own, _, code, key_code)) => {
                Stroke::new(c, code, key_code, if own == c { plain } else { Modifiers::SHIFT })
            }
            None => Stroke::new(c, "", 0, plain),
        }
    }

    /// Reads `Enter`, `a`, `Ctrl+Shift+Z` or `KeyA`.
    pub fn parse(chord: &str, held: Modifiers) -> Result<Stroke> {
        let unknown = || {
            let message = format!("{} is not a key", text::quote(&text::clip(chord, 60)));
            Error::invalid(message, "give one like Enter, Tab, ArrowDown, F5, a or Ctrl+A; `bsk type` types text")
        };
        let last = chord.char_indices().next_back().map_or(0, |(at, _)| at);
        let (prefix, name) = chord[..last].rfind('+').map_or(("", chord), |at| (&chord[..at], &chord[at + 1..]));
        let modifiers = prefix.replace('+', ",").parse::<Modifiers>().map_err(|_| unknown())?.and(held);
        let is_shortcut = modifiers.has(Modifiers::CTRL.and(Modifiers::META).and(Modifiers::ALT));
        let lower = name.to_ascii_lowercase();
        let lower = ALIASES.iter().find(|(alias, _)| *alias == lower).map_or(lower.as_str(), |(_, real)| real);

        let by_code = printing_keys().find(|(_, _, code, _)| code.eq_ignore_ascii_case(lower));
        let single = name.parse::<char>().ok().map(|c| if is_shortcut { c.to_ascii_lowercase() } else { c });
        let by_character = || {
            printing_keys()
                .find(|(plain, ..)| Some(*plain) == single)
                .filter(|(_, _, code, _)| !code.starts_with("Numpad"))
        };
        if let Some((plain, shifted, code, key_code)) = by_code.or_else(by_character) {
            return Ok(Stroke::new(
                if modifiers.has(Modifiers::SHIFT) { shifted } else { plain },
                code,
                key_code,
                modifiers,
            ));
        }
        if let Some(stroke) = single.map(Stroke::typing) {
            return Ok(Stroke { modifiers: stroke.modifiers.and(modifiers), ..stroke });
        }
        if let Some(number) = lower
            .strip_prefix('f')
            .and_then(|number| number.parse::<u32>().ok())
            .filter(|number| (1..=24).contains(number))
        {
            return Ok(Stroke::new(format!("F{number}"), format!("F{number}"), 111 + number, modifiers));
        }
        let named = NAMED.iter().find(|(key, code, _)| {
            key.eq_ignore_ascii_case(lower) || code.eq_ignore_ascii_case(&lower.replace("right", "left"))
        });
        let exact = NAMED.iter().find(|(key, ..)| key.eq_ignore_ascii_case(lower));
        exact.or(named).map(|(key, code, key_code)| Stroke::new(key, code, *key_code, modifiers)).ok_or_else(unknown)
    }

    /// The modifier keys in the order in which they go down, and then the key itself.
    pub fn keys(&self) -> Vec<Stroke> {
        let keys = [
            (Modifiers::CTRL, "Control"),
            (Modifiers::ALT, "Alt"),
            (Modifiers::SHIFT, "Shift"),
            (Modifiers::META, "Meta"),
        ];
        let held = keys.into_iter().filter(|(modifier, _)| self.modifiers.has(*modifier));
        let mut so_far = Modifiers::default();
        held.filter_map(|(modifier, name)| {
            so_far = so_far.and(modifier);
            Stroke::parse(name, so_far).ok()
        })
        .chain([self.clone()])
        .collect()
    }

    pub fn is_command(&self) -> bool {
        self.modifiers.has(Modifiers::CTRL.and(Modifiers::META))
    }

    pub fn clipboard_use(&self) -> Option<ClipboardUse> {
        let is_shifted = self.modifiers.has(Modifiers::SHIFT);
        match (self.code.as_str(), self.is_command()) {
            ("KeyC" | "Insert", true) => Some(ClipboardUse::Copy),
            ("KeyX", true) => Some(ClipboardUse::Cut),
            ("KeyV", true) => Some(ClipboardUse::Paste),
            ("Delete", false) if is_shifted => Some(ClipboardUse::Cut),
            ("Insert", false) if is_shifted => Some(ClipboardUse::Paste),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords() {
        for (chord, key, code, modifiers) in [
            ("enter", "Enter", "Enter", ""),
            ("ArrowRight", "ArrowRight", "ArrowRight", ""),
            ("Ctrl+A", "a", "KeyA", "ctrl"),
            ("A", "A", "KeyA", "shift"),
            ("shift+1", "!", "Digit1", "shift"),
            ("Cmd++", "+", "Equal", "meta,shift"),
            ("+", "+", "Equal", "shift"),
            ("Space", " ", "Space", ""),
            ("F12", "F12", "F12", ""),
            ("Numpad7", "7", "Numpad7", ""),
            ("é", "é", "", ""),
        ] {
            let stroke = Stroke::parse(chord, Modifiers::default()).unwrap();
            assert_eq!(
                (&*stroke.key, &*stroke.code, &*stroke.modifiers.to_string()),
                (key, code, modifiers),
                "{chord}"
            );
        }
        assert!(
            ["", "hello", "Hyper+a", "F25", "Ctrl+"]
                .iter()
                .all(|chord| Stroke::parse(chord, Modifiers::default()).is_err())
        );
    }
}
