use std::fmt;

use crate::{Error, Ref, Result};

params! {
    #[derive(Default)]
    pub struct TargetArgs {
        /// A ref (e3 for the control @e3), a CSS selector, text=Save, or role=button[name="Save"]
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(value_name = "TGT")]
        pub target: Option<String>,
        /// The target as a ref
        #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
        #[arg(long = "ref", value_name = "REF")]
        pub reference: Option<Ref>,
        /// The target as a selector
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long)]
        pub selector: Option<String>,
        /// Take the match in the same row, card or field as this text
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        pub near: Option<String>,
        /// Take this one of the matches, counted from 1
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long, value_name = "N")]
        pub nth: Option<usize>,
    }
}

/// Which element a command is about.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Ref(Ref),
    Css(String),
    Text(String),
    Role {
        role: String,
        name: Option<String>,
    },
    /// Some of a selector's matches.
    Among {
        all: Box<Target>,
        near: Option<String>,
        nth: Option<usize>,
    },
}

const FORMS: &str =
    "give a ref from `bsk observe` (e3, since PowerShell drops @e3), a CSS selector, text=Save, or role=button";

impl TargetArgs {
    pub fn optional(&self) -> Result<Option<Target>> {
        let (near, nth) = (self.near.clone(), self.nth);
        match self.named()? {
            target if near.is_none() && nth.is_none() => Ok(target),
            _ if nth == Some(0) => Err(Error::invalid("--nth counts from 1", "give 1 for the first match")),
            _ if near.as_ref().is_some_and(|text| text.trim().is_empty()) => {
                Err(Error::invalid("--near is empty", "give a text of the row, card or field"))
            }
            None | Some(Target::Ref(_)) => Err(Error::invalid(
                "--near and --nth choose among the matches of a selector",
                "give a CSS selector, text=… or role=…, or a ref without them",
            )),
            Some(all) => Ok(Some(Target::Among { all: Box::new(all), near, nth })),
        }
    }

    fn named(&self) -> Result<Option<Target>> {
        match (&self.target, self.reference, &self.selector) {
            (None, None, None) => Ok(None),
            (Some(text), None, None) => Target::parse(text).map(Some),
            (None, Some(reference), None) => Ok(Some(Target::Ref(reference))),
            (None, None, Some(selector)) => Target::selector(selector).map(Some),
            _ => Err(Error::invalid("the target is given more than once", "give one of TGT, --ref and --selector")),
        }
    }

    pub fn required(&self) -> Result<Target> {
        self.optional()?.ok_or_else(|| Error::invalid("this command needs a target", FORMS))
    }
}

impl Target {
    pub fn parse(text: &str) -> Result<Target> {
        text.trim().parse().map(Target::Ref).or_else(|_| Target::selector(text))
    }

    /// The URL or the path that it is, if it is one. No CSS selector starts like that.
    pub fn address(&self) -> Option<&str> {
        let Target::Css(typed) = self else { return None };
        let is_path = ["/", "./", "../"].iter().any(|start| typed.starts_with(start));
        let is_url = typed.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphabetic));
        (is_path || is_url).then_some(typed)
    }

    /// Without `--near` and `--nth`.
    pub fn unnarrowed(&self) -> &Target {
        if let Target::Among { all, .. } = self { all } else { self }
    }

    fn selector(text: &str) -> Result<Target> {
        let text = text.trim();
        let bad = || Error::invalid(format!("{text:?} is not a target"), FORMS);
        if let Some(words) = text.strip_prefix("text=") {
            return Some(unquote(words)).filter(|words| !words.is_empty()).map(Target::Text).ok_or_else(bad);
        }
        let Some(rest) = text.strip_prefix("role=") else {
            return if text.is_empty() || text.starts_with('@') { Err(bad()) } else { Ok(Target::Css(text.into())) };
        };
        let (role, name) = match rest.split_once('[') {
            None => (rest, None),
            Some((role, filter)) => {
                let name = filter.strip_suffix(']').and_then(|filter| filter.trim().strip_prefix("name="));
                (role, Some(unquote(name.ok_or_else(bad)?)))
            }
        };
        let role = role.trim().to_ascii_lowercase();
        if role.is_empty() || !role.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return Err(bad());
        }
        Ok(Target::Role { role, name })
    }
}

fn unquote(text: &str) -> String {
    let text = text.trim();
    let inside = |quote| text.strip_prefix(quote).and_then(|rest: &str| rest.strip_suffix(quote));
    serde_json::from_str(text).unwrap_or_else(|_| inside('"').or_else(|| inside('\'')).unwrap_or(text).to_string())
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Ref(reference) => reference.fmt(f),
            Target::Css(css) => f.write_str(css),
            Target::Text(text) => write!(f, "text={text}"),
            Target::Role { role, name: None } => write!(f, "role={role}"),
            Target::Role { role, name: Some(name) } => write!(f, "role={role}[name={}]", crate::text::quote(name)),
            Target::Among { all, near, nth } => {
                all.fmt(f)?;
                near.iter().try_for_each(|near| write!(f, " near {near}"))?;
                nth.iter().try_for_each(|nth| write!(f, " nth {nth}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form() {
        let role = |name: Option<&str>| Target::Role { role: "button".into(), name: name.map(Into::into) };
        for (text, target) in [
            ("e3", Target::Ref(Ref(3))),
            ("em", Target::Css("em".into())),
            ("text=Save all", Target::Text("Save all".into())),
            ("text='Save'", Target::Text("Save".into())),
            ("text=42", Target::Text("42".into())),
            ("role=Button", role(None)),
            (r#"role=button[name="a \"b\" [c]"]"#, role(Some("a \"b\" [c]"))),
        ] {
            assert_eq!(Target::parse(text), Ok(target));
        }
        for text in ["", "@x", "text=", "role=", "role=button[level=2]", "role=button[name=x"] {
            assert!(Target::parse(text).is_err(), "{text}");
        }
    }
}
