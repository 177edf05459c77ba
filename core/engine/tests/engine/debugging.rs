//! When a route lets a request go, when a video is running, and how long a page's tool is waited for.

use bsk_api::Reason;
use bsk_driver::{PageEvent, PageTool, Token};
use bsk_policy::Carrier;
use serde_json::json;

use crate::fake::{Agent, Page, TOP, held};

fn send(page: &Page, method: &str, name: &str) {
    let mut request = held(name, method, &format!("https://shop.test/{name}"));
    request.request.carrier = Carrier::Call;
    page.emit(PageEvent::Held(request.into()));
}

fn is_filmed(page: &Page) -> bool {
    page.count("start video") > page.count("stop video")
}

#[test]
fn a_delay_ends_at_its_time_or_with_its_route() {
    let agent = Agent::new();
    agent.run("route add", json!({ "pattern": "/slow", "delay": "3s" })).ok();
    send(&agent.page, "GET", "slow-one");
    send(&agent.page, "GET", "quick");
    let waited = agent.world.until(|| agent.page.count("resume slow-one") == 1);
    assert!((3000..3020).contains(&waited) && agent.page.count("resume quick") == 1, "{waited}");

    send(&agent.page, "GET", "slow-two");
    agent.world.pass(100);
    agent.run("route clear", json!({})).ok();
    assert!(agent.world.until(|| agent.page.count("resume slow-two") == 1) < 20);
    assert!(!agent.page.state().interception.changes);
}

#[test]
fn a_delayed_change_is_judged_when_it_leaves_and_one_that_is_answered_is_parked_meanwhile() {
    let agent = Agent::new();
    agent.run("route add", json!({ "pattern": "/pay", "delay": "3s" })).ok();
    agent.run("route add", json!({ "pattern": "/faked", "delay": "3s", "status": 503 })).ok();
    ["pay", "faked"].into_iter().for_each(|name| send(&agent.page, "POST", name));
    agent.world.pass(1000);
    assert_eq!([agent.page.count("park faked"), agent.page.count("answer")], [1, 0]);
    agent.world.set_rule("shop.test", "read");
    agent.world.pass(2100);
    assert_eq!(["abort pay", "answer faked 503", "resume"].map(|line| agent.page.count(line)), [1, 1, 0]);
}

#[test]
fn a_delayed_answer_does_not_come_after_its_route_or_while_the_person_has_the_tab() {
    let agent = Agent::new();
    let add = || agent.run("route add", json!({ "pattern": "*", "delay": "3s", "status": 200 })).ok();
    add();
    send(&agent.page, "POST", "cleared");
    agent.run("route clear", json!({})).ok();
    add();
    send(&agent.page, "POST", "taken");
    agent.world.pass(100);
    agent.order("take_over");
    agent.world.pass(4000);
    assert_eq!(["abort cleared", "answer", "resume"].map(|line| agent.page.count(line)), [1, 0, 0]);
}

#[test]
fn routes_outlast_the_worker_and_not_their_session() {
    let agent = Agent::new();
    agent.run("route add", json!({ "pattern": "*", "block": true })).ok();
    agent.world.restart();
    agent.run("observe", json!({})).ok();
    send(&agent.page, "GET", "any");
    agent.world.until(|| agent.page.count("abort any") == 1);
    agent.stop();
    agent.world.pass(100);
    assert_eq!(agent.world.browser.stored.borrow()[&(bsk_driver::Area::Memory, "routes".into())], json!({}));
}

#[test]
fn a_video_stops_for_a_pause_and_for_help_and_goes_on_with_the_next_command() {
    let agent = Agent::new();
    let (world, page) = (&agent.world, &agent.page);
    agent.run("video start", json!({})).ok();
    world.until(|| *world.browser.badge.borrow() == "REC");
    agent.order("take_over");
    assert!(world.until(|| !is_filmed(page)) < 20);
    agent.resume("");
    agent.run("observe", json!({})).ok();
    assert!(is_filmed(page));

    let help = agent.start("request-help", json!({ "prompt": "Sign in" }));
    world.await_prompt();
    world.pass(10_000);
    assert!(!is_filmed(page));
    world.answer(true);
    help.finish().ok();
    assert_eq!((is_filmed(page), page.count("start video")), (true, 3));
}

#[test]
fn a_videos_pieces_outlast_the_worker_and_are_deleted_with_its_session() {
    let agent = Agent::new();
    let spooled = || Vec::from_iter(agent.world.browser.spool.borrow().values().flatten().copied());
    agent.run("video start", json!({})).ok();
    agent.page.state().stream.push_back(vec![1]);
    assert!(agent.world.until(|| spooled() == [1]) <= 2020);
    agent.world.pass(100);
    agent.page.state().stream.push_back(vec![2]);
    agent.world.restart();
    agent.run("observe", json!({})).ok();
    assert_eq!((spooled(), is_filmed(&agent.page)), (vec![1, 2], true));
    agent.stop();
    agent.world.until(|| agent.world.browser.spool.borrow().is_empty());
}

#[test]
fn a_tool_that_does_not_answer_is_cancelled_and_its_effect_is_unknown() {
    let agent = Agent::new();
    agent.page.emit(PageEvent::ToolAdded(PageTool { frame: TOP.into(), name: "pay".into(), ..PageTool::default() }));
    agent.page.after(2000, |page| page.emit(PageEvent::ToolAnswered(Token("another".into()), Ok("1".into()))));
    let error =
        agent.run("page-tool call", json!({ "name": "pay", "timeout": "5s" })).took(5000).fails(Reason::Timeout);
    agent.world.pass(10);
    assert_eq!((error.effect_state(), agent.page.count("cancel tool pay")), (bsk_api::EffectState::Unknown, 1));
}
