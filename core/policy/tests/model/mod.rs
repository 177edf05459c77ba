//! Windows, tabs, pins and groups that behave as Chrome's do.

use bsk_api::{TabId, WindowId};
use bsk_policy::{
    Step,
    browser::{Browser, Group, Shape, Tab, Window},
};

#[derive(Default)]
pub struct Chrome {
    pub browser: Browser,
    last_id: i64,
    run: u32,
}

impl Chrome {
    fn id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn new_window(&mut self) -> WindowId {
        let id = self.id();
        self.browser.windows.push(Window {
            id,
            shape: Shape { kind: "normal".into(), ..Shape::default() },
            ..Window::default()
        });
        id
    }

    pub fn new_tab(&mut self, window: WindowId, url: &str) -> TabId {
        let id = self.id();
        self.insert(
            Tab { id, url: url.into(), target_id: Some(format!("{}-{id}", self.run)), ..Tab::default() },
            window,
            usize::MAX,
        );
        id
    }

    pub fn new_group(&mut self, title: &str) -> i64 {
        let id = self.id();
        self.browser.groups.push(Group { id, title: title.into(), ..Group::default() });
        id
    }

    fn take(&mut self, id: TabId) -> Option<Tab> {
        let tab = self.browser.tab(id)?.clone();
        self.browser.windows.iter_mut().for_each(|window| window.tabs.retain(|other| other.id != id));
        Some(tab)
    }

    /// Pins stay in front, and a tab joins or leaves a group by where it is put.
    fn insert(&mut self, mut tab: Tab, window: WindowId, index: usize) {
        let tabs = &mut self.browser.windows.iter_mut().find(|each| each.id == window).unwrap().tabs;
        let pins = tabs.iter().filter(|other| other.pinned).count();
        let index = if tab.pinned { index.min(pins) } else { index.clamp(pins, tabs.len()) };
        let [left, right] = [index.wrapping_sub(1), index].map(|at| tabs.get(at).and_then(Tab::group));
        if left.is_some() && left == right {
            tab.group_id = left;
        } else if ![left, right].contains(&tab.group()) && tabs.iter().any(|other| other.group() == tab.group()) {
            tab.group_id = None;
        }
        tabs.insert(index, tab);
        self.tidy();
    }

    fn tidy(&mut self) {
        let Browser { windows, groups } = &mut self.browser;
        windows.retain(|window| !window.tabs.is_empty());
        groups.retain(|group| windows.iter().flat_map(|window| &window.tabs).any(|tab| tab.group() == Some(group.id)));
        for window in windows {
            window.tabs.iter_mut().enumerate().for_each(|(index, tab)| (tab.index, tab.window_id) = (index, window.id));
        }
    }

    pub fn close(&mut self, tab: TabId) -> Option<i64> {
        self.take(tab)?;
        self.tidy();
        Some(0)
    }

    /// Another window takes neither the pin nor the group.
    pub fn move_tab(&mut self, id: TabId, window: WindowId, index: Option<usize>) -> Option<i64> {
        self.browser.window(window)?;
        let mut tab = self.take(id)?;
        if tab.window_id != window {
            (tab.pinned, tab.group_id) = (false, None);
        }
        self.insert(tab, window, index.unwrap_or(usize::MAX));
        Some(0)
    }

    pub fn pin(&mut self, id: TabId) -> Option<i64> {
        let tab = self.take(id)?;
        self.insert(Tab { pinned: true, group_id: None, ..tab.clone() }, tab.window_id, usize::MAX);
        Some(0)
    }

    pub fn group(&mut self, id: TabId, group: i64) -> Option<i64> {
        let tab = self.take(id)?;
        let last_mate = self.browser.window(tab.window_id)?.tabs.iter().rposition(|other| other.group() == Some(group));
        self.insert(
            Tab { group_id: Some(group), ..tab.clone() },
            tab.window_id,
            last_mate.map_or(tab.index, |at| at + 1),
        );
        Some(group)
    }

    /// The same pages come back, and the old ids go to other tabs.
    pub fn restart(&mut self) {
        self.run += 1;
        let mut ids: Vec<_> = self.browser.tabs().map(|tab| tab.id).collect();
        for tab in self.browser.windows.iter_mut().flat_map(|window| &mut window.tabs) {
            tab.id = ids.pop().unwrap();
            tab.target_id = Some(format!("{}-{}", self.run, tab.id));
        }
    }

    pub fn carry_out(&mut self, step: &Step) -> Option<i64> {
        match step {
            Step::Take { tab, window } => self.move_tab(*tab, *window, None),
            Step::Move { tab, window, index } => self.move_tab(*tab, *window, *index),
            Step::OpenWindow { tab, .. } => {
                let window = self.new_window();
                self.move_tab(*tab, window, None).map(|_| window)
            }
            Step::Reopen { url, .. } => {
                let window = self.new_window();
                Some(self.new_tab(window, url))
            }
            Step::Pin { tab } => self.pin(*tab),
            Step::Group { tab, group, exists, .. } => {
                let group = if *exists { group.id } else { self.new_group(&group.title) };
                self.group(*tab, group)
            }
            Step::Close { tab } => self.close(*tab),
            Step::AddBlank { window, .. } => Some(self.new_tab(*window, "about:blank")),
        }
    }

    /// Each window's pages in order, with their pins and their groups' titles. Blank pages are left out.
    pub fn layout(&self) -> Vec<Vec<String>> {
        let describe = |tab: &Tab| {
            let group = self.browser.groups.iter().find(|group| Some(group.id) == tab.group());
            format!("{} {} {:?}", tab.url, tab.pinned, group.map(|group| &group.title))
        };
        let pages = |window: &Window| window.tabs.iter().filter(|tab| tab.url != "about:blank").map(describe).collect();
        let mut windows: Vec<Vec<_>> = self.browser.windows.iter().map(pages).collect();
        windows.retain(|pages| !pages.is_empty());
        windows.sort();
        windows
    }
}
