//! The table of browser commands. Flags, help, schemas, the reference and dispatch are all made from it.

use std::collections::HashMap;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    Error, Local, Millis, Render, SessionId, SessionRole, Shows, TabId, Tool,
    network::Fetch,
    report::{ActionFlags, Answer},
};

/// Hands the table to a macro, a row as `"path" Params => Result, Class, Route, timeout, summary, [examples];`.
#[macro_export]
macro_rules! commands {
    ($with:ident) => { $with! {
        "open" session::Open => session::Opened, Manage, Browser, 30_000,
            "Start a session, navigate and observe", ["open https://example.com --sites example.com --patience 3s"];
        "session start" session::Start => session::Started, Manage, Browser, 30_000,
            "Open an Agent Window and print the session's id", ["session start --no-focus --name research"];
        "session list" session::List => session::Sessions, Manage, EveryBrowser, 30_000,
            "List all browsers' sessions", ["session list"];
        "session stop" session::Stop => session::Stopped, Manage, EveryBrowser, 30_000,
            "Return borrowed tabs and close the session's own", ["session stop abcd", "session stop --all"];
        "session allow" session::Allow => session::Sites, View, Session, 60_000,
            "Ask the person for one more site", ["session allow pay.example --write --reason 'To pay for the order'"];
        "tab list" tab::List => tab::Tabs, Read, Session, 30_000,
            "List the session's tabs and the person's", ["tab list --scope user"];
        "tab create" tab::Create => tab::Tab, View, Session, 30_000,
            "Open a tab", ["tab create --url https://example.com"];
        "tab select" tab::Select => tab::Tab, View, Session, 30_000,
            "Make a tab the session's current one", ["tab select 12"];
        "tab close" tab::Close => tab::Tab, View, Session, 30_000,
            "Close a tab of the session's", ["tab close 12"];
        "tab borrow" tab::Borrow => tab::Borrowed, View, Session, 60_000,
            "Ask for one of the person's tabs",
            ["tab borrow 12", "tab borrow 12 --in-place --reason 'To finish your form'"];
        "tab return" tab::Return => tab::Returned, View, Session, 30_000,
            "Put a borrowed tab back", ["tab return 12"];
        "window resize" tab::Resize => tab::Resized, View, Session, 30_000,
            "Resize the Agent Window", ["window resize --width 1280 --height 900"];
        "request-help" help::RequestHelp => help::Helped, View, Tab, 300_000,
            "Ask the person to do a step, such as a login or a captcha",
            ["request-help --prompt 'Please sign in' --target e4 --wait 50s", "request-help --wait 50s"];

        "observe" see::Observe => see::Observation, Read, Tab, 30_000,
            "Show the page's text and controls, with refs", ["observe", "observe --find invoice", "observe --changes"];
        "snapshot" see::Snapshot => see::Observation, Read, Tab, 30_000,
            "Like observe, without hints at hover menus", ["snapshot --interactive"];
        "read" see::Read => see::Observation, Read, Tab, 30_000,
            "Show the main content as Markdown, an editor's whole text, or a PDF's", ["read", "read article", "read https://example.com/report.pdf"];
        "extract" extract::Extract => extract::Extracted, Read, Tab, 30_000,
            "Give a table, grid or list as rows; `all` scrolls and pages through it",
            ["extract table --format csv", "extract --all --format csv --out rows.csv", "extract e7 --next text=Older --max-rows 200"];
        "get-html" see::GetHtml => see::Html, Read, Tab, 30_000,
            "Give the page's or an element's HTML", ["get-html --ref e3"];
        "console" see::Console => see::ConsolePage, Read, Tab, 30_000,
            "List console messages and page errors", ["console --since 12"];
        "evaluate" see::Evaluate => see::Evaluated, Input, Tab, 30_000,
            "Run JavaScript in the page", ["evaluate document.title"];
        "screenshot" capture::Screenshot => capture::Picture, Read, Tab, 30_000,
            "Save a picture of the viewport, an element or the whole page", ["screenshot --full-page --out page.png"];
        "pdf" capture::Pdf => capture::Printed, Read, Tab, 120_000,
            "Save the page as a PDF", ["pdf --out page.pdf"];

        "navigate" navigate::Navigate => navigate::Navigation, View, Tab, 30_000,
            "Go to a URL", ["navigate example.com", "navigate back"];
        "navigate-back" navigate::Back => navigate::Navigation, View, Tab, 30_000,
            "Go back", ["navigate-back"];
        "navigate-forward" navigate::Forward => navigate::Navigation, View, Tab, 30_000,
            "Go forward", ["navigate-forward"];
        "reload" navigate::Reload => navigate::Navigation, View, Tab, 30_000,
            "Reload, also a crashed or stuck page; resending a form needs --dialog accept", ["reload --hard"];
        "wait-for-navigation" navigate::WaitForNavigation => navigate::Navigation, Read, Tab, 30_000,
            "Wait for a navigation", ["wait-for-navigation --wait-until networkidle"];
        "wait" navigate::Wait => navigate::Waited, Read, Tab, 30_000,
            "Wait for an element, a text or a URL", ["wait --text Saved", "wait .spinner --state hidden"];

        "click" act::Click => report::Acted<act::Position>, Input, Tab, 30_000,
            "Click an element", ["click e3", "click text=Delete --near Ada --expect Deleted", "click canvas --at 40,25"];
        "hover" act::Hover => report::Acted<act::Position>, View, Tab, 30_000,
            "Rest the pointer on an element", ["hover e3"];
        "fill" act::Fill => report::Acted<act::Filled>, Input, Tab, 30_000,
            "Set a field's value and read it back", ["fill e2 --value ada@example.com", "fill e3 --secret password"];
        "type" act::Type => report::Acted<act::Filled>, Input, Tab, 30_000,
            "Type key by key, following the focus", ["type e2 --value 123456"];
        "select" act::Select => report::Acted<act::Selected>, Input, Tab, 30_000,
            "Choose options of a select or any combobox, by label or value", ["select e5 --value Norway"];
        "check" act::Check => report::Acted<act::Checked>, Input, Tab, 30_000,
            "Turn a checkbox, radio button or switch on", ["check e6"];
        "uncheck" act::Uncheck => report::Acted<act::Checked>, Input, Tab, 30_000,
            "Turn a checkbox or switch off", ["uncheck e6"];
        "focus" act::Focus => report::Acted<act::Done>, Input, Tab, 30_000,
            "Give an element the focus", ["focus e2"];
        "blur" act::Blur => report::Acted<act::Done>, Input, Tab, 30_000,
            "Take the focus from an element", ["blur e2"];
        "press" act::Press => report::Acted<act::Pressed>, Input, Tab, 30_000,
            "Press a key or a shortcut", ["press Enter", "press Ctrl+A --ref e2"];
        "scroll-to" act::ScrollTo => report::Acted<act::Done>, View, Tab, 30_000,
            "Scroll an element into view", ["scroll-to e40"];
        "wheel" act::Wheel => report::Acted<act::Position>, View, Tab, 30_000,
            "Scroll the page or an element", ["wheel --delta-y 600"];
        "drag" act::Drag => report::Acted<act::Position>, Input, Tab, 30_000,
            "Drag an element onto another, or by a distance", ["drag e3 --to e9", "drag canvas --at 20,20 --by 100,0"];
        "upload" act::Upload => report::Acted<act::Uploaded>, Input, Tab, 120_000,
            "Give files to a file input, an upload button or a drop zone", ["upload e7 --file report.pdf"];
        "download" act::Download => report::Acted<act::Downloaded>, Input, Tab, 120_000,
            "Save the file that a click delivers, an embedded one, a URL's, or the open document",
            ["download e8 --out report.csv", "download https://example.com/report.pdf", "download"];
        "dialog accept" act::AcceptDialog => report::Acted<act::Done>, Input, Dialog, 30_000,
            "Accept the open dialog", ["dialog accept --text Ada"];
        "dialog dismiss" act::DismissDialog => report::Acted<act::Done>, View, Dialog, 30_000,
            "Dismiss the open dialog", ["dialog dismiss"];
        "dialog status" act::DialogStatus => act::OpenDialog, Read, Dialog, 30_000,
            "Show the open dialog, or box of the browser's", ["dialog status"];
        "emulate" capture::Emulate => capture::Emulated, View, Tab, 30_000,
            "Pose as another device, network or locale",
            ["emulate --device iphone-14", "emulate --network slow-3g --color-scheme dark", "emulate --off"];

        "network" network::Network => network::Requests, Read, Tab, 30_000,
            "List requests, or give one whole",
            ["network --status 4xx,5xx --bodies", "network --id 12", "network --har page.har"];
        "fetch" network::Fetch => network::Fetched, Input, Tab, 30_000,
            "Call the site's API with the person's login",
            ["fetch /api/orders", "fetch /api/orders/7 --method PATCH --body-file change.json"];
        "route add" route::Add => route::Routes, Input, Session, 30_000,
            "Answer, block or delay matching requests",
            ["route add /api/orders --status 503", "route add '*.png' --block", "route add /search --delay 3s"];
        "route list" route::List => route::Routes, Read, Session, 30_000,
            "List the session's routes", ["route list"];
        "route clear" route::Clear => route::Routes, View, Session, 30_000,
            "End one route, or all", ["route clear", "route clear 2"];
        "vitals" vitals::Vitals => vitals::Measured, Read, Tab, 30_000,
            "Give load timings, LCP, CLS, INP and long tasks", ["vitals"];
        "video start" video::Start => video::Started, Read, Tab, 30_000,
            "Start a video of the session's tab", ["video start"];
        "video stop" video::Stop => video::Saved, Read, Session, 120_000,
            "Save the video as an MP4", ["video stop --out run.mp4"];
        "page-tool list" page_tool::List => page_tool::Tools, Read, Tab, 30_000,
            "List the page's own tools (WebMCP)", ["page-tool list"];
        "page-tool call" page_tool::Call => report::Acted<page_tool::Called>, Input, Tab, 30_000,
            "Call a tool of the page's", ["page-tool call list_todos '{}'"];

        "record start" record::Start => record::Recorded, Manage, Browser, 3_600_000,
            "Record a task that the person does", ["record start --url example.com --output trace.json"];
        "record stop" record::Stop => record::Recorded, Manage, Browser, 30_000,
            "Finish the recording", ["record stop"];
        "replay" record::Replay => record::Replayed, Input, AnySession, 600_000,
            "Run a recorded trace", ["replay trace.json --set username=ada"];
        "activity" activity::Activity => activity::Entries, Read, EveryBrowser, 30_000,
            "List what agents have done", ["activity --since 10m"];

    }};
}

macro_rules! specify {
    ($($path:literal $module:ident::$params:ident => $output:ty, $class:ident, $route:ident, $timeout:literal,
        $summary:literal, $examples:expr;)*) => {$(
        impl Command for crate::$module::$params {
            type Output = $output;
            const SPEC: Spec = Spec {
                path: $path,
                class: Class::$class,
                route: Route::$route,
                timeout: Millis($timeout),
                summary: $summary,
                examples: &$examples,
                session_role: Self::SESSION_ROLE,
                tool: tool(Self::TOOL, Class::$class, Route::$route),
                deprecated_variable: Self::DEPRECATED_VARIABLE,
            };
        }
    )*};
}

mod rows {
    use super::*;
    use crate::{
        act, activity, capture, extract, help, navigate, network, page_tool, record, report, route, see, session, tab,
        video, vitals,
    };

    commands!(specify);

    const fn tool(own: Option<Tool>, class: Class, route: Route) -> Tool {
        match (own, class, route) {
            (Some(own), ..) => own,
            (_, Class::Manage, _) => Tool::Session,
            (_, Class::Input, _) => Tool::Act,
            (_, _, Route::Session) => Tool::Tabs,
            (_, Class::Read, _) => Tool::Observe,
            (_, Class::View, _) => Tool::Navigate,
        }
    }
}

pub trait Command: Serialize + DeserializeOwned + Local {
    type Output: Serialize + DeserializeOwned + Render;
    const SPEC: Spec;
}

#[derive(Debug, Clone, Copy)]
pub struct Spec {
    pub path: &'static str,
    pub class: Class,
    pub route: Route,
    pub timeout: Millis,
    pub summary: &'static str,
    pub examples: &'static [&'static str],
    pub session_role: Option<SessionRole>,
    pub tool: Tool,
    pub deprecated_variable: Option<&'static str>,
}

impl Spec {
    /// Whether it works in a session or on one, which the caller may have a default for.
    pub fn needs_session(&self) -> bool {
        !matches!(self.route, Route::Browser | Route::EveryBrowser) || self.session_role == Some(SessionRole::Stops)
    }
}

/// What a command can do to a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// Starts, lists or stops sessions.
    Manage,
    /// Only looks.
    Read,
    /// Changes what is shown: navigates, scrolls, arranges tabs.
    View,
    /// Sends input, files or scripts.
    Input,
}

/// What a command is addressed to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Browser,
    /// All browsers, unless its parameters name an address. The results are joined.
    EveryBrowser,
    Session,
    /// The session that is named, or else a browser, in which the command makes its own.
    AnySession,
    Tab,
    /// A tab, without waiting for the session's running command, which the dialog may be holding up.
    Dialog,
}

/// The payload of a call.
#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tab_id: Option<TabId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Millis>,
    /// Asks for the wait log, which then comes as a progress frame before the reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verbose: bool,
    /// What a later step of the same batch will show of the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub followed_by: Option<Shows>,
    /// Its batch has more steps, which will run before the agent reads this one's reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_followed: bool,
    pub params: Box<RawValue>,
}

/// The parameters that an extension of an earlier minor protocol would ignore: each with that minor, and with its command
/// if other commands had it before.
const LATER_PARAMETERS: &[(&str, u16, Option<&str>)] = &[
    ("sites", 4, None),
    ("write", 4, None),
    ("secret", 4, None),
    ("in_place", 4, None),
    ("reason", 4, Some("tab borrow")),
    ("all", 4, Some("extract")),
    ("wait", 4, Some("request-help")),
    ("cancel", 4, Some("request-help")),
    ("next", 4, None),
    ("max_rows", 4, None),
    ("near", 4, None),
    ("nth", 4, None),
    ("expect", 4, None),
    ("by", 4, None),
    ("at", 4, Some("hover")),
    ("at", 4, Some("drag")),
    ("url", 4, Some("network")),
    ("method", 4, Some("network")),
    ("status", 4, Some("network")),
    ("type", 4, Some("network")),
    ("bodies", 4, Some("network")),
    ("id", 4, Some("network")),
    ("export", 4, Some("network")),
    ("offline", 4, None),
    ("network", 4, None),
    ("color_scheme", 4, None),
    ("timezone", 4, None),
    ("locale", 4, None),
];

impl Request {
    /// The minor protocol version that the extension needs for these parameters.
    pub fn needs(&self) -> u16 {
        let given: HashMap<&str, &RawValue> = serde_json::from_str(self.params.get()).unwrap_or_default();
        let is_used = |(name, _, only): &&(&str, u16, Option<&str>)| {
            given.get(name).is_some_and(|value| value.get() != "null") && only.is_none_or(|only| only == self.method)
        };
        LATER_PARAMETERS.iter().filter(is_used).map(|(_, minor, _)| *minor).max().unwrap_or(0)
    }

    /// Accepting a dialog is input, whichever command carries the flag. A `fetch` that only reads is none.
    pub fn class(&self, spec: Spec) -> Class {
        if spec.path == Fetch::SPEC.path
            && serde_json::from_str(self.params.get()).is_ok_and(|own| Fetch::is_read(&own))
        {
            return Class::View;
        }
        let accepts = || {
            serde_json::from_str::<ActionFlags>(self.params.get())
                .is_ok_and(|flags| flags.dialog == Some(Answer::Accept))
        };
        if spec.class != Class::Input && accepts() { Class::Input } else { spec.class }
    }
}

/// The payload of a reply.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Ok(Box<RawValue>),
    Error(Error),
}
