//! An engine in a fake browser, with the means to play its agent, its person and its pages.

mod browser;
mod clock;
mod page;
mod relay;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use bsk_api::{Error, Notice, Reason, Reply, TabId, Wait, WindowId};
use bsk_driver::{About, Clock, Driver};
use bsk_engine::Engine;
use bsk_wire::{Frame, Header};
use serde_json::{Value, json};

use self::{browser::Browser, clock::VirtualClock, relay::Relay};
pub use self::{
    page::{Page, TOP, held},
    relay::IDLE_MS,
};

pub const SHOP: &str = "https://shop.test/";
const ORIGIN: &str = "extension://own";
const HOUR_MS: u64 = 3_600_000;

#[derive(Clone)]
pub struct World {
    pub clock: Rc<VirtualClock>,
    pub browser: Browser,
    pub relay: Rc<Relay>,
    /// The person's window, and its tabs.
    pub home: WindowId,
    pub theirs: [TabId; 3],
    last_call: Rc<Cell<u64>>,
}

/// A session that is on a page of the shop.
#[derive(Clone)]
pub struct Agent {
    pub world: World,
    pub id: Value,
    pub window: WindowId,
    pub page: Page,
}

pub struct Running {
    world: World,
    pub id: u64,
    since: u64,
}

#[derive(Debug)]
pub struct Outcome {
    pub result: Result<Value, Error>,
    /// How long it took.
    pub ms: u64,
}

impl World {
    pub fn new() -> World {
        World::with_seed(0)
    }

    pub fn with_seed(seed: u64) -> World {
        let clock = Rc::new(VirtualClock::new(seed));
        let browser = Browser::new(clock.clone());
        let home = browser.add_window("normal");
        let theirs = ["news", "mail", "bank"].map(|site| browser.add_tab(home, &format!("https://{site}.test/")));
        let world = World {
            relay: Rc::new(Relay::new(browser.clone())),
            clock,
            browser,
            home,
            theirs,
            last_call: Rc::default(),
        };
        world.restart();
        world
    }

    /// Stops the worker wherever it is, and starts another.
    pub fn restart(&self) {
        self.browser.engine.take();
        self.clock.stop_tasks();
        bsk_driver::Socket::close(&*self.relay);
        let (browser, shared) = (self.browser.clone(), Rc::new(self.browser.clone()));
        let about = About { origin: ORIGIN.into(), user_agent: "HeadlessChrome/1".into(), ..About::default() };
        let (clock, socket) = (self.clock.clone(), self.relay.clone());
        let (extension, tabs, pdf_reader) = (shared.clone(), shared.clone(), shared.clone());
        let driver = Driver { about, clock, socket, extension, tabs, pdf_reader, spool: shared.clone(), pages: shared };
        self.clock.spawn(Box::pin(async move {
            browser.engine.replace(Some(Rc::new(Engine::start(driver).await)));
            browser.backlog.take().into_iter().for_each(|event| browser.emit(event));
        }));
        self.until(|| self.relay.is_connected.get());
    }

    pub fn pass(&self, ms: u64) {
        self.clock.run_until(ms, || false);
    }

    /// Gives how long it took.
    #[track_caller]
    pub fn until(&self, holds: impl Fn() -> bool) -> u64 {
        let start = self.clock.now();
        assert!(self.clock.run_until(HOUR_MS, holds), "it did not come about");
        self.clock.now() - start
    }

    /// `params` may have the request's own `session`, `tab_id`, `timeout` and `verbose` too.
    pub fn start(&self, method: &str, mut params: Value) -> Running {
        let mut request = json!({ "method": method });
        for key in ["session", "tab_id", "timeout", "verbose"] {
            if let Some(value) = params.as_object_mut().unwrap().remove(key) {
                request[key] = value;
            }
        }
        request["params"] = params;
        self.start_raw(request.to_string().into())
    }

    pub fn start_raw(&self, payload: Vec<u8>) -> Running {
        self.last_call.update(|last| last + 1);
        let id = self.last_call.get();
        self.relay.say(Frame { header: Header::Call { id, to: None, wait_ms: 0, limit_ms: None }, payload });
        Running { world: self.clone(), id, since: self.clock.now() }
    }

    #[track_caller]
    pub fn run(&self, method: &str, params: Value) -> Outcome {
        self.start(method, params).finish()
    }

    pub fn agent(&self) -> Agent {
        self.agent_with(json!({}))
    }

    pub fn agent_with(&self, options: Value) -> Agent {
        let started = self.run("session start", options).ok();
        let window = started["agent_window_id"].as_i64().unwrap();
        let page = self.browser.page(self.tabs_in(window)[0]);
        let agent = Agent { world: self.clone(), id: started["session_id"].clone(), window, page };
        agent.run("navigate", json!({ "url": SHOP })).ok();
        agent.run("observe", json!({})).ok();
        self.pass(10_000);
        agent.page.state().log.clear();
        agent
    }

    pub fn tabs_in(&self, window: WindowId) -> Vec<TabId> {
        self.browser.tabs().iter().filter(|tab| tab.window_id == window).map(|tab| tab.id).collect()
    }

    /// Sends an intent from one of the extension's pages. The answer comes to the cell.
    pub fn begin_intent(&self, intent: Value, sender: Value) -> Rc<RefCell<Value>> {
        let (engine, answer) = (self.browser.engine.borrow().clone().unwrap(), Rc::<RefCell<Value>>::default());
        let cell = answer.clone();
        self.clock.spawn(Box::pin(async move {
            cell.replace(
                serde_json::from_str(&engine.on_message(&intent.to_string(), &sender.to_string()).await).unwrap(),
            );
        }));
        answer
    }

    pub fn own_page(&self) -> Value {
        json!({ "origin": ORIGIN })
    }

    /// Gives `{ok}` or `{error}`.
    pub fn intend(&self, intent: Value) -> Value {
        let answer = self.begin_intent(intent, self.own_page());
        self.until(|| !answer.borrow().is_null());
        answer.take()
    }

    pub fn set(&self, change: Value) {
        assert_eq!(self.intend(json!({ "op": "set", "change": change })), json!({ "ok": null }));
    }

    pub fn set_rule(&self, site: &str, access: &str) {
        assert_eq!(self.intend(json!({ "op": "set_rule", "site": site, "access": access })), json!({ "ok": null }));
    }

    pub fn popup(&self) -> Value {
        self.intend(json!({ "op": "watch", "page": { "popup": "" } }))["ok"].take()
    }

    /// The ticket and the window of each open prompt.
    pub fn prompts(&self) -> Vec<(u64, WindowId)> {
        let prompt =
            |tab: bsk_policy::browser::Tab| Some((tab.url.strip_prefix("prompt.html#")?.parse().ok()?, tab.window_id));
        self.browser.tabs().into_iter().filter_map(prompt).collect()
    }

    #[track_caller]
    pub fn await_prompt(&self) -> (u64, WindowId) {
        self.until(|| !self.prompts().is_empty());
        self.pass(10);
        self.prompts()[0]
    }

    #[track_caller]
    pub fn answer(&self, yes: bool) {
        self.intend(json!({ "op": "answer", "ticket": self.await_prompt().0, "yes": yes, "note": "" }));
    }
}

impl Agent {
    pub fn new() -> Agent {
        World::new().agent()
    }

    pub fn start(&self, method: &str, mut params: Value) -> Running {
        params["session"] = self.id.clone();
        self.world.start(method, params)
    }

    #[track_caller]
    pub fn run(&self, method: &str, params: Value) -> Outcome {
        self.start(method, params).finish()
    }

    /// Runs a command on the page's one element.
    #[track_caller]
    pub fn on_target(&self, method: &str, mut params: Value) -> Outcome {
        params["target"] = json!("#go");
        self.run(method, params)
    }

    #[track_caller]
    pub fn click(&self) -> Outcome {
        self.on_target("click", json!({ "timeout": "5s" }))
    }

    pub fn borrow(&self, tab: TabId) -> Running {
        self.start("tab borrow", json!({ "tab": tab }))
    }

    /// Borrows the person's middle tab, and gives its page.
    pub fn borrow_mail(&self) -> Page {
        let asked = self.borrow(self.world.theirs[1]);
        self.world.answer(true);
        asked.finish().ok();
        self.world.browser.page(self.world.theirs[1])
    }

    /// The person presses one of the session's buttons.
    pub fn order(&self, op: &str) {
        assert_eq!(self.world.intend(json!({ "op": op, "session": self.id })), json!({ "ok": null }));
    }

    pub fn resume(&self, note: &str) {
        self.world.intend(json!({ "op": "resume", "session": self.id, "note": note }));
    }

    pub fn stop(&self) -> Value {
        self.world.run("session stop", json!({ "id": self.id })).ok()
    }
}

impl Running {
    /// The payloads of its frames with this header, and when each came.
    pub fn frames(&self, header: Header) -> Vec<(u64, Vec<u8>)> {
        let heard = self.world.relay.heard.borrow();
        heard
            .iter()
            .filter(|(_, frame)| frame.header == header)
            .map(|(at, frame)| (*at, frame.payload.clone()))
            .collect()
    }

    pub fn notices(&self) -> Vec<String> {
        let read = |(_, payload): (u64, Vec<u8>)| serde_json::from_slice(&payload).ok().map(|Notice { notice }| notice);
        self.frames(Header::Progress { id: self.id }).into_iter().filter_map(read).collect()
    }

    pub fn is_done(&self) -> bool {
        self.world.relay.heard.borrow().iter().rev().any(|(_, frame)| frame.header == Header::Reply { id: self.id })
    }

    pub fn cancel(&self) {
        self.world.relay.say(Header::Cancel { id: self.id });
    }

    #[track_caller]
    pub fn finish(&self) -> Outcome {
        self.world.until(|| self.is_done());
        let [(at, payload)] = &self.frames(Header::Reply { id: self.id })[..] else { panic!("it was answered twice") };
        let result = match serde_json::from_slice(payload).unwrap() {
            Reply::Ok(json) => Ok(serde_json::from_str(json.get()).unwrap()),
            Reply::Error(error) => Err(error),
        };
        Outcome { result, ms: at - self.since }
    }
}

impl Outcome {
    #[track_caller]
    pub fn ok(&self) -> Value {
        self.result.clone().unwrap()
    }

    #[track_caller]
    pub fn fails(&self, reason: Reason) -> Error {
        let error = self.result.clone().unwrap_err();
        assert_eq!(error.reason(), reason, "{error:?}");
        error
    }

    /// Asserts that it took this long, and at most a few frames more.
    #[track_caller]
    pub fn took(&self, ms: u64) -> &Outcome {
        assert!((ms..ms + 80).contains(&self.ms), "it took {} ms, not {ms}: {:?}", self.ms, self.result);
        self
    }

    #[track_caller]
    pub fn changes(&self, key: &str) -> Vec<String> {
        serde_json::from_value(self.ok()["changes"][key].take()).unwrap_or_default()
    }

    /// What an error says that it waited for, leaving out round trips.
    #[track_caller]
    pub fn waits(&self) -> Vec<String> {
        let error = self.result.clone().unwrap_err();
        let waits: Vec<Wait> = serde_json::from_value(error.detail("waited").unwrap().clone()).unwrap();
        assert!(waits.iter().map(|wait| wait.ms).sum::<u64>() <= self.ms);
        waits.into_iter().filter(|wait| wait.ms >= 100).map(|wait| wait.what).collect()
    }
}
