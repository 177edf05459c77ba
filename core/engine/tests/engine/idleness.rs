//! Sessions that pause when they are idle, and requests for help that outlast their callers.

use bsk_api::Reason;
use serde_json::json;

use crate::fake::{Agent, IDLE_MS, World};

const HOUR_MS: u64 = 3_600_000;

fn kept_agent() -> Agent {
    let world = World::new();
    world.relay.kept_ms.set(Some(HOUR_MS));
    world.restart();
    world.agent()
}

fn logged(world: &World) -> Vec<String> {
    let entries = world.run("activity", json!({})).ok();
    entries
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["outcome"] == "idle")
        .map(|entry| entry["command"].to_string())
        .collect()
}

#[test]
fn a_pause_returns_the_loans_keeps_the_own_tabs_and_is_told_once_even_after_a_restart() {
    let agent = kept_agent();
    let (world, mail) = (&agent.world, agent.borrow_mail());
    let idle = world.until(|| world.tabs_in(world.home) == world.theirs);
    assert!((IDLE_MS..IDLE_MS + 100).contains(&idle));
    world.pass(5000);
    assert!(!mail.state().is_attached && !agent.page.state().is_attached);
    world.restart();
    let refused = agent.start("click", json!({ "target": "#go" }));
    refused.finish().fails(Reason::NotBorrowed);
    assert!(refused.notices()[0].contains(&format!("went back to the person: {}", mail.tab)));
    assert_eq!(agent.page.state().hits, 0);
    let next = agent.start("click", json!({ "target": "#go" }));
    assert_eq!((&next.finish().ok()["tab_id"], next.notices().len()), (&json!(agent.page.tab), 0));
}

#[test]
fn a_paused_session_ends_an_hour_after_its_last_command_and_both_are_logged() {
    let agent = kept_agent();
    agent.click().ok();
    agent.world.pass(HOUR_MS - 1000);
    assert_eq!(agent.world.tabs_in(agent.window), [agent.page.tab]);
    agent.world.pass(2000);
    agent.click().fails(Reason::SessionExpired);
    assert_eq!(logged(&agent.world), [r#""session pause""#, r#""session expire""#]);
}

#[test]
fn an_open_dialog_can_still_be_answered_after_a_pause() {
    let agent = kept_agent();
    agent.page.on_input(|page| page.open_dialog("confirm"));
    agent.click().ok();
    agent.world.pass(2 * IDLE_MS);
    assert_eq!(agent.run("dialog accept", json!({})).ok()["dialogs"][0]["handled"], "accepted");
}

#[test]
fn the_sleep_of_the_machine_is_not_idleness() {
    let agent = Agent::new();
    agent.click().ok();
    agent.world.pass(IDLE_MS / 2);
    agent.world.clock.date_offset.update(|offset| offset + 9 * HOUR_MS);
    let left = agent.world.until(|| agent.world.tabs_in(agent.window).is_empty());
    assert!((IDLE_MS / 2..IDLE_MS / 2 + 100).contains(&left), "{left}");
}

#[test]
fn a_request_for_help_outlasts_a_cancel_and_keeps_its_session_awake() {
    let agent = Agent::new();
    let asking = agent.start("request-help", json!({ "prompt": "Sign in", "timeout": "1h" }));
    let prompt = agent.world.await_prompt();
    asking.cancel();
    asking.finish().fails(Reason::Interrupted);
    agent.world.pass(2 * IDLE_MS);
    assert_eq!(agent.run("request-help", json!({ "wait": "50s" })).took(50_000).ok()["outcome"], "pending");
    agent.run("request-help", json!({ "prompt": "Something else" })).fails(Reason::HelpPending);
    assert_eq!(agent.world.prompts(), [prompt]);
    let waiting = agent.start("request-help", json!({ "wait": "50s" }));
    agent.world.answer(true);
    assert_eq!(waiting.finish().ok()["outcome"], "continued");
}

#[test]
fn an_answer_that_nobody_waited_for_comes_with_the_next_command() {
    let agent = Agent::new();
    agent.run("request-help", json!({ "prompt": "Sign in", "wait": "1s" })).ok();
    agent.world.answer(false);
    agent.world.pass(1000);
    let next = agent.start("observe", json!({}));
    next.finish().ok();
    assert!(next.notices()[0].contains("The person declined"));
    agent.run("request-help", json!({ "wait": "1s" })).fails(Reason::NoHelpRequest);
}
