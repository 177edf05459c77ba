//! The browser's own boxes, and what an agent is told of each.

use bsk_api::{
    Error, Reason,
    report::{Dialog, Handled},
    text,
};
use serde::{Deserialize, Serialize};

/// A box that is the browser's own. No page has it, and no driver can answer it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BrowserBox {
    pub kind: BoxKind,
    /// What it is about, such as an address or a permission's name.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BoxKind {
    AppLink,
    Print,
    SignIn,
    Passkey,
    Permission,
    /// A page of the browser's that stands in a site's place, mostly for its certificate.
    Warning,
    OpenPicker,
    SavePicker,
    FolderPicker,
    /// The question whether a page may read the person's clipboard.
    Clipboard,
    /// Something keeps input from the tab.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BoxState {
    Prevented,
    /// The browser may yet settle the matter without showing it.
    Opened,
    /// Only the boxes of passkeys and permissions say so.
    Closed,
}

impl BoxKind {
    /// While it is open, the browser drops all input to the tab.
    pub fn blocks_input(self) -> bool {
        matches!(self, BoxKind::AppLink | BoxKind::SignIn | BoxKind::Passkey | BoxKind::Unknown)
    }
}

impl BrowserBox {
    pub fn of(kind: BoxKind) -> BrowserBox {
        BrowserBox { kind, detail: String::new() }
    }

    /// What has happened, and a next step that works.
    fn words(&self, is_open: bool) -> (String, &'static str) {
        let detail = text::clip(&self.detail, 200);
        let (what, next) = match self.kind {
            BoxKind::AppLink if is_open => (
                &*format!("the browser asks whether to open {detail} in another program"),
                "`bsk reload` closes it, or ask the person with `bsk request-help`",
            ),
            BoxKind::AppLink => (
                &*format!("the page tried to open {detail} in another program"),
                "if that is wanted, ask the person to do it with `bsk request-help`",
            ),
            BoxKind::Print => ("the page asked to print", "`bsk pdf` saves a tab as it would print"),
            BoxKind::SignIn => (
                &*format!("the browser asks for a user name and a password for {detail}"),
                "ask the person with `bsk request-help`, or go without by `bsk dialog dismiss`",
            ),
            BoxKind::Passkey => (
                "the browser asks for a passkey",
                "ask the person with `bsk request-help`, or go without by `bsk dialog dismiss`",
            ),
            BoxKind::Permission => (
                &*format!("the browser asks the person to allow this site: {detail}"),
                "ask them with `bsk request-help`, or go on without it",
            ),
            BoxKind::Warning => (
                "the browser shows a warning about this site's certificate or safety",
                "only the person may pass it: ask with `bsk request-help`, or leave by `bsk navigate back`",
            ),
            BoxKind::OpenPicker => ("it opens a file chooser", "use `bsk upload` on it"),
            BoxKind::SavePicker => ("the page asked where to save a file", "use `bsk download` on that control"),
            BoxKind::FolderPicker => {
                ("the page asked for access to a folder", "only the person can give that; ask with `bsk request-help`")
            }
            BoxKind::Clipboard => {
                ("the page asked to read the person's clipboard", "`bsk press Ctrl+V` pastes the session's own")
            }
            BoxKind::Unknown => (
                "a box of the browser's own is open",
                "`bsk reload` closes it, or ask the person with `bsk request-help`",
            ),
        };
        (what.into(), next)
    }

    pub fn as_dialog(&self, is_open: bool) -> Dialog {
        let ((message, next), handled) =
            (self.words(is_open), if is_open { Handled::Pending } else { Handled::Dismissed });
        Dialog { kind: self.kind.to_string(), message, handled, next_step: Some(next.into()) }
    }

    /// For a command that it is in the way of.
    pub fn error(&self) -> Error {
        let (what, next) = self.words(true);
        let blocks = if self.kind.blocks_input() { ", and the tab takes no input until it is closed" } else { "" };
        Reason::BrowserBox
            .error(format!("{}{blocks}", text::printable(&text::squash(&what))))
            .with("box", self.kind)
            .hint(next)
    }
}

pub fn warning_page() -> Error {
    BrowserBox::of(BoxKind::Warning).error()
}
