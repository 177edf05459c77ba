//! The driver over a scripted `chrome`: what it sends, and what it makes of Chrome's answers and events.

use std::{
    cell::RefCell,
    future::{pending, ready},
    rc::Rc,
};

use bsk_api::{Modifiers, Reason, Result, act::Position};
use bsk_chromium::{Chromium, Host};
use bsk_driver::{
    About, Clock, Driver, Event, Input, Interception, Mouse, Page, PageEvent, Reply, Socket, Stroke, Task,
};
use futures_executor::{LocalPool, LocalSpawner};
use futures_util::{FutureExt, task::LocalSpawnExt};
use serde_json::{Value, json};

/// No timer of it ever fires.
struct Script {
    /// Each call by its API, or by its DevTools method, with its last argument.
    calls: RefCell<Vec<(String, Value)>>,
    /// Each is used once. Any other call gets an empty object.
    answers: RefCell<Vec<(&'static str, Result<Value, &'static str>)>>,
    spawner: LocalSpawner,
}

impl Host for Script {
    fn call(&self, api: &str, arguments: &str) -> Task<Result<String, String>> {
        let arguments: Vec<Value> = serde_json::from_str(arguments).unwrap();
        let name = if api == "debugger.sendCommand" { arguments[1].as_str().unwrap() } else { api };
        self.calls.borrow_mut().push((name.into(), arguments.last().cloned().unwrap_or_default()));
        let answer = self.answers.borrow_mut().extract_if(.., |(own, _)| *own == name).next().map(|(_, answer)| answer);
        Box::pin(ready(answer.unwrap_or(Ok(json!({}))).map(|value| value.to_string()).map_err(String::from)))
    }

    fn script(&self, name: &str) -> String {
        format!("the source of {name}")
    }
}

impl Clock for Script {
    fn now(&self) -> u64 {
        0
    }
    fn date(&self) -> u64 {
        0
    }
    fn sleep(&self, _: u64) -> Task {
        Box::pin(pending())
    }
    fn spawn(&self, task: Task) {
        self.spawner.spawn_local(task).unwrap();
    }
    fn fill_random(&self, _: &mut [u8]) {}
}

impl Socket for Script {
    fn fetch(&self, _: &str, _: &str) -> Task<Option<String>> {
        Box::pin(pending())
    }
    fn open(&self, _: &str) {}
    fn send(&self, _: &[u8]) {}
    fn close(&self) {}
}

/// Attached to tab 7.
struct Rig {
    pool: RefCell<LocalPool>,
    script: Rc<Script>,
    chromium: Chromium,
    driver: Driver,
    events: Rc<RefCell<Vec<Event>>>,
}

impl Rig {
    fn new() -> Rig {
        let (pool, (calls, answers), events) = (LocalPool::new(), Default::default(), Rc::<RefCell<Vec<_>>>::default());
        let script = Rc::new(Script { calls, answers, spawner: pool.spawner() });
        let (chromium, sink) = (Chromium::new(script.clone(), script.clone(), About::default()), events.clone());
        chromium.listen(move |event| sink.borrow_mut().push(event));
        let rig = Rig { pool: pool.into(), driver: chromium.driver(script.clone()), script, chromium, events };
        rig.attach();
        rig.script.calls.take();
        rig.events.take();
        rig
    }

    fn attach(&self) {
        self.answer(
            "Page.getFrameTree",
            Ok(json!({ "frameTree": { "frame": { "id": "top", "url": "https://a.test/" } } })),
        );
        self.poll(&mut self.driver.pages.attach(7, None, Interception::default())).unwrap().unwrap();
    }

    fn answer(&self, name: &'static str, answer: Result<Value, &'static str>) {
        self.script.answers.borrow_mut().push((name, answer));
    }

    fn poll<T>(&self, reply: &mut Reply<T>) -> Option<Result<T>> {
        self.pool.borrow_mut().run_until_stalled();
        reply.now_or_never()
    }

    fn page(&self) -> Box<dyn Page> {
        self.driver.pages.open(7, Rc::new(|| Ok(())))
    }

    fn sent(&self, name: &str) -> Vec<Value> {
        self.script.calls.borrow().iter().filter(|(own, _)| own == name).map(|(_, last)| last.clone()).collect()
    }

    /// Gives the events that come of it.
    fn tell(&self, method: &str, params: Value) -> String {
        self.chromium.on_event("debugger.onEvent", &json!([{ "tabId": 7 }, method, params]).to_string());
        format!("{:?}", self.events.take())
    }
}

#[test]
fn chromes_words_become_reasons() {
    for (words, reason) in [
        ("No tab with given id 7.", Reason::TabNotFound),
        (r#"{"code":-32000,"message":"Cannot find context with specified id"}"#, Reason::PageChanged),
        ("Detached while handling command.", Reason::PageChanged),
        (r#"{"code":-32603,"message":"Execution was terminated"}"#, Reason::Timeout),
        ("Something new", Reason::BrowserError),
    ] {
        let rig = Rig::new();
        rig.answer("Runtime.evaluate", Err(words));
        assert_eq!(rig.poll(&mut rig.page().ping()).unwrap().unwrap_err().reason(), reason, "{words}");
    }
    let rig = Rig::new();
    rig.answer("windows.get", Err("No window with id: 3."));
    assert_eq!(rig.poll(&mut rig.driver.tabs.window(3)).unwrap().unwrap_err().message(), "window 3 was closed");
}

#[test]
fn a_new_document_is_marked_only_once_the_browser_knows_of_it() {
    let rig = Rig::new();
    rig.tell("Page.frameNavigated", json!({ "frame": { "id": "top", "url": "https://b.test/", "loaderId": "2" } }));
    rig.pool.borrow_mut().run_until_stalled();
    assert_eq!(rig.sent("scripting.insertCSS").len(), 0, "it could go to the document before");
    let commit = json!([{ "tabId": 7, "frameId": 0, "transitionType": "link", "transitionQualifiers": [] }]);
    rig.chromium.on_event("webNavigation.onCommitted", &commit.to_string());
    assert_eq!(rig.sent("scripting.insertCSS").len(), 1);
}

#[test]
fn the_probe_goes_through_the_debugger_only_to_a_document_that_was_not_sent_it() {
    for (answer, sendings) in [(json!({}), 0), (json!({ "value": "unsent" }), 1)] {
        let (rig, frame) = (Rig::new(), json!({ "frameId": "top", "isDefault": false }));
        let world = json!({ "id": 1, "uniqueId": "u", "origin": "", "name": "", "auxData": frame });
        rig.tell("Runtime.executionContextCreated", json!({ "context": world }));
        for result in [answer, json!({})] {
            rig.answer("Runtime.evaluate", Ok(json!({ "result": result })));
        }
        rig.poll(&mut rig.page().document("top", "abcd")).unwrap().unwrap();
        let has_source = |script: &&Value| script["expression"].as_str().unwrap().contains("the source of probe");
        assert_eq!(rig.sent("Runtime.evaluate").iter().filter(has_source).count(), sendings);
    }
}

#[test]
fn a_worker_that_is_being_stopped_gets_no_answer_to_act_on() {
    let rig = Rig::new();
    rig.answer("tabs.get", Err("No SW"));
    assert!(rig.poll(&mut rig.driver.tabs.get(7)).is_none());
}

#[test]
fn a_message_that_was_not_delivered_is_sent_again_once_the_tab_is_attached_and_only_with_a_permit() {
    for is_permitted in [true, false] {
        let (rig, refusal) = (Rig::new(), Rc::new(RefCell::new(Ok(()))));
        let permit = refusal.clone();
        rig.answer("Page.reload", Err("Debugger is not attached to the tab with id: 7."));
        let mut reply = rig.driver.pages.open(7, Rc::new(move || permit.borrow().clone())).reload(false);
        assert!(
            rig.poll(&mut reply).is_none() && matches!(rig.events.take()[..], [Event::Page(7, PageEvent::Dropped)])
        );
        *refusal.borrow_mut() = if is_permitted { Ok(()) } else { Err(Reason::Interrupted.error("no")) };
        rig.attach();
        assert_eq!(rig.poll(&mut reply).unwrap().is_ok(), is_permitted);
        assert_eq!(rig.sent("Page.reload").len(), 1 + usize::from(is_permitted));
    }
}

#[test]
fn interception_is_the_union_of_what_is_wanted_and_only_changes_are_sent() {
    let rig = Rig::new();
    for (requests, responses) in [(true, false), (true, true), (true, true), (false, false)] {
        rig.driver.pages.intercept(7, Interception { requests, responses, ..Default::default() });
    }
    let stages: Vec<_> =
        rig.sent("Fetch.enable").iter().map(|sent| sent["patterns"].as_array().unwrap().len()).collect();
    assert_eq!((stages, rig.sent("Fetch.disable").len(), rig.script.calls.borrow().len()), (vec![1, 2], 1, 3));
}

#[test]
fn a_redirect_is_a_response_and_then_the_same_request_again() {
    let (request, redirect) = (json!({ "url": "u", "method": "GET" }), json!({ "status": 302, "mimeType": "" }));
    let sent = json!({ "requestId": "1", "request": request, "type": "XHR", "redirectResponse": redirect });
    let events = Rig::new().tell("Network.requestWillBeSent", sent);
    assert!(events.find("status: 302").is_some_and(|at| events[at..].contains("resource: Call")), "{events}");
}

#[test]
fn a_frame_that_only_changes_its_process_is_not_removed() {
    let rig = Rig::new();
    assert_eq!(rig.tell("Page.frameDetached", json!({ "frameId": "f", "reason": "swap" })), "[]");
    assert!(rig.tell("Page.frameDetached", json!({ "frameId": "f", "reason": "remove" })).contains("Removed"));
}

#[test]
fn a_commit_is_a_reloads_only_by_its_loader() {
    let rig = Rig::new();
    rig.tell(
        "Page.frameStartedNavigating",
        json!({ "frameId": "top", "url": "u", "loaderId": "2", "navigationType": "reload" }),
    );
    let commit =
        |loader| rig.tell("Page.frameNavigated", json!({ "frame": { "id": "top", "url": "u", "loaderId": loader } }));
    assert!(commit("1").contains("source: Load") && commit("2").contains("source: Reload"));
}

#[test]
fn a_detached_tab_tells_only_of_its_dialogs() {
    let rig = Rig::new();
    drop(rig.driver.pages.detach(7));
    assert_eq!(rig.tell("Page.frameStoppedLoading", json!({ "frameId": "top" })), "[]");
    assert!(rig.tell("Page.javascriptDialogClosed", json!({ "result": true })).contains("DialogClosed"));
}

#[test]
fn events_that_make_no_sense_are_passed_over() {
    let rig = Rig::new();
    for method in
        ["Page.frameNavigated", "Runtime.consoleAPICalled", "Runtime.bindingCalled", "Fetch.requestPaused", "New.event"]
    {
        assert_eq!(rig.tell(method, json!({ "frame": 1, "name": "bskFields", "payload": "{" })), "[]");
    }
}

#[test]
fn a_paste_shortcut_has_no_key_code_so_that_the_persons_clipboard_stays_out() {
    let rig = Rig::new();
    let down = |chord| Input::KeyDown(Stroke::parse(chord, Modifiers::default()).unwrap());
    drop(rig.page().input(vec![down("Ctrl+V"), down("Ctrl+B")]));
    assert_eq!(
        Vec::from_iter(rig.sent("Input.dispatchKeyEvent").iter().map(|key| key["windowsVirtualKeyCode"].clone())),
        [0, 66]
    );
}

#[test]
fn the_wheel_counts_in_css_pixels_on_a_zoomed_site() {
    let rig = Rig::new();
    rig.answer("Page.getLayoutMetrics", Ok(json!({ "cssVisualViewport": { "zoom": 1.5, "scale": 2 } })));
    let events = vec![Input::Mouse(Mouse::Wheel(0.0, 100.0), Position::default(), Modifiers::default())];
    drop(rig.page().measure_for(&events));
    drop(rig.page().input(events));
    assert_eq!(rig.sent("Input.dispatchMouseEvent")[0]["deltaY"], 300.0);
}
