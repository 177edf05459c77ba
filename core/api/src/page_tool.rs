//! The tools that a page offers to agents, by WebMCP. All that they say is the page's text.

use serde_json::value::RawValue;

use crate::{
    EffectState, Error, Local, Reason, Render, TabId,
    report::{ActionFlags, Detail},
    text,
};

params! {
    pub struct List {}

    pub struct Call {
        /// As `page-tool list` gives it
        pub name: String,
        /// Its arguments as a JSON object [default: {}]
        #[arg(value_name = "JSON")]
        pub input: Option<String>,
        #[command(flatten)]
        pub flags: ActionFlags,
    }
}

impl Local for List {}
impl Local for Call {}

data! {
    pub struct Tools {
        pub tab_id: TabId,
        pub tools: Vec<Tool>,
        /// The page has more than these.
        pub truncated: bool,
    }

    pub struct Tool {
        pub name: String,
        pub description: String,
        /// Of the frame that offers it.
        pub origin: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub input_schema: Option<Box<RawValue>>,
    }

    pub struct Called {
        pub name: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub result: Option<String>,
        /// The tool threw, or said that it failed. `result` has its words.
        pub is_error: bool,
        pub truncated: bool,
    }
}

impl Render for Tools {
    fn text(&self, _: &str) -> String {
        let line = |tool: &Tool| {
            let schema = tool.input_schema.as_ref().map(|json| format!("\n  input: {}", text::printable(json.get())));
            format!("\n{} {}{}", text::word(&tool.name), text::quote(&tool.description), schema.unwrap_or_default())
        };
        let more = if self.truncated { " (the page has more)" } else { "" };
        format!(
            "{}{more}{}",
            text::count(self.tools.len(), "page tool"),
            String::from_iter(self.tools.iter().map(line))
        )
    }
}

impl Detail for Called {
    const LEAVES_PAGE_ALONE: bool = true;

    fn pairs(&self) -> String {
        format!(" name={}{}", text::word(&self.name), self.news())
    }

    fn news(&self) -> String {
        let cut = if self.truncated { " (cut)" } else { "" };
        self.result.as_ref().map(|result| format!("\nresult: {}{cut}", text::quote(result))).unwrap_or_default()
    }

    fn shortfall(&self) -> Option<String> {
        self.is_error.then(|| "the page's tool failed".into())
    }

    fn failure(&self) -> Option<Error> {
        let hint = "see what it takes with `bsk page-tool list`";
        Some(Reason::PageToolFailed.error(self.shortfall()?).effect(EffectState::Unknown).hint(hint))
    }
}
