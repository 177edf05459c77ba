//! Small values that are checked once, where they enter.

use std::{fmt, str::FromStr};

pub type TabId = i64;
pub type WindowId = i64;

as_string!(SessionId, Ref, Millis, Modifiers, Point);

/// Four lower-case letters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SessionId([u8; 4]);

impl SessionId {
    pub fn from_random(bytes: [u8; 4]) -> Self {
        SessionId(bytes.map(|byte| b'a' + byte % 26))
    }
}

impl FromStr for SessionId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let letters = <[u8; 4]>::try_from(text.trim().as_bytes()).ok();
        letters
            .filter(|letters| letters.iter().all(u8::is_ascii_lowercase))
            .map(SessionId)
            .ok_or("a session id is four lower-case letters, as `bsk session start` prints it")
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

/// The name of one node, written `@e12`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref(pub u32);

impl FromStr for Ref {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix('@').unwrap_or(text).strip_prefix('e');
        digits
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
            .and_then(|digits| digits.parse().ok())
            .map(Ref)
            .ok_or("a ref is written like e12")
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@e{}", self.0)
    }
}

/// A duration of at most a week.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Millis(pub u64);

impl Millis {
    const MAX: u64 = 7 * 24 * 3_600_000;

    /// Reads a duration in which a bare number counts in units of `bare_ms`.
    pub fn parse(text: &str, bare_ms: u64) -> Result<Self, &'static str> {
        let ms = match text.trim().parse::<u64>() {
            Ok(count) => u128::from(count) * u128::from(bare_ms),
            Err(_) => humantime::parse_duration(text)
                .map_err(|_| "a duration is written like 500ms, 30s, 1.5s or 2m30s")?
                .as_millis(),
        };
        u64::try_from(ms).ok().filter(|&ms| ms <= Self::MAX).map(Millis).ok_or("a duration is at most 7 days")
    }
}

impl FromStr for Millis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Millis::parse(text, 1)
    }
}

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ms if ms > 0 && ms % 60_000 == 0 => write!(f, "{}m", ms / 60_000),
            ms if ms > 0 && ms % 1000 == 0 => write!(f, "{}s", ms / 1000),
            ms => write!(f, "{ms}ms"),
        }
    }
}

/// Modifier keys, as the bits that the DevTools protocol uses.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Modifiers(pub u8);

impl Modifiers {
    pub const ALT: Self = Self(1);
    pub const CTRL: Self = Self(2);
    pub const META: Self = Self(4);
    pub const SHIFT: Self = Self(8);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn names(self) -> Vec<String> {
        let all = [(Self::ALT, "alt"), (Self::CTRL, "ctrl"), (Self::META, "meta"), (Self::SHIFT, "shift")];
        all.iter().filter(|(bit, _)| self.has(*bit)).map(|(_, name)| name.to_string()).collect()
    }
}

impl FromStr for Modifiers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split(',').map(str::trim).filter(|name| !name.is_empty()).try_fold(Self(0), |all, name| {
            Ok(all.and(match name.to_ascii_lowercase().as_str() {
                "alt" | "option" | "opt" => Self::ALT,
                "ctrl" | "control" => Self::CTRL,
                "meta" | "cmd" | "command" | "super" => Self::META,
                "shift" => Self::SHIFT,
                _ => return Err(format!("{name:?} is not a modifier; use alt, ctrl, meta or shift")),
            }))
        })
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join(","))
    }
}

/// CSS pixels, written `X,Y`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl FromStr for Point {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        let point = text.split_once(',').and_then(|(x, y)| Some(Point { x: number(x)?, y: number(y)? }));
        point.ok_or("a point is written like 120,48")
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        let good =
            [("500ms", 500), ("30s", 30_000), ("250", 250), ("1.5s", 1500), ("1h", 3_600_000), ("2m30s", 150_000)];
        for (text, ms) in good {
            assert_eq!(text.parse(), Ok(Millis(ms)), "{text}");
            assert_eq!(Millis(ms).to_string().parse(), Ok(Millis(ms)));
        }
        assert_eq!(Millis::parse("5", 1000), Ok(Millis(5000)));
        for text in ["", "soon", "-1", "1.5", "8days", "99999999999999999999", "18446744073709551615"] {
            assert!(text.parse::<Millis>().is_err(), "{text}");
        }
    }

    #[test]
    fn refs_modifiers_and_points() {
        assert_eq!(("@e3".parse(), "e3".parse()), (Ok(Ref(3)), Ok(Ref(3))));
        assert!(["em", "e", "e+3", "@3"].iter().all(|text| text.parse::<Ref>().is_err()));
        assert_eq!("Cmd, OPTION".parse::<Modifiers>().unwrap().to_string(), "alt,meta");
        assert!("hyper".parse::<Modifiers>().is_err());
        assert_eq!("1.5, 2".parse(), Ok(Point { x: 1.5, y: 2.0 }));
        assert!("NaN,2".parse::<Point>().is_err());
    }
}
