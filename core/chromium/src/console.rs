//! The values, exceptions and stacks of a page's scripts, as text.

use bsk_api::{
    see::{ConsoleEntry, ConsoleKind, Thrown},
    text,
};
use serde::Deserialize;
use serde_json::value::RawValue;

const MAX_TEXT_CHARS: usize = 8000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RemoteObject {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(deserialize_with = "bsk_api::see::present")]
    pub value: Option<Box<RawValue>>,
    pub unserializable_value: Option<String>,
    pub description: Option<String>,
    pub object_id: Option<String>,
    subtype: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Option<String>,
}

/// Where a message comes from. Lines and columns count from zero.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    url: Option<String>,
    line_number: Option<i64>,
    column_number: Option<i64>,
    function_name: String,
    stack_trace: Option<Stack>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stack {
    call_frames: Vec<Place>,
}

#[derive(Deserialize)]
pub struct Exception {
    text: String,
    exception: Option<RemoteObject>,
    #[serde(flatten)]
    pub place: Place,
}

impl RemoteObject {
    /// As a console would show it.
    pub fn text(&self) -> String {
        if let (Some(preview), None | Some("array")) = (&self.preview, self.subtype.as_deref()) {
            let is_array = self.subtype.is_some();
            let show = |Property { name, value }: &Property| {
                let value = value.as_deref().unwrap_or("…");
                if is_array { value.into() } else { format!("{name}: {value}") }
            };
            let parts = preview.properties.iter().map(show).chain(preview.overflow.then(|| "…".into()));
            let inside = parts.collect::<Vec<_>>().join(", ");
            return if is_array { format!("[{inside}]") } else { format!("{{{inside}}}") };
        }
        let value =
            self.value.as_ref().map(|json| serde_json::from_str(json.get()).unwrap_or_else(|_| json.get().into()));
        value.or_else(|| self.description.clone()).unwrap_or_else(|| self.kind.clone())
    }
}

impl Exception {
    /// Without its stack.
    pub fn text(&self) -> String {
        let whole = self.exception.as_ref().map_or_else(|| self.text.clone(), RemoteObject::text);
        text::clip(whole.split("\n    at ").next().unwrap_or_default(), MAX_TEXT_CHARS).into()
    }

    pub fn thrown(&self) -> Thrown {
        let [line, column] = self.place.counted_from_one();
        Thrown { text: self.text(), line, column }
    }
}

impl Place {
    fn counted_from_one(&self) -> [Option<i64>; 2] {
        [self.line_number, self.column_number].map(|number| number.map(|number| number + 1))
    }

    fn url(&self) -> Option<String> {
        self.url.as_deref().filter(|url| !url.is_empty()).map(|url| text::clip(url, 300).into())
    }

    /// As a frame of a stack: its function, its script and its line.
    pub fn call(&self) -> (String, String, i64) {
        (text::clip(&self.function_name, 100).into(), self.url().unwrap_or_default(), self.line_number.unwrap_or(0) + 1)
    }

    pub fn entry(&self, kind: ConsoleKind, level: String, whole: &str) -> ConsoleEntry {
        let frames = self.stack_trace.as_ref().map_or(&[][..], |stack| &stack.call_frames);
        let describe = |frame: &Place| {
            let (name, url, line) = frame.call();
            format!("{name} {url}:{line}").trim().to_string()
        };
        let (place, text) = (frames.first().unwrap_or(self), String::from(text::clip(whole, MAX_TEXT_CHARS)));
        let ([line, column], stack_trace) = (place.counted_from_one(), frames.iter().take(20).map(describe).collect());
        let (url, truncated) = (place.url(), text != whole);
        ConsoleEntry { sequence: 0, kind, level, truncated, text, url, line, column, stack_trace }
    }
}
