//! Tabs, loans and the Agent Window.

use crate::{Local, Render, TabId, WindowId, text};

words! {
    pub enum Scope { User = "user", Agent = "agent", All = "all" }
}

params! {
    pub struct List {
        /// Whose tabs to list [default: all]
        #[arg(long)]
        pub scope: Option<Scope>,
    }

    pub struct Create {
        /// The page to open [default: about:blank]
        #[arg(long)]
        pub url: Option<String>,
        /// Leave the current tab as it is
        #[serde(default)]
        #[arg(long)]
        pub no_active: bool,
        /// Its place in the Agent Window, from 0
        #[arg(long)]
        pub index: Option<u32>,
    }

    pub struct Select {
        /// The tab's id, from `tab list`
        pub tab: TabId,
    }

    pub struct Close {
        /// The tab's id, from `tab list`
        pub tab: TabId,
    }

    pub struct Borrow {
        /// The tab's id, from `tab list --scope user`
        pub tab: TabId,
        /// Leave it in the person's window
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[arg(long)]
        pub in_place: bool,
        /// Why you need it, for the person
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[arg(long, value_name = "TEXT")]
        pub reason: Option<String>,
        /// Deprecated; overrides nothing
        #[serde(skip)]
        #[arg(long)]
        pub no_confirm: bool,
    }

    pub struct Return {
        /// The borrowed tab's id
        pub tab: TabId,
    }

    pub struct Resize {
        /// 100 to 7680
        #[arg(long)]
        pub width: u32,
        /// 100 to 7680
        #[arg(long)]
        pub height: u32,
    }
}

impl Local for List {}
impl Local for Create {}
impl Local for Select {}
impl Local for Close {}
impl Local for Return {}
impl Local for Resize {}

impl Local for Borrow {
    fn deprecated(&self) -> Option<&'static str> {
        self.no_confirm.then_some("--no-confirm")
    }

    fn needs(&self, custom_timeout: bool) -> (u16, u16) {
        if custom_timeout { (2, 2) } else { (0, 0) }
    }
}

data! {
    pub struct Tabs {
        pub tabs: Vec<Listed>,
    }

    pub struct Listed {
        pub tab_id: TabId,
        pub title: String,
        pub url: String,
        pub window_id: WindowId,
        pub active: bool,
        pub scope: Scope,
        pub borrowed: bool,
        /// Whether commands without `--tab-id` go to it.
        pub current: bool,
        /// It is borrowed, and still in the person's window.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub in_place: bool,
        /// The person offers it, so `tab borrow` needs no prompt.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub offered: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub pointed_at: Vec<PointedAt>,
    }

    /// An element that the person has pointed at.
    pub struct PointedAt {
        /// Its ref, role and name. There are none before the tab is borrowed, or once the element is gone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub element: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
    }

    pub struct Tab {
        pub tab_id: TabId,
        pub window_id: WindowId,
        pub url: String,
        /// An observation of the tab that has become the current one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub page: Option<String>,
    }

    #[derive(PartialEq)]
    pub struct Borrowed {
        pub tab_id: TabId,
        pub original_window_id: WindowId,
        pub original_index: usize,
        pub agent_window_id: WindowId,
        /// It has stayed in the person's window.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub in_place: bool,
        /// An observation of the tab.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub page: Option<String>,
    }

    #[derive(PartialEq)]
    pub struct Returned {
        pub tab_id: TabId,
        pub returned_to_window_id: WindowId,
        pub returned_to_index: usize,
        /// Its own window was gone or could not take it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub fallback: bool,
    }

    pub struct Resized {
        pub window_id: WindowId,
        pub width: u32,
        pub height: u32,
    }
}

impl PointedAt {
    /// `is_held` says that the session has the tab.
    pub fn text(&self, is_held: bool) -> String {
        let unknown = if is_held { "something that is gone now" } else { "something in it" };
        let note = self.note.as_deref().map(|note| format!(", and says {}", text::quote(note))).unwrap_or_default();
        format!("the person points at {}{note}", self.element.as_deref().unwrap_or(unknown))
    }
}

impl Render for Tabs {
    fn text(&self, _: &str) -> String {
        let line = |tab: &Listed| {
            let marks = [
                (tab.borrowed, "borrowed"),
                (tab.current, "current"),
                (tab.in_place, "in place"),
                (tab.offered, "offered"),
            ];
            let marks: String = marks.iter().filter(|(has, _)| *has).map(|(_, mark)| format!(" [{mark}]")).collect();
            let points: String = tab.pointed_at.iter().map(|each| format!("\n  {}", each.text(!tab.offered))).collect();
            let (title, url) = (text::quote(&text::clip(&tab.title, 100)), text::clip(&tab.url, 200));
            format!("{} {}{marks} {title} {}{points}", tab.tab_id, tab.scope, text::word(&url))
        };
        if self.tabs.is_empty() { "no tabs".into() } else { self.tabs.iter().map(line).collect::<Vec<_>>().join("\n") }
    }
}

impl Render for Tab {
    fn text(&self, command: &str) -> String {
        format!("{command} ok tab={} url={}{}", self.tab_id, text::word(&self.url), text::below(&self.page))
    }
}

impl Render for Borrowed {
    fn text(&self, command: &str) -> String {
        let place = if self.in_place { "\nit stays in the person's window" } else { "" };
        format!("{command} ok tab={} (now the current tab){place}{}", self.tab_id, text::below(&self.page))
    }
}

impl Render for Returned {
    fn text(&self, command: &str) -> String {
        let Returned { tab_id, returned_to_window_id: window, returned_to_index: index, fallback } = self;
        let fallback = if *fallback { " (not the window that it came from)" } else { "" };
        format!("{command} ok tab={tab_id} window={window} index={index}{fallback}")
    }
}

impl Render for Resized {
    fn text(&self, command: &str) -> String {
        format!("{command} ok width={} height={}", self.width, self.height)
    }
}
