//! What outlasts the worker, the extension and the browser.

use bsk_api::Reason;
use bsk_driver::{Area, PageEvent};
use serde_json::json;

use crate::fake::{Agent, World};

fn reload_extension(world: &World) {
    world.browser.stored.borrow_mut().retain(|(area, _), _| *area == Area::Disk);
    world.restart();
}

#[test]
fn a_session_goes_on_with_its_emulation_its_dialog_and_its_secrets() {
    let agent = Agent::new();
    agent.run("emulate", json!({ "device": "pixel-7" })).ok();
    agent.page.emit(PageEvent::Fields(vec![("password".into(), "p".into(), "Hunter2-secret".into())]));
    agent.page.show("Hunter2-secret");
    agent.page.open_dialog("confirm");
    agent.world.pass(10);
    agent.page.state().emulation = None;
    agent.world.restart();
    agent.click().fails(Reason::DialogPending);
    agent.run("dialog dismiss", json!({})).ok();
    assert!(agent.run("observe", json!({})).ok()["text"].as_str().unwrap().ends_with("\"•••\""));
    assert_eq!(agent.page.state().emulation.as_ref().unwrap().width, Some(412));
}

#[test]
fn no_ref_is_given_out_twice() {
    let agent = Agent::new();
    agent.page.state().answers.insert("Walk", json!({ "nodes": [-1, 0, 2, -1], "strings": ["button"] }));
    let new_ref =
        || agent.run("observe", json!({})).ok()["text"].as_str().unwrap().split("@e").nth(1).unwrap().to_string();
    let before = new_ref();
    agent.world.restart();
    assert_ne!(new_ref(), before);
}

#[test]
fn a_command_in_flight_is_not_run_again() {
    let agent = Agent::new();
    agent.start("click", json!({ "target": "#go" }));
    agent.world.until(|| agent.page.state().hits == 1);
    agent.world.restart();
    agent.world.pass(60_000);
    assert_eq!(agent.page.count("Press"), 1);
}

#[test]
fn a_window_that_was_made_just_before_the_worker_stopped_is_closed() {
    let agent = Agent::new();
    agent.world.browser.slow.borrow_mut().insert("open window", 1000);
    agent.world.start("session start", json!({}));
    agent.world.pass(500);
    assert_eq!(agent.world.browser.windows.borrow().len(), 3);
    agent.world.restart();
    agent.world.pass(100);
    assert_eq!(agent.world.browser.windows.borrow().len(), 2);
}

#[test]
fn a_restart_at_any_moment_of_a_loan_loses_no_tab() {
    for delay in 0..30 {
        let agent = Agent::new();
        agent.borrow(agent.world.theirs[1]);
        agent.world.answer(true);
        agent.world.pass(delay);
        agent.world.start("session stop", json!({ "all": true }));
        agent.world.pass(delay);
        agent.world.restart();
        agent.world.run("session stop", json!({ "all": true })).ok();
        agent.world.pass(1000);
        assert_eq!(agent.world.tabs_in(agent.world.home), agent.world.theirs, "after {delay} ms");
        assert!(!agent.world.browser.page(agent.world.theirs[1]).state().is_attached, "after {delay} ms");
    }
}

#[test]
fn a_reload_of_the_extension_ends_the_sessions_and_returns_their_loans() {
    let agent = Agent::new();
    agent.borrow_mail();
    reload_extension(&agent.world);
    agent.click().fails(Reason::SessionNotFound);
    agent.world.pass(1000);
    assert_eq!(Vec::from_iter(agent.world.browser.tabs().iter().map(|tab| tab.id)), agent.world.theirs);
}

#[test]
fn after_a_restart_of_the_browser_no_old_tab_id_is_trusted() {
    let agent = Agent::new();
    agent.world.browser.edit(agent.page.tab, |tab| tab.target_id = Some("of another run".into())).unwrap();
    reload_extension(&agent.world);
    agent.click().fails(Reason::SessionNotFound);
    agent.world.pass(1000);
    agent.world.browser.tab(agent.page.tab).unwrap();
}
