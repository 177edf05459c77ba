//! A page as the driver shows it: its state, and the events that a test makes it send. It has no DOM.

mod driver;
mod probe;

use std::{
    cell::{RefCell, RefMut},
    collections::{HashMap, VecDeque},
    mem,
    rc::Rc,
};

use bsk_api::{TabId, capture::Emulation, navigate::WaitUntil};
use bsk_driver::{
    Cause, Clock, Course, DocumentId, Event, FrameEvent, Held, Interception, LoadError, PageEvent, RequestEvent,
    Resource, Source, Token,
    exchange::{ExchangeEvent, Request, Response},
};
use serde_json::{Value, json};

use super::{browser::Browser, clock::Lane};

pub const TOP: &str = "top";

#[derive(Clone)]
pub struct Page {
    pub browser: Browser,
    pub tab: TabId,
    state: Rc<RefCell<State>>,
    lane: Rc<Lane>,
}

type Work = Box<dyn FnOnce(&Page)>;
type Reaction = Rc<dyn Fn(&Page)>;

#[derive(Default)]
pub struct State {
    /// How many elements match any query.
    pub matches: usize,
    pub sighting: Value,
    pub field: Value,
    /// Answers that take the place of the usual ones, by the question's name.
    pub answers: HashMap<&'static str, Value>,
    /// The verdicts on the next inputs. After them, each is a hit.
    pub verdicts: VecDeque<&'static str>,
    pub texts: Vec<String>,
    /// Runs at each click, key or text that hits.
    pub on_input: Option<Reaction>,
    /// Runs in place of a navigation that loads at once.
    pub on_navigation: Option<Reaction>,
    pub stream: VecDeque<Vec<u8>>,
    /// A box of the browser's is open.
    pub drops_input: bool,
    /// After an input, its tasks wait for a frame that does not come.
    pub defers_tasks: bool,

    pub is_attached: bool,
    pub is_marked: bool,
    pub is_armed: bool,
    pub interception: Interception,
    pub emulation: Option<Emulation>,
    /// The probe's questions by name, input, and all else that the page was told.
    pub log: Vec<String>,
    /// How many clicks, keys and texts have hit.
    pub hits: usize,

    document: u32,
    requests: u32,
    reactions: u32,
    changed_at: u64,
    verdict: Option<&'static str>,
    /// Present while a script, a dialog or a navigation holds messages back.
    held_back: Option<Vec<Work>>,
    awaiting_input: Vec<Work>,
    awaiting_change: Vec<Work>,
}

impl Page {
    pub fn new(browser: Browser, tab: TabId) -> Page {
        let motion = json!({ "isAnimated": false, "isRestyled": false, "watchedFor": 9000 });
        let sighting = json!({
            "isSame": true, "isVisible": true, "isInDrawnHolder": false, "isDisabled": false, "motion": motion,
            "point": [10, 20], "roomBelow": 800, "documentAge": 9000,
        });
        let field = json!({
            "handle": 1, "kind": "line", "name": "", "sort": "text", "connected": true, "focused": true, "value": "",
            "content": "", "undrawn": {}, "clues": "", "disabled": false, "readonly": false, "suggests": false,
            "opensList": false, "checked": false, "multiple": false, "takesFolder": false, "options": [], "hasMoreOptions": false,
        });
        let state = State { matches: 1, sighting, field, ..State::default() };
        Page { browser, tab, state: Rc::new(state.into()), lane: Rc::default() }
    }

    pub fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    pub fn count(&self, logged: &str) -> usize {
        self.state().log.iter().filter(|line| line.starts_with(logged)).count()
    }

    pub fn after(&self, ms: u64, work: impl FnOnce(&Page) + 'static) {
        let page = self.clone();
        self.browser.clock.after(ms, move || work(&page));
    }

    pub fn on_input(&self, work: impl Fn(&Page) + 'static) {
        self.state().on_input = Some(Rc::new(work));
    }

    pub fn on_navigation(&self, work: impl Fn(&Page) + 'static) {
        self.state().on_navigation = Some(Rc::new(work));
    }

    pub fn emit(&self, event: PageEvent) {
        if self.state().is_attached {
            self.browser.emit(Event::Page(self.tab, event));
        }
    }

    pub fn frame(&self, event: FrameEvent) {
        self.emit(PageEvent::Frame(TOP.into(), event));
    }

    pub fn change(&self) {
        self.state().reactions += 1;
        self.state().changed_at = self.browser.clock.now();
        let waiting = mem::take(&mut self.state().awaiting_change);
        waiting.into_iter().for_each(|work| work(self));
    }

    /// A reaction that shows.
    pub fn react(&self) {
        self.show("Done");
    }

    pub fn show(&self, text: &str) {
        self.state().texts.push(text.into());
        self.change();
    }

    pub fn block(&self) {
        self.state().held_back.get_or_insert_default();
    }

    pub fn unblock(&self) {
        let held_back = self.state().held_back.take();
        held_back.into_iter().flatten().for_each(|work| work(self));
    }

    pub fn open_dialog(&self, kind: &str) {
        self.block();
        self.emit(PageEvent::DialogOpened { kind: kind.into(), message: "Sure?".into(), default_text: String::new() });
    }

    /// Gives the request's id.
    pub fn request(&self, method: &str, url: &str, resource: Resource) -> String {
        self.state().requests += 1;
        let (id, frame) = (self.state().requests.to_string(), Some(TOP.into()));
        let sent = RequestEvent::Sent { method: method.into(), url: url.into(), resource, frame };
        self.emit(PageEvent::Request(id.clone(), sent));
        let logged = Request { method: method.into(), url: url.into(), ..Request::default() };
        self.emit(PageEvent::Exchange(id.clone(), ExchangeEvent::Sent(logged.into())));
        id
    }

    pub fn respond(&self, id: &str, status: u16, mime_type: &str) {
        self.emit(PageEvent::Request(id.into(), RequestEvent::Answered { status, mime_type: mime_type.into() }));
        let logged = Response { status, ..Response::default() };
        self.emit(PageEvent::Exchange(id.into(), ExchangeEvent::Answered(logged.into())));
    }

    pub fn end_request(&self, id: &str, cause: Option<Cause>) {
        let error = cause.map(|cause| LoadError { cause, text: format!("{cause:?}") });
        self.emit(PageEvent::Request(id.into(), RequestEvent::Ended(error)));
    }

    /// A call that is answered after `ms`, and what the page does then.
    pub fn fetch(&self, method: &str, ms: u64, then: impl FnOnce(&Page) + 'static) {
        let id = self.request(method, "https://shop.test/api", Resource::Call);
        self.after(ms, move |page| {
            page.respond(&id, 200, "application/json");
            page.end_request(&id, None);
            then(page);
        });
    }

    /// Gives the id of the navigation's request.
    pub fn set_off(&self, method: &str, url: &str) -> String {
        self.frame(FrameEvent::NavigationStarted { url: url.into(), course: Course::NewDocument });
        self.block();
        self.request(method, url, Resource::Document)
    }

    pub fn stay(&self, request: &str, cause: Cause) {
        self.end_request(request, Some(cause));
        self.frame(FrameEvent::StoppedLoading);
        self.unblock();
    }

    pub fn commit(&self, url: &str) {
        let _ = self.browser.edit(self.tab, |tab| tab.url = url.into());
        self.frame(FrameEvent::Committed { parent: None, url: url.into(), is_top: true, source: Source::Load });
        self.browser.emit(Event::TabNavigated { tab: self.tab, url: url.into() });
        self.leave_document();
    }

    pub fn load(&self) {
        [WaitUntil::DomContentLoaded, WaitUntil::Load]
            .into_iter()
            .for_each(|stage| self.frame(FrameEvent::Reached(stage)));
    }

    /// A navigation whose answer takes `ms`.
    pub fn go(&self, method: &str, url: &str, ms: u64) {
        let (request, url) = (self.set_off(method, url), url.to_string());
        self.after(ms, move |page| {
            page.respond(&request, 200, "text/html");
            page.commit(&url);
            page.end_request(&request, None);
            page.after(5, Page::load);
        });
    }

    fn leave_document(&self) {
        let mut state = self.state();
        (state.document, state.is_armed, state.reactions) = (state.document + 1, false, 0);
        let waiting = [mem::take(&mut state.awaiting_input), mem::take(&mut state.awaiting_change)];
        drop(state);
        waiting.into_iter().flatten().for_each(|work| work(self));
        self.unblock();
    }

    pub fn vanish(&self) {
        self.emit(PageEvent::Dropped);
        self.state().is_attached = false;
        self.leave_document();
    }

    fn url(&self) -> String {
        self.browser.tab(self.tab).map(|tab| tab.url).unwrap_or_default()
    }

    fn document_id(&self, frame: &str) -> DocumentId {
        DocumentId { frame: frame.into(), token: self.state().document.to_string() }
    }

    fn unless_held_back(&self, work: Work) {
        let mut state = self.state();
        match &mut state.held_back {
            Some(held_back) => held_back.push(work),
            None => {
                drop(state);
                work(self)
            }
        }
    }
}

/// A request of the top frame that is held.
pub fn held(token: &str, method: &str, url: &str) -> Held {
    let request = bsk_policy::Outgoing { method: method.into(), url: url.into(), ..Default::default() };
    Held { token: Token(token.into()), frame: TOP.into(), request, ..Held::default() }
}
