//! The person's settings, site rules, help and activity log.

use bsk_api::Reason;
use bsk_driver::{Area, Event, Senders};
use serde_json::{Value, json};

use crate::fake::{Agent, Page, World};

const CLOSED: &str = "https://closed.test/";

fn ask_for_help(agent: &Agent, criteria: Value) -> crate::fake::Running {
    agent.start("request-help", json!({ "prompt": "Sign in", "completion_criteria": criteria, "timeout": "1m" }))
}

fn logged(world: &World) -> Vec<String> {
    let entries = world.intend(json!({ "op": "read_activity" }))["ok"].take();
    let line =
        |entry: &Value| format!("{}: {}", entry["command"].as_str().unwrap(), entry["outcome"].as_str().unwrap());
    entries.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn changes_of_settings_that_overlap_are_all_kept() {
    let world = World::new();
    for change in [json!({ "confirm_borrow": false }), json!({ "allow_help": false }), json!({ "label": "Work" })] {
        world.begin_intent(json!({ "op": "set", "change": change }), world.own_page());
    }
    world.pass(100);
    let settings = &world.popup()["settings"];
    assert_eq!(
        json!([settings["confirm_borrow"], settings["allow_help"], settings["label"]]),
        json!([false, false, "Work"])
    );
}

#[test]
fn only_our_own_page_outside_an_agents_tab_changes_a_setting() {
    let agent = Agent::new();
    let in_agents_tab = json!({ "origin": agent.world.own_page()["origin"], "tab": { "id": agent.page.tab } });
    for sender in [json!({ "origin": "https://shop.test" }), json!({}), in_agents_tab] {
        agent.world.begin_intent(json!({ "op": "set", "change": { "confirm_borrow": false } }), sender);
    }
    agent.world.pass(100);
    assert_eq!(agent.world.popup()["settings"]["confirm_borrow"], true);
}

#[test]
fn settings_that_cannot_be_read_or_written_stay_as_they_were() {
    for call in ["read", "write"] {
        let world = World::new();
        world.set(json!({ "allow_help": false }));
        world.browser.refusing.borrow_mut().push(call);
        assert!(world.intend(json!({ "op": "set", "change": { "allow_help": true } }))["error"].is_string());
        assert_eq!(world.popup()["settings"]["allow_help"], false);
    }
}

#[test]
fn a_screen_hears_of_a_change_at_once_and_otherwise_after_twenty_seconds() {
    let world = World::new();
    let watch = || {
        world.begin_intent(json!({ "op": "watch", "page": { "popup": "" }, "seen": world.popup() }), world.own_page())
    };
    let view = watch();
    assert_eq!(world.until(|| !view.borrow().is_null()), 20_000);
    let view = watch();
    world.start("session start", json!({}));
    assert!(world.until(|| view.borrow()["ok"]["sessions"][0].is_object()) < 20);
}

#[test]
fn turning_a_switch_off_settles_what_is_waiting() {
    let agent = Agent::new();
    let asked = agent.borrow(agent.world.theirs[1]);
    agent.world.await_prompt();
    agent.world.set(json!({ "confirm_borrow": false }));
    asked.finish().ok();
    let asked = ask_for_help(&agent, Value::Null);
    agent.world.await_prompt();
    agent.world.set(json!({ "allow_help": false }));
    assert_eq!(asked.finish().ok()["outcome"], "disabled");
}

#[test]
fn nothing_is_seen_of_a_tab_while_the_person_helps() {
    let agent = Agent::new();
    let asked = ask_for_help(&agent, Value::Null);
    agent.world.await_prompt();
    assert!(!agent.page.state().is_attached);
    agent.run("dialog status", json!({})).fails(Reason::HelpPending);
    agent.world.answer(true);
    assert_eq!(asked.finish().ok()["outcome"], "continued");
    assert!(agent.page.state().is_attached);
}

#[test]
fn help_ends_once_its_criteria_have_held_for_a_second() {
    let agent = Agent::new();
    agent.page.after(2000, |page| page.show("Welcome"));
    agent.page.after(2500, |page| page.state().texts.clear());
    agent.page.after(5000, |page| page.show("Welcome"));
    let outcome = ask_for_help(&agent, json!({ "any": [{ "text_exists": "Welcome" }] })).finish();
    assert!(outcome.ok()["outcome"] == "completed" && (6000..6300).contains(&outcome.ms), "{outcome:?}");
}

#[test]
fn help_that_nobody_gives_times_out() {
    let agent = Agent::new();
    assert_eq!(ask_for_help(&agent, Value::Null).finish().took(60_000).ok()["outcome"], "timed_out");
    assert_eq!(agent.world.prompts(), []);
}

#[test]
fn a_blocked_site_is_never_navigated_to() {
    let agent = Agent::new();
    agent.world.set_rule("closed.test", "block");
    agent.run("navigate", json!({ "url": CLOSED })).fails(Reason::SiteBlocked);
    assert_eq!(agent.page.count("navigate"), 0);
    assert_eq!(agent.world.browser.rules.borrow()[0].senders, Senders::Tabs(vec![agent.page.tab]));
    assert!(agent.page.state().interception.skips_service_workers);
}

#[test]
fn the_time_that_the_person_takes_over_a_site_is_not_the_commands() {
    let agent = Agent::new();
    agent.world.set_rule("closed.test", "ask");
    agent.page.on_navigation(|page| page.go("GET", CLOSED, 4000));
    let going = agent.start("navigate", json!({ "url": CLOSED, "timeout": "5s" }));
    agent.world.pass(4000);
    agent.world.answer(true);
    assert_eq!(going.finish().took(8000).ok()["reached"], "load");
}

#[test]
fn new_tabs_are_held_to_the_rules_from_before_an_input_until_six_seconds_after_it() {
    let agent = Agent::new();
    let holds =
        |page: &Page| page.browser.rules.borrow().iter().any(|rule| matches!(rule.senders, Senders::NewTabs { .. }));
    agent.world.set_rule("closed.test", "block");
    agent.page.on_input(move |page| assert!(holds(page)));
    agent.click().ok();
    assert!((6000..6020).contains(&agent.world.until(|| !holds(&agent.page))));
}

#[test]
fn a_new_tab_of_the_persons_that_is_caught_is_loaded_again_and_the_agents_is_not() {
    for is_persons in [true, false] {
        let agent = Agent::new();
        let browser = &agent.world.browser;
        agent.world.set_rule("closed.test", "block");
        agent.click().ok();
        let tab = browser.add_tab(agent.window, CLOSED);
        browser.emit(Event::TabBlocked { tab, url: "https://bank.test/".into() });
        agent.world.pass(50);
        browser.emit(Event::TabOpened {
            source: if is_persons { agent.world.theirs[0] } else { agent.page.tab },
            tab,
            url: CLOSED.into(),
        });
        agent.world.pass(1000);
        assert_eq!(browser.count("reload"), usize::from(is_persons));
    }
}

#[test]
fn no_input_is_sent_while_the_browser_refuses_the_rules() {
    let agent = Agent::new();
    agent.world.set_rule("closed.test", "block");
    agent.world.browser.refusing.borrow_mut().push("rules");
    agent.click().fails(Reason::BrowserError);
    assert_eq!(agent.page.count("input"), 0);
}

#[test]
fn a_consent_is_stored_at_once_and_comes_before_its_command() {
    let agent = Agent::new();
    agent.world.intend(json!({ "op": "clear_activity" }));
    agent.borrow_mail();
    assert_eq!(
        agent.world.browser.stored.borrow()[&(Area::Disk, "activity-0".into())]["entries"][0]["outcome"],
        "allowed"
    );
    assert_eq!(logged(&agent.world), ["consent borrow: allowed", "tab borrow: ok"]);
}

#[test]
fn a_write_that_falls_due_while_the_log_is_cleared_brings_nothing_back() {
    let agent = Agent::new();
    agent.run("tab list", json!({})).ok();
    agent.world.browser.slow.borrow_mut().insert("remove", 3000);
    agent.world.intend(json!({ "op": "clear_activity" }));
    agent.world.pass(5000);
    agent.world.restart();
    assert_eq!(logged(&agent.world), [""; 0]);
}

#[test]
fn the_log_keeps_its_latest_two_thousand_entries() {
    let agent = Agent::new();
    for _ in 0..2100 {
        agent.run("dialog status", json!({})).ok();
        agent.world.relay.heard.take();
    }
    agent.click().ok();
    agent.world.pass(2000);
    agent.world.restart();
    let entries = logged(&agent.world);
    assert!((1950..=2000).contains(&entries.len()) && entries.ends_with(&["click: ok".into()]));
}
