//! Input: the pointer, the keyboard, forms, files and dialogs.

use std::path::PathBuf;

pub use crate::local::FileInfo;
use crate::{
    Error, Files, Local, Millis, Modifiers, Point, Reason, Ref, Render, TabId, TargetArgs, Tool,
    report::{ActionFlags, Detail, Dialog},
    text,
};

/// The most that one upload or download may carry.
pub const MAX_TRANSFER_BYTES: u64 = 512 << 20;

pub const MAX_UPLOAD_FILES: usize = 10_000;
/// How many files of an upload its text names.
const MAX_NAMED_FILES: usize = 50;

pub fn too_large() -> Error {
    let message = format!("a transfer is limited to {} MiB", MAX_TRANSFER_BYTES >> 20);
    Reason::FileTooLarge.error(message).hint("ask the person to do it with `bsk request-help`")
}

words! {
    pub enum Button { Left = "left", Middle = "middle", Right = "right" }
    pub enum UploadMode { Input = "input", Drop = "drop" }
}

params! {
    pub struct Aimed {
        #[command(flatten)]
        pub on: TargetArgs,
        #[command(flatten)]
        pub flags: ActionFlags,
    }

    pub struct Click {
        #[command(flatten)]
        pub action: Aimed,
        /// The mouse button [default: left]
        #[arg(long)]
        pub button: Option<Button>,
        /// 2 for a double click, 3 for a triple click
        #[arg(long, visible_alias = "count")]
        pub click_count: Option<u8>,
        /// Keys to hold, such as ctrl,shift
        #[arg(long)]
        pub modifiers: Option<Modifiers>,
        /// CSS pixels from the top left of the target, or of the viewport
        #[arg(long, value_name = "X,Y")]
        pub at: Option<Point>,
    }

    pub struct Hover {
        #[command(flatten)]
        pub action: Aimed,
        /// CSS pixels from the top left of the target, or of the viewport
        #[arg(long, value_name = "X,Y")]
        pub at: Option<Point>,
        /// How long to rest there [default: 200ms]
        #[arg(long)]
        pub settle: Option<Millis>,
        /// Keys to hold, such as ctrl,shift
        #[arg(long)]
        pub modifiers: Option<Modifiers>,
    }

    pub struct Fill {
        #[command(flatten)]
        pub action: Aimed,
        /// The new value; an empty one clears the field
        #[arg(long, allow_hyphen_values = true, required_unless_present_any = ["value_stdin", "secret"])]
        pub value: Option<String>,
        /// Have the person give the value, which you never see; NAME says what it is, such as password
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long, value_name = "NAME", conflicts_with_all = ["value", "value_stdin", "no_clear"])]
        pub secret: Option<String>,
        /// Take the value from standard input, less one final newline
        #[serde(skip)]
        #[arg(long, conflicts_with = "value")]
        pub value_stdin: bool,
        /// Append to the present value
        #[serde(default)]
        #[arg(long)]
        pub no_clear: bool,
    }

    pub struct Type {
        #[command(flatten)]
        pub action: Aimed,
        /// The text to type
        #[arg(long, allow_hyphen_values = true)]
        pub value: String,
    }

    pub struct Select {
        #[command(flatten)]
        pub action: Aimed,
        /// An option's value or label; may be repeated
        #[arg(long, required = true, allow_hyphen_values = true)]
        pub value: Vec<String>,
    }

    pub struct Check {
        #[command(flatten)]
        pub action: Aimed,
    }

    pub struct Uncheck {
        #[command(flatten)]
        pub action: Aimed,
    }

    pub struct Focus {
        #[command(flatten)]
        pub action: Aimed,
    }

    pub struct Blur {
        #[command(flatten)]
        pub action: Aimed,
    }

    pub struct ScrollTo {
        #[command(flatten)]
        pub action: Aimed,
    }

    pub struct Press {
        /// A key or a shortcut: Enter, Tab, ArrowDown, a, Ctrl+A
        #[arg(allow_hyphen_values = true)]
        pub key: String,
        /// Keys to hold, such as ctrl,shift
        #[arg(long)]
        pub modifiers: Option<Modifiers>,
        /// Focus this ref first
        #[serde(rename = "ref")]
        #[arg(long = "ref", value_name = "REF")]
        pub reference: Option<Ref>,
        /// Focus this selector's element first
        #[arg(long)]
        pub selector: Option<String>,
        /// Take the selector's match in the same row, card or field as this text
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        pub near: Option<String>,
        /// Take this one of the selector's matches, counted from 1
        #[arg(long, value_name = "N")]
        pub nth: Option<usize>,
        /// How long to hold the key, in milliseconds
        #[arg(long)]
        pub hold_ms: Option<u32>,
        #[command(flatten)]
        pub flags: ActionFlags,
    }

    pub struct Wheel {
        #[command(flatten)]
        pub action: Aimed,
        /// CSS pixels to the right
        #[arg(long, allow_negative_numbers = true)]
        pub delta_x: Option<f64>,
        /// CSS pixels down
        #[arg(long, allow_negative_numbers = true)]
        pub delta_y: Option<f64>,
    }

    pub struct Drag {
        #[command(flatten)]
        pub action: Aimed,
        /// Where to drop it
        #[arg(long, value_name = "TGT", required_unless_present = "by")]
        pub to: Option<String>,
        /// How far to drag it, in CSS pixels to the right and down
        #[arg(long, value_name = "X,Y", allow_hyphen_values = true, conflicts_with = "to")]
        pub by: Option<Point>,
        /// Where to grab it: CSS pixels from the top left of the target, or of the viewport
        #[arg(long, value_name = "X,Y")]
        pub at: Option<Point>,
    }

    pub struct Upload {
        #[command(flatten)]
        pub action: Aimed,
        /// A file to give, or a folder for an input that takes one; may be repeated. At most 512 MiB in all
        #[serde(default, skip_serializing)]
        #[arg(long, required = true)]
        pub file: Vec<PathBuf>,
        /// Through a file input, or dropped on the target [default: input]
        #[arg(long)]
        pub mode: Option<UploadMode>,
        /// Filled in by `bsk` from the files
        #[serde(default)]
        #[arg(skip)]
        pub manifest: Vec<FileInfo>,
    }

    pub struct Download {
        #[command(flatten)]
        pub action: Aimed,
        /// Where to save it [default: the site's name for it, in the current folder]
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
        /// Replace an existing file
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub overwrite: bool,
        /// Set by `bsk`, which then gets every file that the click delivers
        #[serde(default)]
        #[arg(skip)]
        pub takes_all: bool,
    }

    pub struct AcceptDialog {
        /// The answer to a prompt
        #[arg(long, allow_hyphen_values = true)]
        pub text: Option<String>,
        #[command(flatten)]
        pub flags: ActionFlags,
    }

    pub struct DismissDialog {
        #[command(flatten)]
        pub flags: ActionFlags,
    }

    pub struct DialogStatus {}
}

impl Local for Click {}
impl Local for Hover {}
impl Local for Type {}
impl Local for Select {}
impl Local for Check {}
impl Local for Uncheck {}
impl Local for Focus {}
impl Local for Blur {}
impl Local for ScrollTo {}
impl Local for Press {}
impl Local for Wheel {}

impl Local for AcceptDialog {}
impl Local for DialogStatus {}

impl Local for DismissDialog {
    const TOOL: Option<Tool> = Some(Tool::Act);
}

impl Local for Drag {
    fn missing(&self) -> Option<&'static str> {
        (self.to.is_none() && self.by.is_none()).then_some("to")
    }
}

impl Local for Fill {
    fn missing(&self) -> Option<&'static str> {
        (self.value.is_none() && !self.value_stdin && self.secret.is_none()).then_some("value")
    }

    /// The person may have to look it up.
    fn timeout(&self) -> Option<Millis> {
        self.secret.as_ref().map(|_| Millis(120_000))
    }

    fn stdin(&mut self) -> Option<&mut String> {
        self.value_stdin.then(|| self.value.insert(String::new()))
    }
}

impl Local for Upload {
    fn files(&mut self) -> Files<'_> {
        Files::Send { paths: &self.file, manifest: &mut self.manifest }
    }

    fn needs(&self, _: bool) -> (u16, u16) {
        (0, if self.manifest.iter().any(|file| file.relative_path.is_some()) { 4 } else { 0 })
    }
}

impl Local for Download {
    fn files(&mut self) -> Files<'_> {
        self.takes_all = true;
        Files::ReceiveDownloads { out: self.out.as_deref(), overwrite: self.overwrite }
    }
}

data! {
    pub struct Done {}

    /// In CSS pixels of the viewport.
    #[derive(Default, Copy)]
    pub struct Position {
        pub x: f64,
        pub y: f64,
    }

    pub struct Filled {
        pub value_length: usize,
        /// What the field holds, when the page shortened or reformatted the value.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub actual_value: Option<String>,
    }

    pub struct Selected {
        pub multiple: bool,
        pub selected_values: Vec<String>,
        pub selected_labels: Vec<String>,
    }

    pub struct Checked {
        pub checked: bool,
    }

    pub struct Pressed {
        pub key: String,
        pub code: String,
        pub modifiers: Vec<String>,
    }

    pub struct Uploaded {
        pub file_names: Vec<String>,
    }

    pub struct Downloaded {
        #[serde(flatten)]
        pub first: SavedFile,
        /// The other files that the click delivered. They are saved beside the first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub more: Vec<SavedFile>,
    }

    pub struct SavedFile {
        #[serde(default)]
        pub path: String,
        /// The site's name for it.
        pub file_name: String,
        pub byte_size: u64,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub mime_type: String,
    }

    pub struct OpenDialog {
        pub tab_id: TabId,
        /// A page's dialog, or else the box of the browser's own that matters most.
        pub dialog: Option<Dialog>,
    }
}

fn quoted(texts: &[String]) -> String {
    texts.iter().map(|each| text::quote(each)).collect::<Vec<_>>().join(",")
}

impl Detail for Done {
    fn pairs(&self) -> String {
        String::new()
    }
}

impl Detail for Position {
    fn pairs(&self) -> String {
        format!(" x={:.0} y={:.0}", self.x, self.y)
    }

    fn news(&self) -> String {
        String::new()
    }
}

impl Detail for Filled {
    fn pairs(&self) -> String {
        format!(" length={}{}", self.value_length, self.news())
    }

    fn news(&self) -> String {
        let altered = |actual: &str| format!("\nthe page made it {}", text::quote(&text::clip(actual, 300)));
        self.actual_value.as_deref().map(altered).unwrap_or_default()
    }
}

impl Detail for Selected {
    fn pairs(&self) -> String {
        format!(" selected={}", quoted(&self.selected_labels))
    }
}

impl Detail for Checked {
    fn pairs(&self) -> String {
        format!(" checked={}", self.checked)
    }

    fn news(&self) -> String {
        String::new()
    }
}

impl Detail for Pressed {
    fn pairs(&self) -> String {
        let held: String = self.modifiers.iter().map(|name| format!("{name}+")).collect();
        format!(" key={held}{}", text::word(&self.key))
    }

    fn news(&self) -> String {
        String::new()
    }
}

impl Detail for Uploaded {
    fn pairs(&self) -> String {
        let (named, rest) = self.file_names.split_at(self.file_names.len().min(MAX_NAMED_FILES));
        let rest = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
        format!(" files={}{}", quoted(named), text::below(&rest))
    }
}

impl Detail for Downloaded {
    const LEAVES_PAGE_ALONE: bool = true;

    fn pairs(&self) -> String {
        let pairs = |file: &SavedFile| format!(" path={} bytes={}", text::word(&file.path), file.byte_size);
        self.more.iter().fold(pairs(&self.first), |all, file| all + "\nalso saved:" + &pairs(file))
    }
}

impl Render for OpenDialog {
    fn text(&self, _: &str) -> String {
        self.dialog.as_ref().map_or("no dialog is open".into(), Dialog::text)
    }
}
