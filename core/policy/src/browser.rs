//! A snapshot of the browser, in the shape that Chrome's extension API gives it.

use bsk_api::{TabId, WindowId};
use serde::{Deserialize, Serialize};

use crate::placement::Bounds;

pub const NO_GROUP: i64 = -1;

#[derive(Debug, Clone, Default)]
pub struct Browser {
    pub windows: Vec<Window>,
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Window {
    pub id: WindowId,
    pub focused: bool,
    pub state: String,
    #[serde(flatten)]
    pub shape: Shape,
    pub tabs: Vec<Tab>,
}

/// What it takes to make a window like another.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    #[serde(rename = "type")]
    pub kind: String,
    pub left: i32,
    pub top: i32,
    pub width: u32,
    pub height: u32,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tab {
    pub id: TabId,
    pub window_id: WindowId,
    pub index: usize,
    pub url: String,
    pub pending_url: Option<String>,
    pub title: String,
    pub height: u32,
    pub active: bool,
    pub pinned: bool,
    pub incognito: bool,
    pub discarded: bool,
    pub group_id: Option<i64>,
    /// The tab's debugging target. Unlike a tab id, it never comes again in another run of the browser.
    #[serde(skip)]
    pub target_id: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Group {
    pub id: i64,
    pub title: String,
    pub color: String,
    pub collapsed: bool,
}

impl Browser {
    pub fn window(&self, id: WindowId) -> Option<&Window> {
        self.windows.iter().find(|window| window.id == id)
    }

    pub fn tabs(&self) -> impl Iterator<Item = &Tab> {
        self.windows.iter().flat_map(|window| &window.tabs)
    }

    pub fn tab(&self, id: TabId) -> Option<&Tab> {
        self.tabs().find(|tab| tab.id == id)
    }
}

impl Window {
    pub fn bounds(&self) -> Bounds {
        let Shape { left, top, width, height, .. } = self.shape;
        Bounds { left, top, width: width as i32, height: height as i32 }
    }

    pub fn is_maximised(&self) -> bool {
        self.state == "maximized"
    }

    /// It is neither minimised nor full-screen.
    pub fn has_free_size(&self) -> bool {
        self.state == "normal" || self.is_maximised()
    }
    /// Only a normal window can take a tab.
    pub fn is_normal(&self) -> bool {
        self.shape.kind == "normal" && !self.tabs.iter().any(|tab| tab.incognito)
    }
}

impl Tab {
    pub fn group(&self) -> Option<i64> {
        self.group_id.filter(|&id| id != NO_GROUP)
    }

    /// Its URL, or the one that it is loading when it has none yet.
    pub fn address(&self) -> &str {
        if self.url.is_empty() { self.pending_url.as_deref().unwrap_or("about:blank") } else { &self.url }
    }
}
