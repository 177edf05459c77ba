//! The browser's own boxes: how soon they are found, and that none is claimed which is not there.

use bsk_api::{EffectState, Reason};
use bsk_driver::{BoxKind, BoxState, BrowserBox, PageEvent, Resource};
use serde_json::json;

use crate::fake::{Agent, Page};

fn announce(page: &Page, kind: BoxKind, state: BoxState) {
    page.emit(PageEvent::Box(BrowserBox { kind, detail: "shop.test".into() }, state));
}

#[test]
fn a_box_that_is_slow_to_appear_is_in_the_report_and_stops_the_next_action_at_once() {
    let agent = Agent::new();
    agent.page.on_input(|page| {
        announce(page, BoxKind::AppLink, BoxState::Opened);
        page.after(800, |page| page.state().drops_input = true);
    });
    assert_eq!(agent.click().took(800).ok()["dialogs"][0]["type"], "app_link");
    assert_eq!(agent.click().took(0).fails(Reason::BrowserBox).effect_state(), EffectState::None);
}

#[test]
fn a_box_that_comes_after_the_report_is_still_known_by_its_cause() {
    let agent = Agent::new();
    announce(&agent.page, BoxKind::AppLink, BoxState::Opened);
    assert_eq!(agent.run("dialog status", json!({})).ok()["dialog"], json!(null));
    agent.page.state().drops_input = true;
    assert_eq!(agent.run("dialog status", json!({})).ok()["dialog"]["type"], "app_link");
}

#[test]
fn a_box_that_the_person_has_closed_is_forgotten() {
    let agent = Agent::new();
    announce(&agent.page, BoxKind::SignIn, BoxState::Opened);
    agent.page.state().drops_input = true;
    agent.click().fails(Reason::BrowserBox);
    agent.page.state().drops_input = false;
    agent.click().ok();
    assert_eq!(agent.run("dialog status", json!({})).ok()["dialog"], json!(null));
}

#[test]
fn a_sign_in_is_not_waited_for_as_a_request_and_can_be_dismissed() {
    let agent = Agent::new();
    agent.page.on_input(|page| {
        page.request("GET", "https://shop.test/staff", Resource::Call);
        page.after(50, |page| {
            announce(page, BoxKind::SignIn, BoxState::Opened);
            page.state().drops_input = true;
        });
    });
    assert_eq!(agent.click().took(50).ok()["dialogs"][0]["handled"], "pending");
    agent.run("dialog accept", json!({})).fails(Reason::BrowserBox);
    agent.run("dialog dismiss", json!({})).ok();
    assert_eq!(agent.page.count("stop loading"), 1);
}

#[test]
fn a_sign_in_that_the_browser_answers_by_itself_is_no_news() {
    let agent = Agent::new();
    agent.page.on_input(|page| announce(page, BoxKind::SignIn, BoxState::Opened));
    assert_eq!(agent.click().ok().get("dialogs"), None);
}

#[test]
fn a_key_that_is_dropped_for_no_known_cause_is_no_success() {
    let agent = Agent::new();
    agent.page.state().drops_input = true;
    let pressed = agent.run("press", json!({ "key": "Enter" }));
    assert_eq!(pressed.fails(Reason::BrowserBox).detail("box"), Some(&json!("unknown")));
    assert!(pressed.ms < 2000);
}

#[test]
fn what_happens_between_two_commands_is_told_with_the_next_and_only_once() {
    let agent = Agent::new();
    announce(&agent.page, BoxKind::Print, BoxState::Prevented);
    agent.page.emit(PageEvent::DownloadStarted { name: "late.csv".into(), url: String::new() });
    agent.world.pass(10);
    for expected in [2, 0] {
        let next = agent.start("tab list", json!({}));
        next.finish().ok();
        assert_eq!(next.notices().len(), expected);
    }
}
