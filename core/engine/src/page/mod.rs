//! What is known of one controlled tab, kept up by its DevTools events.

mod attach;
mod focus;
pub mod frames;
pub mod logs;
mod opened;
pub mod resend;
mod track;

use std::{cell::RefCell, rc::Rc};

use bsk_api::{
    TabId,
    capture::Emulation,
    report::{Answer, Dialog},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::attach::FOREIGN_FRAME;
use crate::{Engine, observe::Memory, record::Seen};

/// The most happenings that one command reports.
const MAX_HAPPENINGS: usize = 50;

#[derive(Default)]
pub struct Page {
    pub attachment: Attachment,
    /// The top document's URL. Every grant is checked against it.
    pub url: String,
    pub crashed: bool,
    pub frames: frames::Frames,
    pub logs: logs::Logs,
    pub notes: Notes,
    pub memory: Memory,
    /// How many commands are sending input or scripts now.
    pub acting: u32,
    /// When the last of them ended.
    pub acted_at: u64,
    /// The window that the person had used last when the latest action began.
    pub focus_before: Option<bsk_policy::browser::Window>,
    /// The running command's `--dialog`.
    pub dialog_answer: Option<Answer>,
    /// The requests of a `check` or `uncheck` that ended before they were answered.
    pub unconfirmed_toggle: Option<std::ops::Range<u64>>,
    /// How many presses have reached their targets.
    pub hits: u64,
    /// What happened since the running action began.
    pub happenings: Vec<Happening>,
    /// New windows that the page has asked for and that have not been seen yet.
    pub openings: Vec<opened::Opening>,
    /// How many tabs it opened that are still being judged.
    pub adopting: u32,
    /// The top frame's commits when the agent last acted or waited. `wait-for-navigation` counts from there.
    pub commits_known: u64,
    /// Messages that undo what a command has under way, such as a held key. Sent when it ends, however it ends.
    pub undo: Vec<(Option<String>, &'static str, Value)>,
    /// Present from a reload until its request has been judged.
    pub reload_guard: Option<resend::Guard>,
    /// The loader of the top frame's latest reload.
    pub reload_loader: String,
    /// The top document came by going back or forward.
    pub is_from_history: bool,
    /// Present while `download` holds responses back.
    pub paused: Option<Vec<crate::act::Paused>>,
    /// Present while the person is being recorded.
    pub recorded: Option<Vec<Seen>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Attachment {
    #[default]
    Detached,
    Attaching,
    Attached,
}

/// What the browser would not tell a new worker again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub dialog: Option<Dialog>,
    /// What an open prompt offers as its answer.
    pub dialog_default: String,
    pub emulation: Option<Emulation>,
    /// The agent has run a script in the present document.
    pub scripted: bool,
    /// Or in an earlier one, which the back-forward cache may bring back.
    pub ever_scripted: bool,
}

#[derive(Debug, Clone)]
pub enum Happening {
    Dialog(Dialog),
    Download(String),
    NewTab {
        tab: TabId,
        url: String,
    },
    FileChooser {
        frame: String,
        node: Option<i64>,
    },
    DragStarted(Value),
    /// A reload was about to send a form again.
    ResendStopped,
}

impl Page {
    fn record(&mut self, seen: impl FnOnce() -> Seen) {
        if let Some(recorded) = &mut self.recorded {
            recorded.push(seen());
        }
    }

    pub fn happened(&mut self, happening: Happening) {
        if self.happenings.len() < MAX_HAPPENINGS {
            self.happenings.push(happening);
        }
    }
}

impl Engine {
    pub(crate) fn page(&self, tab: TabId) -> Rc<RefCell<Page>> {
        self.pages.borrow_mut().entry(tab).or_default().clone()
    }
}
