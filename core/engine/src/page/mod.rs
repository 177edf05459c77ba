//! What is known of each controlled tab, as small trackers that its events keep up.
//!
//! The driver's pages are private to this module. The rest of the engine reaches one only through a [`Tab`].

mod attach;
mod boxes;
pub mod drawing;
mod events;
pub mod exchanges;
pub mod focus;
pub mod frames;
pub mod interception;
pub mod log;
pub mod look;
mod news;
mod opened;
mod person;
mod presses;
pub mod requests;
pub mod routes;
pub mod survey;
mod tab;
mod tools;
pub mod traffic;
pub mod vault;
pub mod video;

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashMap,
    ops::Range,
    rc::Rc,
};

use bsk_api::{
    SessionId, TabId,
    capture::Emulation,
    report::{Answer, Dialog},
    see::ConsoleEntry,
};
use bsk_driver::{Area, BoxState, BrowserBox, FrameId, Handover, Input, Reply, Token, Watched, probe::Recorded};
use bsk_policy::{Sender, browser::Window};
use futures_util::lock::Mutex;
use serde::{Deserialize, Serialize};

pub use self::{
    news::News,
    tab::{Tab, unless_dialog},
};
use crate::runtime::{Runtime, timings};

/// The most happenings that one command reports.
const MAX_HAPPENINGS: usize = 50;

const ENDLESS_DIALOGS: u32 = 3;

pub struct Pages {
    runtime: Rc<Runtime>,
    driver: Rc<dyn bsk_driver::Pages>,
    all: RefCell<HashMap<TabId, Rc<Page>>>,
    /// The notes of tabs that have gone back to the person with a script or a secret in them. They may be lent again.
    returned: RefCell<HashMap<TabId, Notes>>,
    pub vault: Watched<vault::Vault>,
    pub routes: Watched<HashMap<SessionId, routes::Routes>>,
    pub videos: Watched<HashMap<SessionId, video::Video>>,
    /// Held while a take begins, ends or is moved to the spool.
    filming: Mutex<()>,
    /// Brings the browser's barriers up to date.
    pub enforcer: OnceCell<Box<dyn Fn() -> Reply>>,
}

#[derive(Default)]
pub struct Page {
    pub id: TabId,
    pub frames: Watched<frames::Frames>,
    pub requests: Watched<requests::Requests>,
    pub exchanges: RefCell<exchanges::Exchanges>,
    pub tools: Watched<tools::Tools>,
    /// A route has given its words to the document that is on its way.
    pub is_next_scripted: Cell<bool>,
    pub traffic: Watched<traffic::Traffic>,
    /// Each of its changes is sure to be held and judged.
    pub is_intercepted: Watched<bool>,
    pub console: RefCell<log::Log<ConsoleEntry>>,
    pub notes: Watched<Notes>,
    pub boxes: Watched<boxes::Boxes>,
    pub acting: Watched<Acting>,
    pub openings: Watched<opened::Openings>,
    pub memory: RefCell<look::Memory>,
    /// Present while the person is being recorded.
    pub recorded: Watched<Option<Vec<Seen>>>,
    attachment: Watched<attach::Attachment>,
    interceptor: Watched<interception::Interceptor>,
    /// Console messages from before this date are not for the agent.
    fresh_from: Cell<u64>,
    undo: RefCell<Undo>,
    presses: RefCell<presses::Presses>,
    /// Until then, a pause lets the running command find out what has come of its latest input.
    verifying_until: Watched<u64>,
    /// Why it was left to the person, until it is attached again.
    handover: Cell<Option<Handover>>,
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
    /// The same two for a secret of the person's that has been filled in.
    pub sealed: bool,
    pub ever_sealed: bool,
}

impl Notes {
    fn forget_documents(&mut self) {
        (self.ever_scripted, self.ever_sealed) = (false, false);
    }

    /// What stays true of a tab that is no longer controlled.
    fn lasting(self) -> Option<Notes> {
        (self.ever_scripted || self.ever_sealed).then_some(Notes { dialog: None, emulation: None, ..self })
    }

    fn mark_scripted(&mut self) {
        (self.scripted, self.ever_scripted) = (true, true);
    }
}

/// What the agent is doing in the page, and what has come of it.
#[derive(Default)]
pub struct Acting {
    /// How many commands are sending input or scripts now.
    pub commands: u32,
    pub ended_at: u64,
    /// The running command's `--dialog`.
    pub dialog_answer: Option<Answer>,
    /// The window that the person had used last when the latest action began.
    pub focus_before: Option<Window>,
    /// For a loan in place, the tab that was in front in its window then.
    pub tab_in_front: Option<TabId>,
    /// The top frame's commits when the agent last acted or waited. `wait-for-navigation` counts from there.
    pub commits_known: u64,
    /// The requests of a `check` or `uncheck` that ended before they were answered.
    pub unconfirmed_toggle: Option<Range<u64>>,
    /// Until a read has waited for the page's answer to it.
    pub typing: Option<look::Typing>,
    /// How many presses have reached their targets.
    pub hits: u64,
    /// Since the running action began.
    pub happenings: Vec<Happening>,
    /// The addresses whose responses the latest action has taken. The browser still announces them as downloads.
    pub taken: Vec<String>,
    /// Those that the agent must hear of whenever they happen, until it has.
    pub untold: Vec<Happening>,
    /// How many dialogs have come in a row, and when the latest closed.
    dialog_run: (u32, u64),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Happening {
    Dialog(Dialog),
    Box(BrowserBox, BoxState),
    /// So many characters have gone to the session's clipboard.
    Copied(usize),
    Download(String),
    /// A new tab's address has brought no page.
    NoPage(String),
    NewTab {
        tab: TabId,
        url: String,
    },
    FileChooser {
        frame: FrameId,
        input: Option<Token>,
    },
    DragStarted(Token),
    /// A reload was about to send a form again.
    ResendStopped,
}

/// What a recording is made from.
pub enum Seen {
    Input(Box<Recorded>),
    /// The person used the address bar or the browser's buttons.
    Went(String),
    Arrived(String),
    Answered(Answer),
}

type CleanUp = Box<dyn FnOnce(&dyn bsk_driver::Page) -> Reply>;

/// What takes back the things that a command has under way, however it ends.
#[derive(Default)]
struct Undo {
    /// Lets go of held keys and buttons.
    releases: Vec<Input>,
    /// The last goes first.
    clean_ups: Vec<CleanUp>,
}

impl Undo {
    fn into_messages(self) -> impl Iterator<Item = CleanUp> {
        let Undo { releases, mut clean_ups } = self;
        if !releases.is_empty() {
            clean_ups.push(Box::new(|page| page.input(releases)));
        }
        clean_ups.into_iter().rev()
    }
}

impl Page {
    pub fn url(&self) -> String {
        self.frames.read().url.clone()
    }

    pub fn happened(&self, happening: Happening) {
        use Happening::*;
        let Acting { happenings, untold, .. } = &mut *self.acting.write();
        let is_news = matches!(happening, Download(_) | NoPage(_))
            || (matches!(happening, Box(..) | Copied(_)) && !untold.contains(&happening));
        untold.extend((is_news && untold.len() < MAX_HAPPENINGS).then(|| happening.clone()));
        happenings.extend((happenings.len() < MAX_HAPPENINGS).then_some(happening));
    }

    /// Whether a box of the browser's has been opened or prevented since the running action began.
    pub fn has_met_box(&self) -> bool {
        self.acting.read().happenings.iter().any(|each| matches!(each, Happening::Box(..)))
    }

    /// Whether the page opens one dialog after another, so that answering them leads nowhere.
    pub fn has_endless_dialogs(&self, now: u64) -> bool {
        let (count, closed_at) = self.acting.read().dialog_run;
        count >= ENDLESS_DIALOGS && (self.notes.read().dialog.is_some() || now < closed_at + timings::DIALOG_LOOP)
    }

    /// Whether what the page does now may be the agent's doing.
    pub fn may_be_driven(&self, now: u64) -> bool {
        self.notes.read().scripted || self.has_been_acted_in(now)
    }

    pub fn has_been_acted_in(&self, now: u64) -> bool {
        let acting = self.acting.read();
        acting.commands > 0 || now < acting.ended_at + timings::ACTIVATION
    }

    pub fn sender(&self) -> Sender {
        Sender { is_intercepted: self.is_intercepted.get(), is_steered: self.notes.read().scripted }
    }
}

impl Pages {
    pub fn new(runtime: Rc<Runtime>, driver: Rc<dyn bsk_driver::Pages>) -> Pages {
        Pages {
            runtime,
            driver,
            all: RefCell::default(),
            returned: RefCell::default(),
            vault: Watched::default(),
            routes: Watched::default(),
            videos: Watched::default(),
            filming: Mutex::default(),
            enforcer: OnceCell::new(),
        }
    }

    pub fn get(&self, id: TabId) -> Rc<Page> {
        let notes = || Watched::new(self.returned.borrow_mut().remove(&id).unwrap_or_default());
        self.all
            .borrow_mut()
            .entry(id)
            .or_insert_with(|| Rc::new(Page { id, notes: notes(), ..Page::default() }))
            .clone()
    }

    pub fn restore_notes(&self, notes: HashMap<TabId, Notes>) {
        self.returned.replace(notes);
    }

    pub fn on_tab_closed(&self, tab: TabId) {
        self.returned.borrow_mut().remove(&tab);
        self.find(tab).inspect(|page| page.notes.write().forget_documents());
    }

    pub fn find(&self, id: TabId) -> Option<Rc<Page>> {
        self.all.borrow().get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Rc<Page>> {
        self.all.borrow().values().cloned().collect()
    }

    /// A tab's page, then those whose scripts can reach it.
    pub fn with_linked(&self, tab: TabId) -> Vec<Rc<Page>> {
        let linked = self.runtime.policy().holder(tab).map(|session| session.linked_tabs(tab)).unwrap_or_default();
        [tab].into_iter().chain(linked).map(|tab| self.get(tab)).collect()
    }

    /// None for a frame of no site, which is its maker's.
    pub fn origin_of(&self, page: &Page, frame: &str) -> Option<String> {
        Some(self.ungranted(page).origin(frame)).filter(|origin| bsk_policy::sites::host_of(origin).is_some())
    }

    fn is_linked_to_script(&self, tab: TabId) -> bool {
        self.with_linked(tab).iter().skip(1).any(|page| page.notes.read().scripted)
    }

    fn save_notes(&self) {
        let mut notes = self.returned.borrow().clone();
        notes.extend(self.all().iter().map(|page| (page.id, page.notes.get())));
        drop(self.runtime.store(Area::Memory, "notes", &notes));
    }

    /// For answering a page's events and for letting it go, which no command's grant covers.
    fn ungranted(&self, page: &Page) -> Box<dyn bsk_driver::Page> {
        self.driver.open(page.id, Rc::new(|| Ok(())))
    }
}
