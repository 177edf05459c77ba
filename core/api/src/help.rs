//! Asking the person to do a step.

use std::str::FromStr;

use crate::{Local, Millis, Ref, Render, TabId, Tool, text};

words! {
    pub enum Outcome {
        Continued = "continued",
        Cancelled = "cancelled",
        TimedOut = "timed_out",
        Completed = "completed",
        Disabled = "disabled",
        Pending = "pending",
        Withdrawn = "withdrawn",
    }
}

params! {
    pub struct RequestHelp {
        /// What the person should do, in at most 2000 characters
        #[arg(long, allow_hyphen_values = true, required_unless_present_any = ["wait", "cancel"])]
        pub prompt: Option<String>,
        /// A heading for the request
        #[arg(long)]
        pub title: Option<String>,
        /// An element to highlight; may be repeated
        #[serde(default)]
        #[arg(long, value_name = "TGT")]
        pub target: Vec<String>,
        /// End by itself when these hold, such as {"any":[{"url_contains":"/home"}]}
        #[arg(long, value_name = "JSON")]
        pub completion_criteria: Option<Criteria>,
        /// Return `pending` after this long, and leave the person asked; without --prompt, go on waiting
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long, value_name = "DURATION")]
        pub wait: Option<Millis>,
        /// Withdraw the open request
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[arg(long, conflicts_with = "prompt")]
        pub cancel: bool,
    }
}

impl Local for RequestHelp {
    const TOOL: Option<Tool> = Some(Tool::Tabs);
    const DEPRECATED_VARIABLE: Option<&'static str> = Some("BSK_REQUEST_HELP");

    fn missing(&self) -> Option<&'static str> {
        (self.prompt.is_none() && self.wait.is_none() && !self.cancel).then_some("prompt")
    }

    fn needs(&self, _: bool) -> (u16, u16) {
        (3, 0)
    }
}

data! {
    #[serde(deny_unknown_fields)]
    pub struct Criteria {
        #[serde(default)]
        pub any: Vec<Condition>,
        #[serde(default)]
        pub all: Vec<Condition>,
        /// How long they must hold; 1000 when left out.
        pub stable_for_ms: Option<u64>,
    }

    /// Holds when all of its parts do.
    #[derive(Default, PartialEq)]
    #[serde(deny_unknown_fields)]
    pub struct Condition {
        pub url_contains: Option<String>,
        pub url_matches: Option<String>,
        pub selector_exists: Option<String>,
        pub selector_missing: Option<String>,
        pub text_exists: Option<String>,
        pub text_missing: Option<String>,
    }

    pub struct Helped {
        pub outcome: Outcome,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
        pub tab_id: TabId,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub resolved_targets: Vec<ResolvedTarget>,
        /// An observation of the page as the person has left it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub page: Option<String>,
    }

    pub struct ResolvedTarget {
        pub matched: bool,
        #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
        pub reference: Option<Ref>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub selector: Option<String>,
    }
}

impl FromStr for Criteria {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(json)
    }
}

impl Helped {
    /// The outcome in words, with the person's note.
    pub fn meaning(&self) -> String {
        let meaning = match self.outcome {
            Outcome::Continued => "The person pressed Done.",
            Outcome::Completed => "The completion criteria hold.",
            Outcome::Cancelled => "The person declined, so nobody did the step.",
            Outcome::Pending => "The person is still being asked. `bsk request-help --wait 50s` goes on waiting.",
            Outcome::Withdrawn => "The request was withdrawn, so the step may not have been done.",
            Outcome::TimedOut => "Nobody answered, so the step may not have been done.",
            Outcome::Disabled => {
                "The person has turned help requests off. Nobody did the step, and nothing more is authorised."
            }
        };
        let note = self.note.as_deref().map(|note| format!("\nnote: {}", text::quote(note))).unwrap_or_default();
        format!("{meaning}{note}")
    }
}

impl Render for Helped {
    fn text(&self, command: &str) -> String {
        format!("{command} outcome={} tab={}\n{}{}", self.outcome, self.tab_id, self.meaning(), text::below(&self.page))
    }
}
