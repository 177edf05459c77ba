//! Deadlines, and the log of what a command waited for.

use bsk_api::{EffectState, Reason, Wait};
use bsk_wire::Header;
use serde_json::json;

use crate::fake::{Agent, Page};

#[test]
fn a_timeout_says_what_it_waited_for_and_how_long() {
    let error = Agent::new()
        .run("evaluate", json!({ "expression": "9000", "timeout": "2s" }))
        .took(2000)
        .fails(Reason::Timeout);
    assert_eq!(error.detail("waited"), Some(&json!([{ "for": "the script", "ms": 2000 }])));
    assert_eq!(
        (error.effect_state(), error.text().lines().nth(2)),
        (EffectState::Unknown, Some("waited: 2000ms for the script"))
    );
}

#[test]
fn the_log_has_each_stage_in_order() {
    let agent = Agent::new();
    agent.start("evaluate", json!({ "expression": "1000" }));
    agent.page.state().sighting["isDisabled"] = json!(true);
    agent.page.state().matches = 0;
    agent.page.after(3000, |page| page.state().matches = 1);
    assert_eq!(agent.click().waits(), ["the session's earlier command", "#go to appear", "#go to be enabled"]);
}

#[test]
fn time_past_the_timeout_is_logged_with_its_reason() {
    let agent = Agent::new();
    agent.page.block();
    let outcome = agent.on_target("click", json!({ "timeout": "1s" }));
    outcome.took(3000).fails(Reason::Timeout);
    assert_eq!(
        outcome.waits(),
        ["the page to answer", "the page to answer (past the timeout, to make one full attempt)"]
    );
}

#[test]
fn the_log_of_a_success_comes_only_when_it_is_asked_for() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.fetch("POST", 700, Page::change));
    let logs = [false, true].map(|verbose| {
        let clicking = agent.start("click", json!({ "target": "#go", "verbose": verbose }));
        clicking.finish().ok();
        clicking
            .frames(Header::Progress { id: clicking.id })
            .pop()
            .map(|(_, json)| serde_json::from_slice::<Vec<Wait>>(&json).unwrap())
    });
    assert!(
        matches!(&logs, [None, Some(waits)] if waits.contains(&Wait { what: "the action's requests".into(), ms: 700 })),
        "{logs:?}"
    );
}

#[test]
fn an_error_that_comes_in_time_has_no_log() {
    let agent = Agent::new();
    agent.page.state().matches = 2;
    assert_eq!(agent.click().fails(Reason::AmbiguousTarget).detail("waited"), None);
}

#[test]
fn a_change_of_the_date_moves_no_deadline() {
    let agent = Agent::new();
    agent.page.after(500, |page| page.browser.clock.date_offset.update(|offset| offset - 3_600_000));
    agent.run("evaluate", json!({ "expression": "9000", "timeout": "2s" })).took(2000).fails(Reason::Timeout);
}

#[test]
fn wait_ends_at_the_change_that_it_waits_for() {
    let agent = Agent::new();
    agent.page.after(1234, |page| page.show("Saved"));
    agent.run("wait", json!({ "text": "Saved" })).took(1234).ok();
    let outcome = agent.run("wait", json!({ "text_gone": "Saved", "timeout": "1s" }));
    assert_eq!(outcome.took(1000).waits(), ["the text \"Saved\" to go"]);
}

#[test]
fn a_page_that_never_rests_does_not_make_waiting_a_busy_loop() {
    fn tick(page: &Page) {
        page.change();
        page.after(1, tick);
    }
    let agent = Agent::new();
    tick(&agent.page);
    agent.run("wait", json!({ "text": "Never", "timeout": "1s" })).fails(Reason::Timeout);
    assert!(agent.page.count("Walk") <= 21);
}

#[test]
fn the_logs_of_a_stuck_page_can_still_be_read() {
    let agent = Agent::new();
    agent.page.block();
    assert_eq!(agent.run("network", json!({})).took(500).ok()["entries"][0]["status"], 200);
}
