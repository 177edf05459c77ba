//! Turns, expiry, and tabs and windows that go just as a command reaches for them.

use bsk_api::Reason;
use serde_json::json;

use crate::fake::{Agent, IDLE_MS, Running, World};

fn script(agent: &Agent, ms: u64) -> Running {
    agent.start("evaluate", json!({ "expression": ms.to_string() }))
}

#[test]
fn the_commands_of_a_session_wait_their_turn_and_other_sessions_do_not() {
    let world = World::new();
    let (one, other) = (world.agent(), world.agent());
    let all = [script(&one, 1000), script(&one, 10), script(&other, 10), script(&one, 500)];
    all.iter().zip([1000, 1010, 10, 1510]).for_each(|(running, ms)| drop(running.finish().took(ms).ok()));
}

#[test]
fn a_command_that_gives_up_its_place_never_runs() {
    let agent = Agent::new();
    let (first, cancelled) = (script(&agent, 3000), script(&agent, 1));
    let late = agent.start("evaluate", json!({ "expression": "1", "timeout": "1s" }));
    cancelled.cancel();
    cancelled.finish().took(0).fails(Reason::Interrupted);
    assert_eq!(late.finish().took(1000).waits(), ["the session's earlier command"]);
    first.finish().ok();
    assert_eq!(agent.page.count("evaluate"), 1);
}

#[test]
fn a_dialogs_answer_and_a_stop_go_round_the_queue() {
    let agent = Agent::new();
    let running = script(&agent, 20_000);
    agent.run("dialog status", json!({})).took(0).ok();
    agent.stop();
    running.finish().took(0).fails(Reason::SessionNotFound);
}

#[test]
fn an_idle_session_expires_and_leaves_nothing() {
    let agent = Agent::new();
    script(&agent, 1).finish().ok();
    let idle = agent.world.until(|| agent.world.tabs_in(agent.window).is_empty());
    assert!((IDLE_MS..IDLE_MS + 100).contains(&idle));
    agent.click().fails(Reason::SessionExpired);
}

#[test]
fn a_session_does_not_expire_under_a_long_command() {
    let agent = Agent::new();
    agent.run("evaluate", json!({ "expression": (2 * IDLE_MS).to_string(), "timeout": "1h" })).ok();
    agent.click().ok();
}

#[test]
fn closing_the_agent_window_ends_the_running_command_with_that_news() {
    let agent = Agent::new();
    let running = script(&agent, 20_000);
    agent.world.pass(100);
    agent.world.browser.remove_window(agent.window).unwrap();
    running.finish().result.unwrap_err();
    agent.click().fails(Reason::AgentWindowClosed);
}

#[test]
fn a_window_that_closes_just_before_a_command_reaches_it_is_the_sessions_end() {
    let agent = Agent::new();
    let resizing = agent.start("window resize", json!({ "width": 800, "height": 600 }));
    agent.world.until(|| agent.world.browser.count("resize") == 1);
    agent.world.browser.remove_window(agent.window).unwrap();
    resizing.finish().fails(Reason::AgentWindowClosed);
}

#[test]
fn a_start_that_is_cancelled_leaves_no_window() {
    let world = World::new();
    let starting = world.start("session start", json!({}));
    world.until(|| world.browser.count("open window") == 1);
    starting.cancel();
    starting.finish().fails(Reason::Interrupted);
    assert_eq!(world.browser.tabs().len(), world.theirs.len());
}

#[test]
fn a_session_works_while_storage_fails_but_cannot_borrow() {
    let world = World::new();
    world.set(json!({ "confirm_borrow": false }));
    world.browser.refusing.borrow_mut().push("write");
    let agent = world.agent();
    agent.click().ok();
    agent.borrow(world.theirs[1]).finish().fails(Reason::MoveFailed);
    assert_eq!(world.tabs_in(world.home), world.theirs);
}

#[test]
fn a_session_cannot_reach_the_tab_of_another() {
    let world = World::new();
    let (one, other) = (world.agent(), world.agent());
    for tab in [other.page.tab, world.theirs[0]] {
        one.run("observe", json!({ "tab_id": tab })).fails(Reason::AgentWindowScope);
        assert_eq!(world.browser.page(tab).state().log, [""; 0]);
    }
    one.run("observe", json!({ "tab_id": 9999 })).fails(Reason::TabNotFound);
}

#[test]
fn a_read_only_session_sends_no_input() {
    let agent = World::new().agent_with(json!({ "read_only": true }));
    agent.click().fails(Reason::ReadOnly);
    assert_eq!(agent.page.state().log, [""; 0]);
}

#[test]
fn the_badge_counts_sessions_and_marks_a_question() {
    let world = World::new();
    let (one, _other) = (world.agent(), world.agent());
    assert_eq!(*world.browser.badge.borrow(), "2");
    one.borrow(world.theirs[0]);
    world.until(|| *world.browser.badge.borrow() == "?");
    one.stop();
    assert_eq!(*world.browser.badge.borrow(), "1");
}
