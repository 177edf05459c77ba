//! When the guard asks, how long a command waits for that, and what stands in for it while the driver is off a tab.

use bsk_api::Reason;
use bsk_driver::{PageEvent, Senders};
use bsk_policy::{Carrier, barrier::Stops};
use serde_json::json;

use crate::fake::{Agent, IDLE_MS, Page, World, held};

fn send(page: &Page, name: &str) {
    let mut change = held(name, "POST", &format!("https://shop.test/{name}"));
    change.request.carrier = Carrier::Call;
    page.emit(PageEvent::Held(change.into()));
}

fn confirming() -> Agent {
    let world = World::new();
    world.set_rule("shop.test", "confirm");
    let agent = world.agent();
    agent.page.on_input(|page| send(page, "pay"));
    agent
}

fn is_barred(page: &Page) -> bool {
    let rules = page.browser.rules.borrow();
    rules.iter().any(|rule| rule.barrier.stops == Stops::Changes && rule.senders == Senders::Tabs(vec![page.tab]))
}

#[test]
fn a_command_waits_for_the_answer_and_has_its_time_anew() {
    let agent = confirming();
    let click = agent.start("click", json!({ "target": "#go", "timeout": "5s", "expect": "Paid" }));
    agent.world.pass(4500);
    assert_eq!([agent.page.count("park pay"), agent.page.count("release")], [1, 0]);
    agent.world.answer(true);
    agent.page.after(3000, |page| page.show("Paid"));
    click.finish().ok();
    assert_eq!(agent.page.count("release pay"), 1);
}

#[test]
fn silence_denies_at_the_commands_timeout_and_after_a_minute_at_most() {
    for (timeout, ms) in [("5s", 5000), ("10m", 60_000)] {
        let agent = confirming();
        agent.on_target("click", json!({ "timeout": timeout })).took(ms).fails(Reason::ChangeUnanswered);
        agent.world.pass(10);
        assert_eq!([agent.page.count("abort pay"), agent.page.count("release")], [1, 0]);
    }
}

#[test]
fn one_denial_ends_all_the_requests_of_a_step() {
    let agent = confirming();
    agent.page.on_input(|page| ["one", "two", "three"].into_iter().for_each(|name| send(page, name)));
    let click = agent.start("click", json!({ "target": "#go" }));
    agent.world.answer(false);
    click.finish().fails(Reason::ChangeDenied);
    agent.world.pass(100);
    assert_eq!((agent.page.count("abort"), agent.page.count("release"), agent.world.prompts()), (3, 0, vec![]));
}

#[test]
fn a_change_is_asked_about_for_five_seconds_after_an_input_and_only_told_later() {
    for (after_ms, prompts) in [(4000, 1), (6000, 0)] {
        let agent = confirming();
        agent.page.on_input(Page::change);
        agent.click().ok();
        agent.page.after(after_ms, |page| send(page, "late"));
        agent.world.pass(after_ms + 100);
        assert_eq!((agent.world.prompts().len(), agent.page.count("abort late")), (prompts, 1 - prompts));
        let look = agent.start("observe", json!({}));
        look.finish().ok();
        assert_eq!(look.notices().len(), 1 - prompts);
    }
}

#[test]
fn a_rule_that_comes_while_the_person_is_asked_overrules_their_yes() {
    let agent = confirming();
    let click = agent.start("click", json!({ "target": "#go" }));
    agent.world.await_prompt();
    agent.world.set_rule("shop.test", "read");
    agent.world.answer(true);
    click.finish().fails(Reason::SiteReadOnly);
    assert_eq!(agent.page.count("release"), 0);
}

#[test]
fn a_tab_is_never_without_both_the_driver_and_its_barriers() {
    let agent = World::new().agent_with(json!({ "sites": ["shop.test"] }));
    let (world, page) = (&agent.world, &agent.page);
    assert!(!is_barred(page) && page.state().interception.changes);
    agent.order("pause");
    world.until(|| !page.state().is_attached);
    assert!(is_barred(page));
    agent.resume("");
    world.until(|| !is_barred(page));
    assert!(page.state().is_attached);

    world.restart();
    world.until(|| is_barred(page));
    agent.run("observe", json!({})).ok();
    assert!(!is_barred(page));
    world.pass(IDLE_MS - 100);
    world.until(|| !page.state().is_attached);
    assert!(is_barred(page));
}
