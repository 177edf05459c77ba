//! Fields are read back, and a slow server is told from a refusal.

use bsk_api::{EffectState, Reason};
use serde_json::{Value, json};

use crate::fake::{Agent, Outcome, Page};

fn with_field(differences: Value) -> Agent {
    let agent = Agent::new();
    differences.as_object().unwrap().iter().for_each(|(key, value)| agent.page.state().field[key] = value.clone());
    agent
}

fn checkbox(on_click: impl Fn(&Page) + 'static) -> Agent {
    let agent = with_field(json!({ "kind": "toggle", "sort": "checkbox" }));
    agent.page.on_input(on_click);
    agent
}

fn tick(page: &Page) {
    page.state().field["checked"] = json!(true);
    page.change();
}

fn check(agent: &Agent) -> Outcome {
    agent.on_target("check", json!({ "timeout": "5s" }))
}

fn fill_that_leaves(value: &str, left: &'static str) -> Outcome {
    let agent = with_field(json!({ "value": "old" }));
    agent.page.on_input(move |page| page.state().field["value"] = json!(left));
    agent.on_target("fill", json!({ "value": value }))
}

#[test]
fn a_value_that_the_page_reformats_is_reported_as_it_is() {
    assert_eq!(fill_that_leaves("12345678", "1234 5678").ok()["actual_value"], "1234 5678");
    assert_eq!(fill_that_leaves("new", "new").ok()["actual_value"], Value::Null);
}

#[test]
fn a_value_that_the_page_takes_back_or_empties_is_rejected() {
    for left in ["old", ""] {
        assert_eq!(fill_that_leaves("new", left).fails(Reason::ValueRejected).effect_state(), EffectState::Committed);
    }
}

#[test]
fn no_text_is_sent_to_a_field_that_cannot_have_it() {
    for (differences, focus, reason) in [
        (json!({ "readonly": true }), "has", Reason::TargetNotFillable),
        (json!({ "kind": "select" }), "has", Reason::TargetNotFillable),
        (json!({}), "lost", Reason::FocusLost),
        (json!({}), "refused", Reason::TargetNotFocusable),
    ] {
        let agent = with_field(differences);
        agent.page.state().answers.insert("Focus", json!(focus));
        agent.on_target("fill", json!({ "value": "a" })).took(0).fails(reason);
        agent.world.pass(10);
        assert!(agent.page.count("input") == 0 && !agent.page.state().is_armed);
    }
}

#[test]
fn a_secret_that_was_filled_in_is_masked_in_every_later_reply() {
    let agent = with_field(json!({ "clues": "password" }));
    agent.on_target("fill", json!({ "value": "Hunter2-secret" })).ok();
    agent.page.show("You typed Hunter2-secret");
    let text = agent.run("observe", json!({})).ok().to_string();
    let error =
        agent.run("wait", json!({ "text": "no Hunter2-secret", "timeout": "1s" })).fails(Reason::Timeout).text();
    assert!(text.contains("You typed •••") && error.contains("ms for the text \"no •••\""), "{text} {error}");
}

#[test]
fn a_checkbox_that_is_right_already_is_not_clicked() {
    let agent = checkbox(|_| {});
    tick(&agent.page);
    check(&agent).ok();
    assert_eq!(agent.page.count("input"), 0);
}

#[test]
fn a_checkbox_gets_two_seconds_to_show_its_state() {
    check(&checkbox(|page| page.after(1500, tick))).took(1500).ok();
    let deaf = checkbox(|_| {});
    check(&deaf).took(2000).fails(Reason::StateUnchanged);
    assert_eq!(deaf.page.count("Press"), 1);
}

#[test]
fn a_checkbox_waits_for_a_slow_server() {
    check(&checkbox(|page| page.fetch("POST", 4000, tick))).took(4000).ok();
}

#[test]
fn a_checkbox_whose_server_is_too_slow_is_not_clicked_again() {
    let agent = checkbox(|page| page.fetch("POST", 14_000, tick));
    assert_eq!(check(&agent).fails(Reason::Timeout).effect_state(), EffectState::Unknown);
    let second = check(&agent);
    assert_eq!(second.took(5000).fails(Reason::Timeout).effect_state(), EffectState::None);
    assert_eq!(second.waits(), ["the server to answer an earlier check or uncheck"]);
    check(&agent).ok();
    assert_eq!(agent.page.count("Press"), 1);
}

#[test]
fn a_mixed_checkbox_may_take_two_clicks() {
    let agent = checkbox(|page| {
        let checked = &mut page.state().field["checked"];
        *checked = json!(!checked.is_null());
    });
    agent.page.state().field["checked"] = Value::Null;
    check(&agent).ok();
    assert_eq!(agent.page.count("Press"), 2);
}

#[test]
fn a_selection_that_the_page_takes_back_is_rejected() {
    let agent =
        with_field(json!({ "kind": "select", "options": [["Oslo", "no", true, false], ["Rome", "it", false, false]] }));
    agent.on_target("select", json!({ "value": ["Rome"] })).took(300).fails(Reason::ValueRejected);
    assert_eq!(agent.on_target("select", json!({ "value": ["oslo"] })).ok()["selected_values"], json!(["no"]));
}

#[test]
fn typing_stops_when_the_page_changes_under_it() {
    let agent = Agent::new();
    agent.page.on_input(|page| {
        if page.count("down") == 3 {
            page.commit("https://shop.test/next");
        }
    });
    let error = agent.on_target("type", json!({ "value": "abcdef" })).fails(Reason::PageChanged);
    assert!(error.message().ends_with("(after 3 of 6 characters)") && agent.page.count("down") == 3);
}

#[test]
fn a_ready_field_is_focused_as_it_is_found_and_any_other_once_it_is_judged() {
    let agent = with_field(json!({}));
    agent.on_target("fill", json!({ "value": "a", "no_changes": true })).ok();
    assert_eq!(agent.page.state().log, ["Find", "Finished", "input", "Text(\"a\")"]);

    agent.page.state().sighting["isDisabled"] = json!(true);
    agent.page.after(100, |page| page.fetch("GET", 60_000, |_| {}));
    agent.page.after(1000, |page| page.state().sighting["isDisabled"] = json!(false));
    let filled = agent.on_target("fill", json!({ "value": "b" }));
    assert_eq!((filled.ms < 1500, agent.page.count("Focus")), (true, 1));
}
