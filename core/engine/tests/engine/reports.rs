//! Giving up early, `--expect`, the debounce, and what a report puts down to its action.

use bsk_api::{EffectState, Reason};
use bsk_driver::{Cause, PageEvent, Resource};
use serde_json::json;

use crate::fake::{Agent, Page, World};

fn patient() -> Agent {
    let agent = World::new().agent_with(json!({ "patience": "3s" }));
    agent.world.pass(5000);
    agent
}

#[test]
fn a_missing_target_on_a_page_at_rest_fails_after_the_patience_unless_a_timeout_is_given() {
    for (params, ms) in [(json!({}), 3000), (json!({ "timeout": "8s" }), 8000)] {
        let agent = patient();
        agent.page.state().matches = 0;
        let outcome = agent.on_target("click", params);
        outcome.fails(Reason::SelectorNotFound);
        assert!((ms..ms + 400).contains(&outcome.ms), "{}", outcome.ms);
    }
}

#[test]
fn the_patience_starts_when_the_page_has_stopped_loading() {
    let agent = patient();
    agent.page.state().matches = 0;
    agent.page.fetch("GET", 5000, |page| page.after(2000, |page| page.state().matches = 1));
    agent.on_target("click", json!({})).ok();
    assert_eq!(agent.page.state().hits, 1);
}

#[test]
fn an_expected_text_is_waited_for_and_its_absence_is_a_committed_failure() {
    let agent = patient();
    agent.page.on_input(|page| page.after(2500, |page| page.show("Order saved")));
    assert_eq!(agent.on_target("click", json!({ "expect": "saved" })).changes("lines"), ["+ \"Order saved\""]);
    let outcome = agent.on_target("click", json!({ "expect": "sent" }));
    assert_eq!(outcome.fails(Reason::TextNotShown).effect_state(), EffectState::Committed);
    assert!(outcome.ms < 7000 && agent.page.state().hits == 2);
}

#[test]
fn the_read_after_a_fill_pays_for_the_debounce_and_for_its_request() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.after(500, |page| page.fetch("GET", 700, |page| page.show("Lima"))));
    agent.on_target("fill", json!({ "value": "a" })).took(16).ok();
    assert!(agent.run("observe", json!({})).ok()["text"].as_str().unwrap().contains("Lima"));
    agent.run("observe", json!({})).took(0).ok();
}

#[test]
fn a_poll_or_a_request_for_statistics_does_not_end_the_wait_for_a_reaction() {
    for polls_before in [0, 2] {
        let agent = Agent::new();
        (0..polls_before).for_each(|_| agent.page.fetch("POST", 1, |_| {}));
        agent.world.pass(10);
        agent.page.on_input(|page| {
            page.after(50, |page| page.fetch("POST", 20, |_| {}));
            page.after(250, |page| page.show("Saved"));
        });
        assert_eq!(agent.click().changes("lines"), ["+ \"Saved\""]);
    }
}

#[test]
fn a_ripple_does_not_end_it_either() {
    let agent = Agent::new();
    agent.page.on_input(|page| {
        page.change();
        page.after(250, |page| page.show("Saved"));
    });
    assert_eq!(agent.click().changes("lines"), ["+ \"Saved\""]);
}

#[test]
fn only_the_failed_calls_of_the_action_itself_are_named() {
    fn call(page: &Page, path: &str) -> String {
        page.request("POST", &format!("https://shop.test/{path}"), Resource::Call)
    }
    let agent = Agent::new();
    let earlier = call(&agent.page, "earlier");
    agent.world.pass(10);
    agent.page.on_input(move |page| {
        for (id, status) in [(earlier.clone(), 500), (call(page, "fine"), 200), (call(page, "order"), 422)] {
            page.respond(&id, status, "text/plain");
            page.end_request(&id, None);
        }
        page.end_request(&call(page, "dropped"), Some(Cause::Aborted));
        page.end_request(&call(page, "lost"), Some(Cause::Other));
    });
    let failed = agent.click().changes("failed_requests");
    assert!(
        failed.len() == 2 && failed[0] == "422 POST https://shop.test/order" && failed[1].ends_with("/lost"),
        "{failed:?}"
    );
}

#[test]
fn a_change_between_two_commands_is_not_put_down_to_the_second() {
    let agent = Agent::new();
    agent.page.show("Saved");
    agent.page.emit(PageEvent::Stirred);
    agent.world.pass(10);
    agent.page.on_input(|page| page.show("Failed"));
    assert_eq!(agent.click().changes("lines"), ["+ (earlier) \"Saved\"", "+ \"Failed\""]);
}

#[test]
fn the_effect_is_unknown_if_the_tab_closes_before_a_change_is_answered() {
    for (method, effect) in [("POST", json!("unknown")), ("GET", json!(null))] {
        let agent = Agent::new();
        agent.run("tab create", json!({ "no_active": true })).ok();
        agent.page.on_input(move |page| {
            page.fetch(method, 1000, |_| {});
            page.after(100, |page| page.browser.remove_tab(page.tab, false).unwrap());
        });
        assert_eq!(agent.click().ok()["changes"]["effect_state"], effect);
    }
}
