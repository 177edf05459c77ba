//! A browser's tabs, windows and storage.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    future::pending,
    rc::Rc,
};

use bsk_api::{Reason, Result, TabId, WindowId};
use bsk_driver::{Area, Event, Extension, Reply, RequestRule, Tabs, Task, Words, no_tab, refused};
use bsk_engine::Engine;
use bsk_policy::{
    browser::{self, Group, Shape, Tab, Window},
    placement::Bounds,
};
use futures_channel::oneshot;
use serde_json::{Value, json};

use super::{
    Page,
    clock::{Lane, VirtualClock},
};

/// A handle, so that a call can take it along.
#[derive(Clone)]
pub struct Browser(pub Rc<State>);

pub struct State {
    pub clock: Rc<VirtualClock>,
    pub engine: RefCell<Option<Rc<Engine>>>,
    /// Events wait here while no engine runs.
    pub backlog: RefCell<Vec<Event>>,
    pub windows: RefCell<Vec<Window>>,
    pub pages: RefCell<BTreeMap<TabId, Page>>,
    pub stored: RefCell<HashMap<(Area, String), Value>>,
    pub rules: RefCell<Vec<RequestRule>>,
    pub badge: RefCell<String>,
    pub spool: RefCell<BTreeMap<(String, u32), Vec<u8>>>,
    /// Calls with these names are refused.
    pub refusing: RefCell<Vec<&'static str>>,
    /// Calls with these names are carried out at once, and answered this late.
    pub slow: RefCell<HashMap<&'static str, u64>>,
    pub calls: RefCell<Vec<&'static str>>,
    last_id: Cell<i64>,
    lane: Lane,
}

impl std::ops::Deref for Browser {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

/// Never resolves if the sender is dropped.
pub fn promise<T: 'static>() -> (impl FnOnce(T), Task<T>) {
    let (sender, receiver) = oneshot::channel();
    let task = async { if let Ok(value) = receiver.await { value } else { pending().await } };
    (|value| drop(sender.send(value)), Box::pin(task))
}

impl Browser {
    pub fn new(clock: Rc<VirtualClock>) -> Browser {
        let (engine, backlog, windows, pages, stored, rules, badge, refusing, slow, calls, last_id, lane) =
            Default::default();
        Browser(Rc::new(State {
            clock,
            engine,
            backlog,
            windows,
            pages,
            stored,
            rules,
            badge,
            spool: RefCell::default(),
            refusing,
            slow,
            calls,
            last_id,
            lane,
        }))
    }

    pub fn emit(&self, event: Event) {
        let engine = self.engine.borrow().clone();
        if let Some(engine) = engine { engine.on_event(event) } else { self.backlog.borrow_mut().push(event) }
    }

    pub fn call<T: 'static>(&self, name: &'static str, work: impl FnOnce(&Browser) -> Result<T> + 'static) -> Reply<T> {
        let (browser, (answer, reply)) = (self.clone(), promise());
        self.calls.borrow_mut().push(name);
        self.clock.post(&self.lane, move || {
            let result =
                if browser.refusing.borrow().contains(&name) { Err(refused(name, "not now")) } else { work(&browser) };
            browser.clock.after(browser.slow.borrow().get(name).copied().unwrap_or(0), || answer(result));
        });
        reply
    }

    pub fn count(&self, name: &str) -> usize {
        self.calls.borrow().iter().filter(|own| **own == name).count()
    }

    pub fn tabs(&self) -> Vec<Tab> {
        let placed = |window: &Window| {
            let place = |(index, tab): (usize, &Tab)| Tab { index, window_id: window.id, ..tab.clone() };
            Vec::from_iter(window.tabs.iter().enumerate().map(place))
        };
        self.windows.borrow().iter().flat_map(placed).collect()
    }

    pub fn tab(&self, id: TabId) -> Result<Tab> {
        self.tabs().into_iter().find(|tab| tab.id == id).ok_or_else(|| no_tab(id))
    }

    pub fn edit(&self, id: TabId, change: impl FnOnce(&mut Tab)) -> Result<Tab> {
        self.windows.borrow_mut().iter_mut().flat_map(|window| &mut window.tabs).find(|tab| tab.id == id).map(change);
        self.tab(id)
    }

    fn find_window(&self, id: WindowId) -> Result<Window> {
        let window = self.windows.borrow().iter().find(|window| window.id == id).cloned();
        let tabs = self.tabs().into_iter().filter(|tab| tab.window_id == id).collect();
        window.map(|window| Window { tabs, ..window }).ok_or_else(|| Reason::WindowNotFound.error("it was closed"))
    }

    pub fn add_window(&self, kind: &str) -> WindowId {
        self.last_id.update(|last| last + 1);
        let shape = Shape { kind: kind.into(), left: 0, top: 0, width: 1280, height: 900 };
        self.windows.borrow_mut().push(Window {
            id: self.last_id.get(),
            focused: false,
            state: "normal".into(),
            shape,
            tabs: Vec::new(),
        });
        self.last_id.get()
    }

    pub fn add_tab(&self, window: WindowId, url: &str) -> TabId {
        self.last_id.update(|last| last + 1);
        let id = self.last_id.get();
        self.pages.borrow_mut().insert(id, Page::new(self.clone(), id));
        self.insert(
            Tab { id, url: url.into(), target_id: Some(format!("target {id}")), ..Tab::default() },
            window,
            None,
        );
        id
    }

    fn insert(&self, tab: Tab, window: WindowId, index: Option<usize>) {
        let mut windows = self.windows.borrow_mut();
        let tabs = &mut windows.iter_mut().find(|own| own.id == window).unwrap().tabs;
        tabs.insert(index.unwrap_or(usize::MAX).min(tabs.len()), tab);
    }

    fn take_out(&self, id: TabId) {
        self.windows.borrow_mut().iter_mut().for_each(|window| window.tabs.retain(|tab| tab.id != id));
    }

    fn close_if_empty(&self, id: WindowId) {
        if self.windows.borrow_mut().extract_if(.., |window| window.id == id && window.tabs.is_empty()).count() > 0 {
            self.emit(Event::WindowClosed(id));
        }
    }

    pub fn remove_tab(&self, id: TabId, with_its_window: bool) -> Result<()> {
        let window = self.tab(id)?.window_id;
        self.take_out(id);
        self.emit(Event::TabClosed { tab: id, with_its_window });
        self.pages.borrow()[&id].clone().vanish();
        self.close_if_empty(window);
        Ok(())
    }

    pub fn remove_window(&self, id: WindowId) -> Result<()> {
        self.find_window(id)?.tabs.iter().try_for_each(|tab| self.remove_tab(tab.id, true))
    }

    pub fn move_tab(&self, id: TabId, window: WindowId, index: Option<usize>) -> Result<()> {
        let tab = self.find_window(window).and(self.tab(id))?;
        self.take_out(id);
        self.insert(tab.clone(), window, index);
        self.emit(Event::TabChangedWindow);
        self.close_if_empty(tab.window_id);
        Ok(())
    }

    fn open(&self, kind: &'static str, url: &str) -> Reply<Window> {
        let url = url.to_string();
        self.call("open window", move |own| {
            own.find_window(own.tab(own.add_tab(own.add_window(kind), &url))?.window_id)
        })
    }
}

impl Tabs for Browser {
    fn snapshot(&self) -> Reply<browser::Browser> {
        self.call("snapshot", |own| {
            let ids: Vec<_> = own.windows.borrow().iter().map(|window| window.id).collect();
            Ok(browser::Browser {
                windows: ids.into_iter().flat_map(|id| own.find_window(id)).collect(),
                groups: Vec::new(),
            })
        })
    }

    fn all(&self) -> Reply<Vec<Tab>> {
        self.call("all", |own| Ok(own.tabs()))
    }

    fn get(&self, tab: TabId) -> Reply<Tab> {
        self.call("get", move |own| own.tab(tab))
    }

    fn zoom(&self, _: TabId) -> Reply<f64> {
        self.call("zoom", |_| Ok(1.0))
    }

    fn create(&self, url: &str, window: WindowId, _: Option<usize>, _: bool) -> Reply<Tab> {
        let url = url.to_string();
        self.call("create", move |own| own.find_window(window).and_then(|_| own.tab(own.add_tab(window, &url))))
    }

    fn reopen(&self, url: &str) -> Reply<TabId> {
        let url = url.to_string();
        self.call("reopen", move |own| Ok(own.add_tab(own.tabs()[0].window_id, &url)))
    }

    fn close(&self, tab: TabId) -> Reply {
        self.call("close", move |own| own.remove_tab(tab, false))
    }

    fn activate(&self, tab: TabId) -> Reply<Tab> {
        self.call("activate", move |own| own.tab(tab))
    }

    fn move_to(&self, tab: TabId, window: WindowId, index: Option<usize>) -> Reply {
        self.call("move", move |own| own.move_tab(tab, window, index))
    }

    fn pin(&self, tab: TabId) -> Reply {
        self.call("pin", move |own| own.edit(tab, |tab| tab.pinned = true).map(drop))
    }

    fn join_group(&self, _: TabId, _: i64) -> Reply<i64> {
        unimplemented!("the policy's own tests have groups")
    }

    fn make_group(&self, _: TabId, _: WindowId, _: &Group) -> Reply<i64> {
        unimplemented!("the policy's own tests have groups")
    }

    fn discard(&self, old: TabId) -> Reply<TabId> {
        self.call("discard", move |own| {
            let tab = own.tab(old)?;
            let new = own.add_tab(tab.window_id, &tab.url);
            own.take_out(old);
            own.emit(Event::TabReplaced { old, new });
            Ok(new)
        })
    }

    fn keep_loaded(&self, tab: TabId) -> Reply {
        self.call("keep loaded", move |own| own.tab(tab).map(drop))
    }

    fn load(&self, tab: TabId, url: &str) -> Reply {
        let url = url.to_string();
        self.call("load", move |own| own.tab(tab).map(|_| own.pages.borrow()[&tab].clone().commit(&url)))
    }

    fn step_history(&self, _: TabId, _: bool) -> Reply {
        unimplemented!("no fake page has a history")
    }

    fn reload(&self, tab: TabId) -> Reply {
        self.call("reload", move |own| own.tab(tab).map(drop))
    }

    fn window(&self, window: WindowId) -> Reply<Window> {
        self.call("window", move |own| own.find_window(window))
    }

    fn last_focused_window(&self) -> Reply<Window> {
        self.call("last focused", |own| own.find_window(own.tabs()[0].window_id))
    }

    fn open_window(&self, url: &str, _: bool) -> Reply<Window> {
        self.open("normal", url)
    }

    fn open_window_around(&self, tab: TabId, _: &Shape) -> Reply<Window> {
        self.call("open around", move |own| {
            let window = own.tab(tab).map(|_| own.add_window("normal"))?;
            own.move_tab(tab, window, None).and(own.find_window(window))
        })
    }

    fn open_popup(&self, url: &str, _: Bounds, _: bool) -> Reply<Window> {
        self.open("popup", url)
    }

    fn set_focused(&self, window: WindowId, _: bool) -> Reply<Window> {
        self.window(window)
    }

    fn resize(&self, window: WindowId, _: u32, _: u32) -> Reply<Window> {
        self.call("resize", move |own| own.find_window(window))
    }

    fn set_bounds(&self, _: WindowId, _: Bounds) -> Reply<Window> {
        unimplemented!("nobody sees a headless window")
    }

    fn maximise(&self, _: WindowId) -> Reply {
        unimplemented!("nobody sees a headless window")
    }

    fn screens(&self) -> Reply<Vec<Bounds>> {
        self.call("screens", |_| Ok(Vec::new()))
    }

    fn close_window(&self, window: WindowId) -> Reply {
        self.call("close window", move |own| own.remove_window(window))
    }
}

impl Extension for Browser {
    fn read(&self, area: Area, keys: &[&str]) -> Reply<String> {
        let keys: Vec<_> = keys.iter().map(|key| key.to_string()).collect();
        self.call("read", move |own| {
            let found = |key: String| Some((key.clone(), own.stored.borrow().get(&(area, key))?.clone()));
            Ok(json!(BTreeMap::from_iter(keys.into_iter().filter_map(found))).to_string())
        })
    }

    fn write(&self, area: Area, key: &str, json: &str) -> Reply {
        let (key, json) = (key.to_string(), json.to_string());
        self.call("write", move |own| {
            own.stored.borrow_mut().insert((area, key.clone()), serde_json::from_str(&json).unwrap());
            if area == Area::Disk {
                own.emit(Event::Stored { key, json: Some(json) });
            }
            Ok(())
        })
    }

    fn remove(&self, area: Area, keys: &[&str]) -> Reply {
        let keys: Vec<_> = keys.iter().map(|key| (area, key.to_string())).collect();
        self.call("remove", move |own| {
            own.stored.borrow_mut().retain(|key, _| !keys.contains(key));
            Ok(())
        })
    }

    fn set_request_rules(&self, rules: Vec<RequestRule>) -> Reply {
        self.call("rules", |own| {
            own.rules.replace(rules);
            Ok(())
        })
    }

    fn show_badge(&self, text: &str, _: bool) {
        self.badge.replace(text.into());
    }

    fn notify(&self, _: String, _: &'static str, _: Words) -> Task {
        Box::pin(async {})
    }

    fn clear_notification(&self, _: String) {}

    fn keep_awake(&self) {}

    fn build(&self) -> Reply<String> {
        self.call("build", |_| Ok("1".into()))
    }

    fn restart(&self) {
        self.calls.borrow_mut().push("restart");
    }
}

/// The fake has no files.
impl bsk_driver::PdfReader for Browser {
    fn add(&self, _: &str, _: &[u8]) -> Reply {
        Box::pin(std::future::ready(Ok(())))
    }

    fn text(&self, _: &str, _: u64, _: usize) -> Reply<bsk_driver::PdfText> {
        Box::pin(std::future::ready(Ok(Default::default())))
    }
}

impl bsk_driver::Spool for Browser {
    fn put(&self, file: &str, index: u32, bytes: &[u8]) -> Reply {
        let (key, bytes) = ((file.into(), index), bytes.into());
        self.call("spool", |own| Ok(_ = own.spool.borrow_mut().insert(key, bytes)))
    }

    fn get(&self, file: &str, index: u32) -> Reply<Vec<u8>> {
        Box::pin(std::future::ready(Ok(self.spool.borrow()[&(file.into(), index)].clone())))
    }

    fn keep_only(&self, files: Vec<String>) -> Reply {
        self.spool.borrow_mut().retain(|(file, _), _| files.contains(file));
        Box::pin(std::future::ready(Ok(())))
    }
}
