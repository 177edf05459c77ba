//! What a browser tells. Events of one frame may come in any order.

pub mod exchange;

use bsk_api::{TabId, WindowId, navigate::WaitUntil, network::Header, see::ConsoleEntry};
use bsk_dom::FrameId;
use bsk_policy::Outgoing;

use crate::{
    boxes::{BoxKind, BoxState, BrowserBox},
    probe::{Clipboard, FieldReport, Recorded},
};

/// It means something only to the driver that made it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Token(pub String);

#[derive(Debug)]
pub enum Event {
    Socket(SocketEvent),
    Page(TabId, PageEvent),
    /// The person has used the browser's own means to end the control of a tab.
    ControlCancelled(TabId),
    TabClosed {
        tab: TabId,
        with_its_window: bool,
    },
    TabReplaced {
        old: TabId,
        new: TabId,
    },
    TabNavigated {
        tab: TabId,
        url: String,
    },
    TabChangedWindow,
    /// A page in `source` has opened `tab`.
    TabOpened {
        source: TabId,
        tab: TabId,
        url: String,
    },
    /// A request rule has stopped the tab's top document.
    TabBlocked {
        tab: TabId,
        url: String,
    },
    /// The person has used a tab's address bar or a bookmark, or has pressed something in one that was handed over.
    TabTouched(TabId),
    /// A tab has set off for an address that brought no page. Most such are downloads.
    TabStayed {
        tab: TabId,
        url: String,
    },
    WindowClosed(WindowId),
    /// A key on disk has this JSON now, or has been removed.
    Stored {
        key: String,
        json: Option<String>,
    },
    NotificationClicked(String),
    MenuChosen(MenuItem, TabId),
}

/// Ours in a page's context menu.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MenuItem {
    LendTab,
    PointAt,
}

/// A mouse button or a key has gone down. A page cannot tell the agent's from the person's.
#[derive(Debug, Clone, PartialEq)]
pub enum Press {
    Button,
    /// With its code.
    Key(String),
}

#[derive(Debug)]
pub enum SocketEvent {
    Opened,
    Message(Vec<u8>),
    Closed,
}

#[derive(Debug)]
pub enum PageEvent {
    /// The browser has thrown the driver off the page, which is otherwise as it was. Replies wait for a new `attach`.
    Dropped,
    Crashed,
    Frame(FrameId, FrameEvent),
    Request(String, RequestEvent),
    Exchange(String, exchange::ExchangeEvent),
    Held(Box<Held>),
    /// Its `sequence` is not set. A browser repeats earlier messages to each new attachment.
    Console {
        date: u64,
        entry: ConsoleEntry,
    },
    DialogOpened {
        kind: String,
        message: String,
        default_text: String,
    },
    DialogClosed {
        accepted: bool,
    },
    Box(BrowserBox, BoxState),
    /// The page has copied this for the agent, and the person's clipboard is as it was.
    Copied(Clipboard),
    DownloadStarted {
        name: String,
        url: String,
    },
    FileChooserOpened {
        frame: FrameId,
        input: Option<Token>,
    },
    DragStarted(Token),
    /// The page has asked for a new window. With `linked`, that gets a script handle on the page.
    WindowRequested {
        url: String,
        linked: bool,
    },
    /// A press has reached its target. Unlike a reply, this arrives even if the press makes the document go at once.
    Hit,
    Pressed(Press),
    /// The page has changed by itself for the first time since the last look.
    Stirred,
    Fields(Vec<FieldReport>),
    Recorded(Box<Recorded>),
    ToolAdded(PageTool),
    ToolRemoved {
        frame: FrameId,
        name: String,
    },
    /// What a tool gave as JSON, or its words of failure.
    ToolAnswered(Token, Result<String, String>),
}

/// What a page offers by WebMCP.
#[derive(Debug, Clone, Default)]
pub struct PageTool {
    pub token: Token,
    pub frame: FrameId,
    pub name: String,
    pub description: String,
    /// As JSON.
    pub input_schema: Option<String>,
    /// It fills in a form, and answers only once that is sent.
    pub awaits_submit: bool,
}

#[derive(Debug)]
pub enum FrameEvent {
    Added {
        parent: Option<FrameId>,
    },
    /// It was there before the events began.
    Found {
        parent: Option<FrameId>,
        url: String,
        is_top: bool,
    },
    Removed,
    /// The page means to navigate. Some navigations never start, such as one to `mailto:`.
    NavigationRequested,
    NavigationStarted {
        url: String,
        course: Course,
    },
    MovedWithinDocument {
        url: String,
    },
    /// A new document has arrived. An error page goes by the URL that failed.
    Committed {
        parent: Option<FrameId>,
        url: String,
        is_top: bool,
        source: Source,
    },
    Reached(WaitUntil),
    StoppedLoading,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Course {
    WithinDocument,
    /// Back or forward, to another document.
    History,
    NewDocument,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    Load,
    Reload,
    /// It comes back whole from the back-forward cache.
    Restore,
}

#[derive(Debug)]
pub enum RequestEvent {
    /// A redirect is a response, and then the same request again.
    Sent {
        method: String,
        url: String,
        resource: Resource,
        frame: Option<FrameId>,
    },
    Answered {
        status: u16,
        mime_type: String,
    },
    Ended(Option<LoadError>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Resource {
    Document,
    /// By `fetch` or `XMLHttpRequest`.
    Call,
    /// A script or a style sheet.
    Code,
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LoadError {
    pub cause: Cause,
    /// In the browser's words.
    pub text: String,
}

impl LoadError {
    pub fn shows_warning(&self) -> bool {
        self.cause == Cause::Box(BoxKind::Warning)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cause {
    Aborted,
    /// By a request rule.
    Blocked,
    /// It is the answer to a form, and the browser no longer has it.
    NotCached,
    /// The browser shows this box about it.
    Box(BoxKind),
    Other,
}

/// A request, or a document's response, that waits to be resumed or aborted.
#[derive(Debug, Clone, Default)]
pub struct Held {
    pub token: Token,
    /// The one in [`PageEvent::Request`].
    pub id: Option<String>,
    pub frame: FrameId,
    /// The one that the request states, if any.
    pub origin: String,
    /// Such a worker serves every tab of its site.
    pub is_from_service_worker: bool,
    pub request: Outgoing,
    /// At a response: its status, or why it failed.
    pub status: Option<Result<u16, String>>,
    pub headers: Vec<Header>,
    /// For a preflight of CORS: the method and the headers that it asks leave for.
    pub asks_for: Option<(String, String)>,
    /// At a response that is a route's, and has not been given to the browser yet.
    pub routed_body: Option<String>,
}

impl Held {
    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        Header::find(&self.headers, name)
    }
}
