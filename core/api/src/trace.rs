//! A trace: a task that a person did once. People edit these files, so all that can be left out may be.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, value::RawValue};

use crate::{
    Error, Reason, Result,
    report::Answer,
    text::{MASK, clip, quote, word},
};

pub const MAX_STEPS: usize = 1000;

words! {
    pub enum Op { Navigate = "navigate", Click = "click", Hover = "hover", Fill = "fill", Select = "select", Press = "press" }
}

data! {
    pub struct Trace {
        #[serde(default = "first_version", deserialize_with = "known_version")]
        pub version: u32,
        #[serde(default)]
        pub recorded_at: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub purpose: Option<String>,
        pub entry: Entry,
        #[serde(default)]
        pub pages: Vec<Page>,
        pub steps: Vec<Step>,
    }

    pub struct Entry {
        pub start_url: String,
    }

    pub struct Page {
        pub id: Value,
        pub url: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub title: Option<String>,
    }

    pub struct Step {
        pub op: Op,
        #[serde(default)]
        pub id: Value,
        #[serde(default)]
        pub page: Value,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub to: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub target: Option<Described>,
        #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "text_or_number")]
        pub value: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub redacted: bool,
        /// The name under which the person is asked for the value.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub secret: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub selection: Vec<Choice>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub key: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub modifiers: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub click_count: Option<u8>,
        /// What a checkbox became. Replay then sets it, whatever state it finds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub checked: Option<bool>,
        /// How the person answered the dialog that the step opened.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dialog: Option<Answer>,
        /// For a step in a tab that an earlier step opened: 1 for the first of those.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub tab: Option<usize>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub effect: Option<Effect>,
    }

    #[derive(Default, PartialEq)]
    #[serde(default)]
    pub struct Described {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub role: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub name: Option<String>,
        pub tag: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub name_attr: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub placeholder: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub nearby_label: Option<String>,
    }

    pub struct Choice {
        pub value: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub label: Option<String>,
    }

    pub struct Effect {
        pub navigated_to: Option<String>,
    }
}

fn first_version() -> u32 {
    1
}

fn known_version<'de, D: Deserializer<'de>>(field: D) -> Result<u32, D::Error> {
    let later = |version| serde::de::Error::custom(format!("version {version} needs a later bsk"));
    u32::deserialize(field).and_then(|version| if version == 1 { Ok(1) } else { Err(later(version)) })
}

fn text_or_number<'de, D: Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(field)? {
        Value::Null => Ok(None),
        value @ (Value::String(_) | Value::Number(_)) => Ok(Some(plain(&value))),
        _ => Err(serde::de::Error::custom("a value is text or a number")),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

impl std::fmt::Display for Described {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&word(self.role.as_ref().unwrap_or(&self.tag)))?;
        let name = self.name.as_ref().or(self.placeholder.as_ref()).or(self.name_attr.as_ref());
        name.iter().try_for_each(|name| write!(f, " {}", quote(&clip(name, 80))))?;
        self.nearby_label.iter().try_for_each(|label| write!(f, " near {}", quote(&clip(label, 80))))
    }
}

impl Step {
    pub fn new(op: Op) -> Step {
        let (id, page, to, target, value, redacted, secret, selection) = Default::default();
        let (key, modifiers, click_count, checked, dialog, tab, effect) = Default::default();
        Step {
            op,
            id,
            page,
            to,
            target,
            value,
            redacted,
            secret,
            selection,
            key,
            modifiers,
            click_count,
            checked,
            dialog,
            tab,
            effect,
        }
    }

    fn lack(&self) -> Option<&'static str> {
        let is_vague = |target: &Described| target.role.is_none() && target.name.is_none() && target.tag.is_empty();
        match self.op {
            Op::Navigate => self.to.is_none().then_some("`to`"),
            _ if self.target.as_ref().map_or(self.op != Op::Press, is_vague) => {
                Some("a `target` with a role, a name or a tag")
            }
            _ if self.modifiers.join(",").parse::<crate::Modifiers>().is_err() => {
                Some("`modifiers` of alt, ctrl, meta and shift")
            }
            Op::Press => self.key.is_none().then_some("`key`"),
            Op::Fill => (self.value.is_none() && !self.redacted && self.secret.is_none()).then_some("`value`"),
            Op::Select => self.selection.is_empty().then_some("`selection`"),
            Op::Click | Op::Hover => None,
        }
    }

    /// Its id, or else its place.
    pub fn label(&self, index: usize) -> String {
        if self.id.is_null() { (index + 1).to_string() } else { word(&plain(&self.id)).into() }
    }

    /// What `--set` may call it, the plainest first.
    fn names(&self, index: usize) -> Vec<String> {
        let Described { name_attr, name, placeholder, nearby_label, .. } = self.target.clone().unwrap_or_default();
        [name_attr, name, placeholder, nearby_label, Some(self.label(index))].into_iter().flatten().collect()
    }

    /// A person may have typed the secret in, and left the mark.
    fn lacks_secret(&self) -> bool {
        self.redacted
            && self.secret.is_none()
            && self.value.as_deref().is_none_or(|value| value.is_empty() || value == MASK)
    }
}

impl Trace {
    pub fn parse(json: &str) -> Result<Trace> {
        #[derive(Deserialize)]
        struct Places<'a> {
            #[serde(borrow)]
            steps: Vec<&'a RawValue>,
        }
        let broken = |line: usize, why: String| {
            let broken = Reason::BadTrace.error(format!("the trace is broken: {}", clip(&why, 2000)));
            broken.with("line", line).hint("correct that line; no step ran")
        };
        let unreadable = |error: serde_json::Error| broken(error.line(), error.to_string());
        let trace: Trace = serde_json::from_str(json).map_err(unreadable)?;
        let Places { steps: texts } = serde_json::from_str(json).map_err(unreadable)?;
        for (index, (step, text)) in trace.steps.iter().zip(texts).enumerate() {
            let why = match step.lack() {
                _ if index == MAX_STEPS => format!("a trace has at most {MAX_STEPS} steps, and the next is"),
                Some(lack) => format!("a {} step needs {lack}", step.op),
                None => continue,
            };
            let line = json[..text.get().as_ptr().addr() - json.as_ptr().addr()].split('\n').count();
            return Err(broken(line, format!("{why} at line {line}")));
        }
        Ok(trace)
    }

    /// Takes `NAME=VALUE`s and the names of the values that the person is to give. Then checks that no secret is missing.
    pub fn set(&mut self, assignments: &[String], secrets: &[String]) -> Result<()> {
        let fold = |name: &str| name.trim().trim_end_matches([':', '*', ' ']).to_lowercase();
        let has_value = |(_, step): &(usize, &Step)| matches!(step.op, Op::Fill | Op::Select);
        let names: Vec<_> =
            self.steps.iter().enumerate().filter(has_value).map(|(index, step)| (index, step.names(index))).collect();
        let called = |name: &str| {
            let meant = names.iter().filter(|(_, own)| own.iter().any(|own| fold(own) == fold(name)));
            Some(Vec::from_iter(meant.map(|(index, _)| *index))).filter(|all| !all.is_empty()).ok_or_else(|| {
                let known: Vec<_> = names.iter().map(|(_, own)| word(&own[0])).collect();
                let hint = format!("give a step's id, or one of: {}", known.join(", "));
                Error::invalid(format!("no fill or select step is called {}", quote(name)), hint)
            })
        };
        for name in secrets {
            called(name)?.into_iter().for_each(|index| self.steps[index].secret = Some(name.clone()));
        }
        let mut replaced = Vec::new();
        for assignment in assignments {
            let (name, value) = assignment
                .split_once('=')
                .ok_or_else(|| Error::invalid("a --set has no `=`", "write --set NAME=VALUE"))?;
            for index in called(name)? {
                let step = &mut self.steps[index];
                if !replaced.contains(&index) {
                    step.selection.clear();
                    replaced.push(index);
                }
                step.selection.extend((step.op == Op::Select).then(|| Choice { value: value.into(), label: None }));
                (step.value, step.redacted, step.secret) = (Some(value.into()), false, None);
            }
        }
        let mut missing: Vec<_> =
            names.iter().filter(|(index, _)| self.steps[*index].lacks_secret()).map(|(_, own)| &own[0]).collect();
        missing.dedup();
        if missing.is_empty() {
            return Ok(());
        }
        let flags: Vec<_> = missing.iter().map(|name| format!("--set {}", word(&format!("{name}=VALUE")))).collect();
        let message = format!(
            "the trace does not hold {}; no step ran",
            missing.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ")
        );
        Err(Reason::MissingSecret
            .error(message)
            .with("missing", missing)
            .hint(format!("pass {}, or --secret NAME to have the person give it", flags.join(" "))))
    }
}
