//! A page as the driver shows it: events, and the probe's answers about one element. It has no DOM.

use std::{
    cell::{RefCell, RefMut},
    collections::{HashMap, VecDeque},
    mem,
    rc::Rc,
};

use bsk_api::{Result, TabId, capture::Emulation, navigate::WaitUntil};
use bsk_driver::{
    Cause, Clock, Course, DocumentId, Evaluation, Event, FrameEvent, FrameId, Held, Input, Interception, LoadError,
    Mouse, PageEvent, Pages, Permit, Presence, Reply, RequestEvent, Resource, Script, Source, Task, Token,
    page_changed,
    probe::{Call, Handle},
};
use serde_json::{Value, json};

use super::{
    browser::{Browser, promise},
    clock::Lane,
};

pub const TOP: &str = "top";
const FRAME_MS: u64 = 16;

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
            "opensList": false, "checked": false, "multiple": false, "options": [], "hasMoreOptions": false,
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
        let sent =
            RequestEvent::Sent { method: method.into(), url: url.into(), resource, type_name: "any".into(), frame };
        self.emit(PageEvent::Request(id.clone(), sent));
        id
    }

    pub fn respond(&self, id: &str, status: u16, mime_type: &str) {
        self.emit(PageEvent::Request(id.into(), RequestEvent::Answered { status, mime_type: mime_type.into() }));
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

    fn landing(&self) -> Value {
        let state = self.state();
        json!({ "verdict": state.verdict.unwrap_or("none"), "dropped": false, "lost": false, "field": state.field })
    }

    fn inspect(&self, wish: &Value) -> Value {
        let mut state = self.state();
        let mut sighting = state.sighting.clone();
        if wish["scroll"] == true && !sighting["pointAfterScrolling"].is_null() {
            sighting["point"] = sighting["pointAfterScrolling"].take();
        }
        if wish["follow"] == false {
            sighting["followed"].take();
        }
        if !sighting["point"].is_null() && wish["purpose"] != "drop" {
            (state.is_armed, state.verdict, state.reactions) = (true, None, 0);
        }
        sighting
    }

    fn end_watch(&self) {
        self.state().is_armed = false;
        let waiting = mem::take(&mut self.state().awaiting_input);
        waiting.into_iter().for_each(|work| work(self));
    }

    /// One block for each text, and a button.
    fn facts(&self) -> Value {
        let strings = [vec!["body".into(), "button".into(), "p".into()], self.state().texts.clone()].concat();
        let paragraphs = (3..strings.len() as i64).flat_map(|text| [0, 2, 2, -1, 2 * text - 4, text, 1, -1]);
        let nodes = Vec::from_iter([-1, 0, 2, -1, 0, 1, 2, 0].into_iter().chain(paragraphs));
        json!({ "nodes": nodes, "strings": strings, "extras": [{ "a": { "aria-label": "Go" }, "ref": 9 }], "picked": [1, 1] })
    }

    fn answer(&self, Call { name, arguments }: Call, reply: impl FnOnce(&Page, Value) + 'static) {
        let given: Value = serde_json::from_str(&format!("[{arguments}]")).unwrap();
        let is_part = name == "Walk" && !given[0]["within"]["root"].is_null();
        let set = self.state().answers.get(if is_part { "Walk within" } else { name }).cloned();
        let answer = match name {
            "WatchFrame" => {
                let before = self.state().reactions;
                return self.after(FRAME_MS, move |page| {
                    let mut report = set.unwrap_or(json!({ "isRestyled": false, "scrolls": 0 }));
                    report["reactions"] = json!([before, page.state().reactions]);
                    page.unless_held_back(Box::new(|page| reply(page, report)));
                });
            }
            _ if set.is_some() => set.unwrap(),
            "Find" => {
                let (matches, ahead) = (self.state().matches, &given[1]);
                let sighting = (matches == 1 && !ahead.is_null()).then(|| self.inspect(&ahead["wish"]));
                let field = (sighting.is_some() && ahead["kinds"] != json!([])).then(|| self.state().field.clone());
                let is_plain =
                    field.as_ref().is_some_and(|field| field["kind"] == "line" && field["readonly"] == false);
                let is_ready = sighting.as_ref().is_some_and(|seen| seen["isDisabled"] == false);
                let focused = self.state().answers.get("Focus").cloned().unwrap_or("has".into());
                json!({
                    "total": matches, "visible": matches, "handles": vec![1; matches], "sighting": sighting, "field": field,
                    "focused": (is_plain && is_ready && !ahead["focus"].is_null()).then_some(focused),
                })
            }
            "Inspect" => self.inspect(&given[1]),
            "ArmAny" => self.inspect(&json!({}))["nothing"].take(),
            "Landed" | "Finished" => {
                let work = move |page: &Page| {
                    page.state().is_armed &= name == "Landed";
                    reply(page, page.landing())
                };
                let is_over = self.state.borrow().verdict.is_some() || !self.state.borrow().is_armed;
                return if is_over { work(self) } else { self.state().awaiting_input.push(Box::new(work)) };
            }
            "Disarm" | "StandDown" => {
                self.end_watch();
                if name == "Disarm" { self.landing() } else { Value::Null }
            }
            "Changed" if given[1] == true && self.state.borrow().reactions > 0 => json!(true),
            "Changed" => {
                let reply = Rc::new(RefCell::new(Some(reply)));
                let end = move |page: &Page, happened: bool| {
                    reply.take().into_iter().for_each(|reply| reply(page, json!(happened)))
                };
                let late = end.clone();
                self.state().awaiting_change.push(Box::new(move |page| end(page, true)));
                return self.after(given[0].as_u64().unwrap(), move |page| late(page, false));
            }
            "ReadField" | "ReadBack" => self.state().field.clone(),
            "Focus" => json!("has"),
            "Walk" => self.facts(),
            "StillFor" => json!(self.browser.clock.now() - self.state().changed_at),
            "TouchedSince" => json!(false),
            "GiveFiles" | "Blur" => json!(true),
            "Reveal" => json!([0, 0, 10, 10]),
            "CaughtDownload" => return,
            _ => Value::Null,
        };
        reply(self, answer);
    }

    fn take_input(&self, input: &Input) {
        let line = match input {
            Input::Mouse(action, ..) => format!("{action:?}"),
            Input::KeyDown(stroke) => format!("down {}", stroke.key),
            Input::KeyUp(stroke) => format!("up {}", stroke.key),
            other => format!("{other:?}"),
        };
        let mut state = self.state();
        state.log.push(line);
        if !matches!(input, Input::Mouse(Mouse::Press(..), ..) | Input::KeyDown(_) | Input::Text(_)) {
            return;
        }
        let verdict = state.verdicts.pop_front().unwrap_or("hit");
        let (on_input, waiting) =
            (state.on_input.clone().filter(|_| verdict == "hit"), mem::take(&mut state.awaiting_input));
        (state.verdict, state.hits) = (Some(verdict), state.hits + usize::from(verdict == "hit"));
        if let Input::Text(text) = input {
            state.field["value"] = json!(text);
        }
        drop(state);
        if verdict == "hit" && matches!(input, Input::Mouse(..)) {
            self.emit(PageEvent::Hit);
        }
        on_input.inspect(|work| work(self));
        waiting.into_iter().for_each(|work| work(self));
    }
}

impl Browser {
    fn page_call(&self, name: &'static str, tab: TabId, work: impl FnOnce(&Page) + 'static) -> Reply {
        self.call(name, move |own| own.tab(tab).map(|_| work(&own.page(tab))))
    }

    fn page_task(&self, name: &'static str, tab: TabId, work: impl FnOnce(&Page) + 'static) -> Task {
        let reply = self.page_call(name, tab, work);
        Box::pin(async { drop(reply.await) })
    }

    pub fn page(&self, tab: TabId) -> Page {
        self.pages.borrow()[&tab].clone()
    }
}

impl Pages for Browser {
    fn open(&self, tab: TabId, permit: Permit) -> Box<dyn bsk_driver::Page> {
        Box::new(Opened { page: self.page(tab), permit })
    }

    fn attach(&self, tab: TabId, emulation: Option<Emulation>, interception: Interception) -> Reply {
        self.page_call("attach", tab, move |page| {
            let mut state = page.state();
            (state.is_attached, state.is_marked, state.emulation, state.interception) =
                (true, true, emulation, interception);
            drop(state);
            page.frame(FrameEvent::Found { parent: None, url: page.url(), is_top: true });
            page.load();
        })
    }

    fn detach(&self, tab: TabId) -> Task {
        self.page_task("detach", tab, |page| page.state().is_attached = false)
    }

    fn release(&self, tab: TabId) -> Task {
        self.page_task("release", tab, |page| {
            page.state().is_marked = false;
            page.end_watch();
        })
    }

    fn revive(&self, tab: TabId, _: Interception) -> Reply {
        self.page_call("revive", tab, |page| page.commit(&page.url()))
    }

    fn intercept(&self, tab: TabId, wanted: Interception) {
        self.page(tab).state().interception = wanted;
    }

    fn hand_over(&self, tab: TabId) -> Task {
        self.page_task("hand over", tab, |_| {})
    }

    fn clear_highlights(&self, tab: TabId) -> Task {
        self.page_task("clear highlights", tab, |_| {})
    }

    fn look_for(&self, tab: TabId, _: Vec<String>, texts: Vec<String>) -> Task<Option<Vec<Presence>>> {
        let texts = texts.iter().map(|text| self.page(tab).state().texts.contains(text)).collect();
        Box::pin(async { Some(vec![Presence { selectors: Vec::new(), texts }]) })
    }
}

struct Opened {
    page: Page,
    permit: Permit,
}

type Answer<T> = Box<dyn FnOnce(Result<T>)>;

impl Opened {
    /// A message that the browser takes by itself, even while the page is held up.
    fn post<T: 'static>(&self, line: String, work: impl FnOnce(&Page, Answer<T>) + 'static) -> Reply<T> {
        let (page, (answer, reply)) = (self.page.clone(), promise());
        match (self.permit)() {
            Err(error) => answer(Err(error)),
            Ok(()) => self.page.browser.clock.post(&self.page.lane, move || {
                page.state().log.push(line);
                let is_attached = page.state().is_attached;
                if is_attached { work(&page, Box::new(answer)) } else { answer(Err(page_changed())) }
            }),
        }
        reply
    }

    fn tell<T: 'static>(&self, line: String, work: impl FnOnce(&Page) -> T + 'static) -> Reply<T> {
        self.post(line, |page, answer| answer(Ok(work(page))))
    }

    /// A message that needs the page's scripts to rest.
    fn run<T: 'static>(&self, line: &str, work: impl FnOnce(&Page, Answer<T>) + 'static) -> Reply<T> {
        self.post(line.into(), |page, answer| page.unless_held_back(Box::new(|page| work(page, answer))))
    }

    fn set_off(&self, line: String, url: String) -> Reply {
        self.tell(line, move |page| {
            let own = page.state().on_navigation.clone();
            own.map_or_else(|| page.go("GET", &url, 5), |work| work(page))
        })
    }
}

impl bsk_driver::Page for Opened {
    fn ping(&self) -> Reply {
        self.run("ping", |_, answer| answer(Ok(())))
    }

    fn origin(&self, _: &str) -> String {
        String::new()
    }

    fn documents(&self) -> Vec<DocumentId> {
        vec![self.page.document_id(TOP)]
    }

    fn document(&self, frame: &str, _: &str) -> Reply<DocumentId> {
        Box::pin(std::future::ready((self.permit)().map(|()| self.page.document_id(frame))))
    }

    fn ask(&self, document: &DocumentId, call: Call) -> Reply<String> {
        let document = document.clone();
        self.run(call.name, move |page, answer| {
            let is_gone = move |page: &Page| page.document_id(&document.frame) != document;
            if is_gone(page) {
                return answer(Err(page_changed()));
            }
            page.answer(call, move |page, value| {
                answer(if is_gone(page) { Err(page_changed()) } else { Ok(value.to_string()) })
            });
        })
    }

    fn introduce_frames(&self, _: &DocumentId, _: Vec<FrameId>) -> Reply {
        Box::pin(async { Ok(()) })
    }

    fn has_sought_listeners(&self, _: &DocumentId) -> bool {
        true
    }

    fn seek_listeners(&self, _: &DocumentId) -> Reply<bool> {
        self.run("listeners", |_, answer| answer(Ok(false)))
    }

    fn seek_shadow_listeners(&self, _: &DocumentId) -> Reply<bool> {
        self.tell("seek shadow listeners".into(), |_| false)
    }

    fn model_text(&self, _: &DocumentId, _: Handle, _: bool) -> Reply<Option<String>> {
        self.tell("model text".into(), |_| None)
    }

    fn hold(&self, _: &DocumentId, _: &Token) -> Reply<Handle> {
        self.tell("hold".into(), |_| 2)
    }

    fn record(&self, _: &DocumentId) -> Reply {
        self.tell("record".into(), |_| ())
    }

    fn measure_for(&self, events: &[Input]) -> Reply {
        if !events.iter().any(|event| matches!(event, Input::Mouse(Mouse::Wheel(..), ..))) {
            return Box::pin(async { Ok(()) });
        }
        let is_leaving = self.page.state().answers.remove("measure").is_some();
        self.post("measure".into(), move |_, answer| answer(if is_leaving { Err(page_changed()) } else { Ok(()) }))
    }

    fn input(&self, events: Vec<Input>) -> Reply {
        self.tell("input".into(), move |page| events.iter().for_each(|event| page.take_input(event)))
    }

    fn take_over_drags(&self, is_on: bool) -> Reply {
        self.tell(format!("drags {is_on}"), |_| ())
    }

    fn answer_dialog(&self, accepted: bool, _: &str) -> Reply {
        self.tell(format!("dialog {accepted}"), move |page| {
            page.emit(PageEvent::DialogClosed { accepted });
            page.unblock();
        })
    }

    fn script_context(&self, frame: &str) -> Reply<DocumentId> {
        self.document(frame, "")
    }

    /// The script is a number of milliseconds to take. It gives the time at which it ended.
    fn evaluate(&self, _: &DocumentId, script: Script) -> Reply<Evaluation> {
        self.run("evaluate", move |page, answer| {
            let now = |page: &Page| serde_json::value::to_raw_value(&page.browser.clock.now()).ok();
            page.after(script.source.parse().unwrap(), move |page| answer(Ok(Ok(now(page)))));
        })
    }

    fn emulate(&self, emulation: &Emulation) -> Reply {
        let emulation = emulation.clone();
        self.tell("emulate".into(), |page| page.state().emulation = Some(emulation))
    }

    fn navigate(&self, url: &str) -> Reply<Option<LoadError>> {
        let sent = self.set_off(format!("navigate {url}"), url.into());
        Box::pin(async { sent.await.map(|()| None) })
    }

    fn reload(&self, _: bool) -> Reply {
        self.set_off("reload".into(), self.page.url())
    }

    fn stop_loading(&self) -> Reply {
        self.tell("stop loading".into(), |_| ())
    }

    fn history_entry(&self, _: i64) -> Reply<Option<(Token, String)>> {
        self.tell("history".into(), |_| None)
    }

    fn go_to_entry(&self, _: &Token) -> Reply {
        unimplemented!("no fake page has a history")
    }

    fn screenshot(&self, _: Option<[f64; 4]>) -> Reply<Vec<u8>> {
        unimplemented!("pictures are judged in a real browser")
    }

    fn keep_drawing(&self) -> Reply {
        unimplemented!("pictures are judged in a real browser")
    }

    fn print(&self) -> Reply<Token> {
        self.tell("print".into(), |_| Token::default())
    }

    fn read(&self, _: &Token, _: usize) -> Reply<(Vec<u8>, bool)> {
        self.tell("read".into(), |page| {
            let stream = &mut page.state().stream;
            (stream.pop_front().unwrap_or_default(), stream.is_empty())
        })
    }

    fn close(&self, _: &Token) -> Reply {
        self.tell("close".into(), |_| ())
    }

    fn resume(&self, held: &Token) -> Reply {
        self.tell(format!("resume {}", held.0), |_| ())
    }

    fn abort(&self, held: &Token, _: bool) -> Reply {
        let request = held.0.clone();
        self.tell(format!("abort {request}"), move |page| page.stay(&request, Cause::Aborted))
    }

    fn take_body(&self, _: &Token) -> Reply<Token> {
        self.tell("take body".into(), |_| Token::default())
    }

    fn keep_in_tab(&self, _: &DocumentId, ms: u64) -> Reply {
        self.tell(format!("keep in tab {}", ms > 0), |_| ())
    }
}

/// A request of the top frame that is held.
pub fn held(request: &str, method: &str) -> Held {
    Held { token: Token(request.into()), frame: TOP.into(), method: method.into(), ..Held::default() }
}
