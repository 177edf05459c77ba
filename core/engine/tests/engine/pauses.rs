//! The person pauses a session, works in its tabs, and resumes it.

use bsk_api::{EffectState, Reason};
use bsk_driver::{Event, PageEvent, Press};
use serde_json::{Value, json};

use crate::fake::{Agent, IDLE_MS, Running, SHOP};

fn pause_of(agent: &Agent) -> Value {
    agent.world.popup()["sessions"][0]["pause"].take()
}

fn start_click(agent: &Agent) -> Running {
    agent.start("click", json!({ "target": "#go" }))
}

#[test]
fn no_command_acts_looks_or_lifts_it_even_after_a_restart_and_a_long_time() {
    let agent = Agent::new();
    agent.order("pause");
    agent.world.restart();
    agent.world.pass(20 * IDLE_MS);
    for (method, params) in [
        ("click", json!({ "target": "#go" })),
        ("observe", json!({})),
        ("evaluate", json!({ "expression": "0" })),
        ("navigate", json!({ "url": "https://shop.test/b" })),
        ("tab list", json!({})),
        ("tab close", json!({ "tab": agent.page.tab })),
        ("dialog dismiss", json!({})),
        ("request-help", json!({ "prompt": "Resume me", "timeout": "30s" })),
    ] {
        let error = agent.run(method, params).took(30_000).fails(Reason::PausedByUser);
        assert_eq!(error.effect_state(), EffectState::None);
    }
    agent.run("screenshot", json!({ "peek": true })).took(0).fails(Reason::PausedByUser);
    assert_eq!((agent.page.count(""), agent.page.state().is_attached), (0, false));
    assert_eq!((pause_of(&agent), &**agent.world.browser.badge.borrow()), (json!("button"), "II"));
}

#[test]
fn a_command_behind_another_says_why_it_waited_too() {
    let agent = Agent::new();
    agent.order("pause");
    let _first = start_click(&agent);
    agent.run("observe", json!({ "timeout": "2s" })).took(2000).fails(Reason::PausedByUser);
}

#[test]
fn a_click_that_was_waiting_for_its_target_goes_on_after_it_and_hears_what_changed() {
    let agent = Agent::new();
    agent.page.state().matches = 0;
    let clicking = start_click(&agent);
    agent.world.pass(1000);
    agent.order("pause");
    agent.page.state().matches = 1;
    agent.page.state().texts.push("Coupon applied".into());
    agent.world.pass(25_000);
    assert_eq!(agent.page.state().hits, 0);
    agent.resume("");
    clicking.finish().ok();
    assert_eq!(agent.page.state().hits, 1);
    let [notice] = &clicking.notices()[..] else { panic!("{:?}", clicking.notices()) };
    assert!(notice.contains("had paused") && notice.contains(r#"+ "Coupon applied""#), "{notice}");
}

#[test]
fn a_note_or_another_page_holds_the_next_input_back_but_no_look() {
    let agent = Agent::new();
    agent.order("pause");
    let clicking = start_click(&agent);
    agent.world.pass(1000);
    agent.resume("Not that one");
    assert_eq!(clicking.finish().fails(Reason::InterruptedByUser).effect_state(), EffectState::None);
    assert_eq!(clicking.notices()[1], r#"the person says: "Not that one""#);

    agent.order("pause");
    agent.resume("Look again");
    agent.world.restart();
    let looking = agent.start("observe", json!({}));
    looking.finish().ok();
    assert!(looking.notices()[1].contains("Look again"));

    agent.order("take_over");
    agent.world.pass(100);
    agent.world.browser.edit(agent.page.tab, |tab| tab.url = "https://shop.test/other".into()).unwrap();
    agent.resume("");
    agent.click().fails(Reason::InterruptedByUser);
    assert_eq!(agent.page.state().hits, 0);
    agent.click().ok();
}

#[test]
fn nothing_but_a_look_is_done_once_the_person_has_changed_the_page() {
    let to_do = [("click", json!({ "target": "#go" })), ("reload", json!({})), ("navigate", json!({ "url": SHOP }))];
    for (method, params) in to_do {
        let agent = Agent::new();
        agent.order("take_over");
        let waiting = agent.start(method, params);
        agent.page.state().texts.push("Paid".into());
        agent.world.pass(1000);
        agent.resume("");
        assert_eq!(waiting.finish().fails(Reason::InterruptedByUser).effect_state(), EffectState::None);
        assert_eq!(agent.page.count(method) + agent.page.state().hits, 0);
    }
}

#[test]
fn a_stop_that_has_not_heard_the_note_leaves_the_tabs_and_passes_it_on() {
    let agent = Agent::new();
    agent.order("pause");
    agent.resume("Keep my draft");
    let stopping = agent.world.start("session stop", json!({ "id": agent.id }));
    stopping.finish().ok();
    assert!(stopping.notices()[1].contains("Keep my draft"));
    assert_eq!(agent.world.tabs_in(agent.window), [agent.page.tab]);
}

#[test]
fn the_criteria_of_a_request_for_help_are_not_looked_for_in_a_pause() {
    let agent = Agent::new();
    let criteria = json!({ "any": [{ "text_exists": "Balance" }] });
    let asking = agent.start("request-help", json!({ "prompt": "Sign in", "completion_criteria": criteria }));
    agent.world.await_prompt();
    agent.order("take_over");
    agent.page.state().texts.push("Balance".into());
    agent.world.pass(10_000);
    assert!(!asking.is_done());
    agent.resume("");
    assert_eq!(asking.finish().ok()["outcome"], "completed");
}

#[test]
fn typing_stops_at_the_next_key_and_says_how_far_it_came() {
    let agent = Agent::new();
    let (page, typed) = (agent.page.clone(), || agent.page.count("down"));
    agent.page.on_input(move |_| {
        if page.count("down") == 3 {
            page.emit(PageEvent::Pressed(Press::Key("KeyZ".into())));
        }
    });
    let error = agent.on_target("type", json!({ "value": "abcdefgh" })).fails(Reason::InterruptedByUser);
    assert!(error.message().contains("after 3 of 8"), "{error}");
    assert_eq!((typed(), error.effect_state(), pause_of(&agent)), (3, EffectState::Committed, json!("input")));
}

#[test]
fn a_click_that_has_landed_succeeds_and_shows_nothing_more() {
    let agent = Agent::new();
    agent.page.on_input(|page| {
        page.state().texts.push("Typed by the person".into());
        page.emit(PageEvent::Pressed(Press::Button));
    });
    let clicked = agent.click();
    assert!(clicked.changes("notes")[0].contains("paused") && clicked.changes("lines").is_empty());
}

#[test]
fn only_presses_that_the_agent_did_not_send_pause_it_and_none_during_help() {
    let agent = Agent::new();
    agent.click().ok();
    agent.run("press", json!({ "key": "Ctrl+k" })).ok();
    agent.run("request-help", json!({ "prompt": "Sign in", "wait": "1s" })).ok();
    agent.page.emit(PageEvent::Pressed(Press::Button));
    agent.world.browser.emit(Event::TabTouched(agent.page.tab));
    agent.world.browser.emit(Event::TabTouched(agent.world.theirs[0]));
    agent.world.answer(true);
    assert_eq!(pause_of(&agent), Value::Null);
    agent.world.pass(1000);
    agent.page.emit(PageEvent::Pressed(Press::Key("KeyK".into())));
    agent.world.pass(10);
    assert_eq!(pause_of(&agent), "input");
}

#[test]
fn its_end_leaves_the_person_their_work_and_returns_the_loans() {
    for (pause, is_by_agent, is_kept) in [("pause", true, true), ("take_over", false, true), ("pause", false, false)] {
        let agent = Agent::new();
        agent.borrow_mail();
        agent.order(pause);
        if is_by_agent {
            drop(agent.stop())
        } else {
            agent.order("stop")
        }
        agent.world.pass(5000);
        assert_eq!(agent.world.tabs_in(agent.world.home), agent.world.theirs);
        assert_eq!(agent.world.tabs_in(agent.window) == [agent.page.tab], is_kept, "{pause}");
        assert!(!is_kept || !agent.page.state().is_marked);
    }
}

#[test]
fn a_picture_is_taken_only_when_the_panel_asks_and_never_in_a_pause() {
    let agent = Agent::new();
    let picture = || agent.world.intend(json!({ "op": "picture", "session": agent.id }))["ok"].take();
    agent.click().ok();
    assert_eq!((agent.page.count("picture"), picture()), (0, json!("jpeg")));
    agent.order("take_over");
    agent.world.pass(100);
    assert_eq!(picture(), Value::Null);
    agent.resume("");
    agent.world.pass(100);
    assert_eq!(picture(), "jpeg");
}

#[test]
fn a_sign_in_asks_to_pass_beside_the_help_and_in_a_cool_down() {
    let agent = Agent::new();
    let world = &agent.world;
    world.set_rule("sso.test", "ask");
    world.set_rule("ads.test", "ask");
    world.set_rule("bank.test", "block");
    agent.run("request-help", json!({ "prompt": "Sign in", "wait": "1s" })).ok();
    let pass = |host: &str, answer: Option<bool>| {
        let url = format!("https://{host}/");
        agent.page.state().log.clear();
        world.browser.edit(agent.page.tab, |tab| tab.url = url.clone()).unwrap();
        world.browser.emit(Event::TabBlocked { tab: agent.page.tab, url });
        world.pass(100);
        assert_eq!(world.prompts().len(), 1 + usize::from(answer.is_some()));
        answer
            .map(|yes| world.intend(json!({ "op": "answer", "ticket": world.prompts()[1].0, "yes": yes, "note": "" })));
        world.pass(100);
        agent.page.state().log.join(", ")
    };
    assert_eq!(pass("ads.test", Some(false)), "explain Asking, explain Denied");
    assert_eq!(pass("ads.test", None), "explain Denied");
    assert_eq!(pass("sso.test", Some(true)), "explain Asking, load blocked");
    assert_eq!(pass("bank.test", None), "explain Rule");
    assert_eq!(pass("shop.test", None), "");
}
