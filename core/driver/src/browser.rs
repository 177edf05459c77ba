//! The browser around the pages: tabs and windows, the extension's own means, and the socket to the daemon.

use bsk_api::{TabId, WindowId};
use bsk_policy::{
    barrier::Barrier,
    browser::{Browser, Group, Shape, Tab, Window},
    placement::Bounds,
};

use crate::clock::{Reply, Task};

#[derive(Debug, Clone, Default)]
pub struct About {
    /// The origin of the extension's own pages.
    pub origin: String,
    pub extension_version: String,
    pub user_agent: String,
}

impl About {
    /// The browser's name and version.
    pub fn browser(&self) -> (&'static str, &str) {
        let version = |token| self.user_agent.split_once(token).and_then(|(_, rest)| rest.split(' ').next());
        let known = [("Edge", "Edg/"), ("Opera", "OPR/"), ("Chrome", "Chrome/")];
        known.into_iter().find_map(|(name, token)| Some((name, version(token)?))).unwrap_or(("Chromium", ""))
    }

    pub fn is_headless(&self) -> bool {
        self.user_agent.contains("Headless")
    }

    pub fn is_mac(&self) -> bool {
        self.user_agent.contains("Macintosh")
    }
}

/// Every call has a deadline. A tab or a window that has gone gives `TabNotFound` or `WindowNotFound`.
pub trait Tabs {
    fn snapshot(&self) -> Reply<Browser>;
    fn all(&self) -> Reply<Vec<Tab>>;
    fn get(&self, tab: TabId) -> Reply<Tab>;
    fn zoom(&self, tab: TabId) -> Reply<f64>;
    /// Without an index, at the window's end.
    fn create(&self, url: &str, window: WindowId, index: Option<usize>, active: bool) -> Reply<Tab>;
    /// Brings back the latest closed tab with this URL, with its history if the browser still has that.
    fn reopen(&self, url: &str) -> Reply<TabId>;
    fn close(&self, tab: TabId) -> Reply;
    fn activate(&self, tab: TabId) -> Reply<Tab>;
    fn move_to(&self, tab: TabId, window: WindowId, index: Option<usize>) -> Reply;
    fn pin(&self, tab: TabId) -> Reply;
    fn join_group(&self, tab: TabId, group: i64) -> Reply<i64>;
    fn make_group(&self, tab: TabId, window: WindowId, like: &Group) -> Reply<i64>;
    /// Throws the page away. The tab gets a new id by that.
    fn discard(&self, tab: TabId) -> Reply<TabId>;
    /// Keeps the browser from discarding the tab to save memory.
    fn keep_loaded(&self, tab: TabId) -> Reply;
    /// This and the next two work on any tab, as the browser's own buttons do.
    fn load(&self, tab: TabId, url: &str) -> Reply;
    fn step_history(&self, tab: TabId, is_back: bool) -> Reply;
    fn reload(&self, tab: TabId) -> Reply;

    fn window(&self, window: WindowId) -> Reply<Window>;
    fn last_focused_window(&self) -> Reply<Window>;
    fn open_window(&self, url: &str, focused: bool) -> Reply<Window>;
    fn open_window_around(&self, tab: TabId, like: &Shape) -> Reply<Window>;
    /// If it cannot be at that place, only its size is kept.
    fn open_popup(&self, url: &str, bounds: Bounds, focused: bool) -> Reply<Window>;
    fn set_focused(&self, window: WindowId, focused: bool) -> Reply<Window>;
    fn resize(&self, window: WindowId, width: u32, height: u32) -> Reply<Window>;
    fn set_bounds(&self, window: WindowId, bounds: Bounds) -> Reply<Window>;
    fn maximise(&self, window: WindowId) -> Reply;
    fn close_window(&self, window: WindowId) -> Reply;
    /// The part of each screen that windows can use.
    fn screens(&self) -> Reply<Vec<Bounds>>;
}

/// Both are closed to pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Area {
    Disk,
    /// It outlasts the worker, but neither the browser nor a reload of the extension.
    Memory,
}

/// A request that any rule matches is stopped, before it could be held.
#[derive(Debug, Clone, PartialEq)]
pub struct RequestRule {
    pub barrier: Barrier,
    pub senders: Senders,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Senders {
    Tabs(Vec<TabId>),
    /// Every tab but the known ones, unless a page of one of these sites started the request.
    NewTabs {
        known: Vec<TabId>,
        except_from: Vec<String>,
    },
}

pub enum Words {
    Text(String),
    /// A key of the extension's messages.
    Key(&'static str),
}

pub trait Extension {
    /// Gives a JSON object with those of the keys that are stored.
    fn read(&self, area: Area, keys: &[&str]) -> Reply<String>;
    fn write(&self, area: Area, key: &str, json: &str) -> Reply;
    fn remove(&self, area: Area, keys: &[&str]) -> Reply;
    /// Replaces all rules, also those of an earlier worker.
    fn set_request_rules(&self, rules: Vec<RequestRule>) -> Reply;
    /// While the badge shows something, a worker that was stopped is soon started again.
    fn show_badge(&self, text: &str, is_urgent: bool);
    /// `heading` is a key of the extension's messages.
    fn notify(&self, id: String, heading: &'static str, message: Words) -> Task;
    fn clear_notification(&self, id: String);
    fn keep_awake(&self);
    /// The version in the manifest that is running.
    fn build(&self) -> Reply<String>;
    fn restart(&self);
}

/// Its events come as [`crate::Event::Socket`].
pub trait Socket {
    /// The body of any answer, or nothing when there was no answer. A relative URL is a file of the extension.
    fn fetch(&self, method: &str, url: &str) -> Task<Option<String>>;
    /// Opens the one WebSocket, in place of an earlier one.
    fn open(&self, url: &str);
    fn send(&self, bytes: &[u8]);
    /// No event follows.
    fn close(&self);
}
