//! What can be done in a tab's page.

use std::rc::Rc;

use bsk_api::{
    Modifiers, Result, TabId,
    act::{Button, Position},
    capture::{Emulation, Format},
    network::Header,
    see::Thrown,
};
use bsk_dom::{DocumentId, FrameId};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    clock::{Reply, Task},
    event::{Held, LoadError, PageTool, Token},
    keyboard::Stroke,
    probe,
};

/// Asked before every message to a page. An error stops the message.
pub type Permit = Rc<dyn Fn() -> Result<()>>;

/// Taking control of a tab and letting it go. Nothing here reads a page or acts in one.
pub trait Pages {
    fn open(&self, tab: TabId, permit: Permit) -> Box<dyn Page>;
    /// Starts the tab's events, and shows the person that it is controlled.
    fn attach(&self, tab: TabId, emulation: Option<Emulation>, interception: Interception) -> Reply;
    /// Emulation, interception and the handling of dialogs end with it.
    fn detach(&self, tab: TabId) -> Task;
    /// Takes all that is ours out of a detached tab.
    fn release(&self, tab: TabId) -> Task;
    /// Reloads a crashed or discarded tab without any question to the person.
    fn revive(&self, tab: TabId, interception: Interception) -> Reply;
    fn intercept(&self, tab: TabId, wanted: Interception);
    /// Ends when no request can slip past the interception of changes any more. Says whether that has come about.
    fn await_interception(&self, tab: TabId) -> Task<bool>;
    /// Fails the requests that an earlier worker has left held. Its interception ends with that.
    fn drop_leftovers(&self, tab: TabId) -> Task;
    /// Gives the person back what was taken out of a detached page so that it could be controlled.
    fn hand_over(&self, tab: TabId, why: Handover) -> Task;
    /// Lets the person choose an element in any tab, which the probe then knows by `id`. Says whether they did.
    fn pick(&self, tab: TabId, id: u64) -> Task<bool>;
    /// Takes the chooser and its ring out of the page.
    fn end_pick(&self, tab: TabId) -> Task;
    /// Where a request rule has stopped a tab, puts the cause in place of the browser's error page.
    fn explain_block(&self, tab: TabId, host: &str, why: Block) -> Task;
    /// Sends the request that was stopped, even a form's, without a question of the browser's.
    fn load_blocked(&self, tab: TabId) -> Task;
    fn clear_highlights(&self, tab: TabId) -> Task;
    /// What each frame of a detached page has. None while one cannot say.
    fn look_for(&self, tab: TabId, selectors: Vec<String>, texts: Vec<String>) -> Task<Option<Vec<Presence>>>;
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Handover {
    Help,
    /// With this and the next, the person's input comes as [`crate::Event::TabTouched`].
    Idle,
    /// The page says so.
    Paused,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Block {
    Rule,
    Denied,
    Scope,
    Asking,
    Unapproved,
}

/// No reply has a deadline. A document that has gone gives `PageChanged`, and a tab `TabNotFound`.
pub trait Page {
    /// A round trip. Every event that the top frame sent before it has arrived when it ends.
    fn ping(&self) -> Reply;
    /// Empty while it is not known.
    fn origin(&self, frame: &str) -> String;
    /// The documents that have the probe.
    fn documents(&self) -> Vec<DocumentId>;
    /// The frame's present document, with the probe in it. An `owner`'s earlier probe is kept, with its refs.
    fn document(&self, frame: &str, owner: &str) -> Reply<DocumentId>;
    /// Gives the reply as JSON.
    fn ask(&self, document: &DocumentId, call: probe::Call) -> Reply<String>;
    /// Tells the probe which of its elements hold these frames.
    fn introduce_frames(&self, document: &DocumentId, children: Vec<FrameId>) -> Reply;
    /// Tells the probe of the elements that listen for presses, if it cannot have seen them all begin to.
    fn seek_listeners(&self, document: &DocumentId) -> Reply;
    /// The text that the library of an editor or a terminal holds. `is_whole` includes what a terminal has scrolled away.
    fn model_text(&self, document: &DocumentId, field: probe::Handle, is_whole: bool) -> Reply<Option<String>>;
    /// A handle on a node that an event named.
    fn hold(&self, document: &DocumentId, node: &Token) -> Reply<probe::Handle>;
    /// From now on, what the person does in the document comes as events.
    fn record(&self, document: &DocumentId) -> Reply;

    /// Learns how the page is magnified, if these events depend on that.
    fn measure_for(&self, events: &[Input]) -> Reply;
    /// Sends the events together and at once, by the latest measure. A dialog that one of them opens holds the reply back.
    fn input(&self, events: Vec<Input>) -> Reply;
    /// While this is on, a native drag is announced by an event, and goes on only by [`Input::Drag`].
    fn take_over_drags(&self, is_on: bool) -> Reply;
    fn answer_dialog(&self, accept: bool, text: &str) -> Reply;
    /// Ends the requests for a passkey that this document has made.
    fn dismiss_passkeys(&self, document: &DocumentId) -> Reply;
    /// The frame's present document as its own scripts see it.
    fn script_context(&self, frame: &str) -> Reply<DocumentId>;
    /// A script that runs out of time gives `Timeout`.
    fn evaluate(&self, context: &DocumentId, script: Script) -> Reply<Evaluation>;
    fn emulate(&self, emulation: &Emulation) -> Reply;

    /// Gives the error, if there is one by the time that the browser answers.
    fn navigate(&self, url: &str) -> Reply<Option<LoadError>>;
    /// Takes the `#` and all after it off the page's address, in place.
    fn drop_fragment(&self) -> Reply;
    fn reload(&self, ignores_cache: bool) -> Reply;
    fn stop_loading(&self) -> Reply;
    /// The history entry this many steps away, and its URL.
    fn history_entry(&self, step: i64) -> Reply<Option<(Token, String)>>;
    fn go_to_entry(&self, entry: &Token) -> Reply;

    /// A picture of the viewport, or of this box of the page.
    fn screenshot(&self, clip: Option<[f64; 4]>, format: Format) -> Reply<Vec<u8>>;
    /// A rough JPEG of the viewport, in Base64.
    fn rough_picture(&self) -> Reply<String>;
    /// Has a tab that is out of sight draw its frames, until it is detached.
    fn keep_drawing(&self) -> Reply;
    fn is_kept_drawing(&self) -> bool;
    /// Gives a stream of a fragmented MP4, which grows until [`Page::stop_video`] and is lost with the attachment.
    fn start_video(&self) -> Reply<Token>;
    fn stop_video(&self) -> Reply;
    /// Gives a stream.
    fn print(&self) -> Reply<Token>;
    /// The next piece of a stream, and whether it is the last.
    fn read(&self, stream: &Token, size: usize) -> Reply<(Vec<u8>, bool)>;
    fn close(&self, stream: &Token) -> Reply;

    /// What the browser still has of a request that was logged. Nothing is sent for it.
    fn request_body(&self, request: &Token) -> Reply<Option<Vec<u8>>>;
    fn response_body(&self, request: &Token) -> Reply<Option<Vec<u8>>>;

    /// `input` is a JSON object. Gives what [`crate::PageEvent::ToolAnswered`] will name.
    fn call_tool(&self, tool: &PageTool, input: &str) -> Reply<Token>;
    fn cancel_tool(&self, call: &Token) -> Reply;

    fn resume(&self, held: &Token) -> Reply;
    /// Answers a held or parked request in the server's place.
    fn answer(&self, held: &Token, status: u16, headers: &[Header], body: &str) -> Reply;
    /// A held request goes out when the driver lets go of the tab. A parked one fails then.
    fn park(&self, held: &Held) -> Reply;
    /// Says whether it went out. The page may have given it up.
    fn release(&self, parked: &Held) -> Task<bool>;
    /// Without an error page, the frame stays as it is.
    fn abort(&self, held: &Token, shows_error_page: bool) -> Reply;
    /// Gives a held response's body as a stream.
    fn take_body(&self, held: &Token) -> Reply<Token>;
    /// For this long, what a script would open in a new tab loads in this one. Zero ends that.
    fn keep_in_tab(&self, context: &DocumentId, ms: u64) -> Reply;
}

/// What is held back. Each comes as [`crate::PageEvent::Held`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Interception {
    /// This and the next are those of documents.
    pub requests: bool,
    pub responses: bool,
    /// Every request of a kind that can change a server, in frames and workers too.
    pub changes: bool,
    /// With that, images, scripts and the like.
    pub everything: bool,
    pub skips_service_workers: bool,
    pub bars_shared_workers: bool,
}

/// In the order asked. A selector that is not CSS gives none.
#[derive(Debug, Deserialize)]
pub struct Presence {
    pub selectors: Vec<Option<bool>>,
    pub texts: Vec<bool>,
}

/// Places and distances are in CSS pixels of the top frame's viewport.
#[derive(Debug, Clone)]
pub enum Input {
    Mouse(Mouse, Position, Modifiers),
    Drag(DragStep, Position, Token),
    KeyDown(Stroke),
    KeyUp(Stroke),
    Text(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mouse {
    Move,
    /// A move with the left button down.
    Pull,
    /// With the count of clicks that it belongs to.
    Press(Button, u8),
    /// With a count of zero, it makes no click.
    Release(Button, u8),
    Wheel(f64, f64),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DragStep {
    Enter,
    Over,
    Drop,
    Cancel,
}

#[derive(Debug, Clone)]
pub struct Script {
    pub source: String,
    pub awaits_promise: bool,
    /// Otherwise an object is only described.
    pub by_value: bool,
    pub timeout_ms: u64,
}

/// A script's value as JSON, unless it is `undefined`.
pub type Evaluation = Result<Option<Box<RawValue>>, Thrown>;
