//! From a target to input that lands on it.

use bsk_api::{EffectState, Reason};
use bsk_driver::{FrameEvent, PageEvent};
use serde_json::{Value, json};

use crate::fake::{Agent, Page};

/// A page whose element is seen with these differences, and that reacts to input at once.
fn seeing(differences: Value) -> Agent {
    let agent = Agent::new();
    differences.as_object().unwrap().iter().for_each(|(key, value)| agent.page.state().sighting[key] = value.clone());
    agent.page.on_input(Page::react);
    agent
}

fn motion(key: &str, value: Value) -> Value {
    json!({ "isAnimated": false, "isRestyled": false, "watchedFor": 9000, key: value })
}

fn glimpses(step: f64, frames: u32) -> Value {
    json!([{ "centre": [10, 20], "frames": 0 }, { "centre": [10.0 + step, 20], "frames": frames }])
}

#[test]
fn a_ready_target_is_found_and_judged_in_one_message() {
    let agent = seeing(json!({}));
    agent.on_target("click", json!({ "no_changes": true })).took(0).ok();
    assert_eq!(agent.page.state().log, ["Find", "Finished", "input", "Move", "Press(Left, 1)", "Release(Left, 1)"]);
}

#[test]
fn a_click_is_heard_of_without_waiting_for_the_next_frame() {
    let agent = seeing(json!({}));
    agent.page.state().defers_tasks = true;
    agent.on_target("click", json!({ "no_changes": true })).took(0).ok();
    assert_eq!(agent.page.count("Disarm"), 0, "it would have been sent after a wait");
}

#[test]
fn each_obstacle_is_named_at_the_deadline_and_nothing_is_touched() {
    for (differences, reason, awaited) in [
        (json!({ "isVisible": false }), Reason::ElementNotVisible, "#go to be visible"),
        (json!({ "isDisabled": true }), Reason::ElementDisabled, "#go to be enabled"),
        (json!({ "isSame": false }), Reason::ElementNotStable, "#go to stand still"),
        (json!({ "point": null }), Reason::ElementNotVisible, "#go to come into view"),
        (json!({ "point": null, "cover": 7 }), Reason::ElementCovered, "#go to be uncovered"),
    ] {
        let agent = seeing(differences);
        let outcome = agent.click();
        assert_eq!((outcome.fails(reason).effect_state(), agent.page.count("input")), (EffectState::None, 0));
        assert_eq!(outcome.waits(), [awaited]);
        assert!((5000..5400).contains(&outcome.ms));
    }
}

#[test]
fn a_target_is_clicked_soon_after_it_appears() {
    let agent = seeing(json!({}));
    agent.page.state().matches = 0;
    agent.page.after(3000, |page| {
        page.state().matches = 1;
        page.change();
    });
    agent.click().took(3000).ok();
}

#[test]
fn a_stale_ref_fails_at_once_and_a_missing_selector_at_the_deadline() {
    let agent = Agent::new();
    agent.page.state().matches = 0;
    agent.run("click", json!({ "ref": "@e9" })).took(0).fails(Reason::RefNotFound);
    assert!(agent.click().fails(Reason::SelectorNotFound).text().contains("ms for #go to appear"));
}

#[test]
fn several_matches_are_listed_without_waiting() {
    let agent = Agent::new();
    agent.page.state().matches = 2;
    let error = agent.click().took(0).fails(Reason::AmbiguousTarget);
    assert_eq!(error.detail("matches"), Some(&json!(["@e9 button \"Go\"", "@e9 button \"Go\""])));
}

#[test]
fn a_page_that_gets_no_input_stops_watching_for_it() {
    let agent = seeing(json!({ "isDisabled": true }));
    let clicking = agent.start("click", json!({ "target": "#go" }));
    agent.world.until(|| agent.page.count("Changed") == 3);
    assert!(!agent.page.state().is_armed, "the person's own clicks would be stopped while it waits");
    clicking.cancel();
    clicking.finish().fails(Reason::Interrupted);
}

#[test]
fn a_disabled_element_can_be_hovered() {
    let agent = seeing(json!({ "isDisabled": true }));
    agent.on_target("hover", json!({ "settle": "300ms" })).took(300).ok();
}

#[test]
fn a_short_animation_is_waited_out_and_an_endless_one_is_followed() {
    let agent = seeing(json!({ "motion": motion("animationLeft", json!(700)) }));
    agent.page.after(700, |page| page.state().sighting["motion"] = motion("isAnimated", json!(true)));
    agent.page.state().sighting["followed"] = glimpses(0.0, 0);
    assert!((700..1000).contains(&agent.click().ms));
    assert_eq!((agent.page.count("Inspect"), agent.page.state().hits), (1, 1));
}

#[test]
fn whatever_may_be_moving_is_followed_before_it_is_clicked() {
    for (key, value) in
        [("isAnimated", json!(true)), ("isRestyled", json!(true)), ("scrolledAgo", json!(20)), ("watchedFor", json!(5))]
    {
        seeing(json!({ "motion": motion(key, value.clone()), "followed": glimpses(2.0, 1) }))
            .click()
            .fails(Reason::ElementNotStable);
        seeing(json!({ "motion": motion(key, value), "followed": glimpses(0.1, 1) })).click().took(0).ok();
    }
}

#[test]
fn a_frame_that_was_not_drawn_is_no_sign_of_rest() {
    let agent = seeing(json!({ "motion": motion("isRestyled", json!(true)), "followed": glimpses(0.0, 0) }));
    agent.click().fails(Reason::ElementNotStable);
}

#[test]
fn a_step_between_two_attempts_counts_while_no_frame_was_drawn() {
    let agent = seeing(json!({ "motion": motion("isRestyled", json!(true)), "followed": glimpses(0.0, 0) }));
    let clicking = agent.start("click", json!({ "target": "#go" }));
    agent.world.until(|| agent.page.count("Inspect") == 1);
    agent.page.state().sighting["followed"] =
        json!([{ "centre": [50, 20], "frames": 1 }, { "centre": [50, 20], "frames": 2 }]);
    clicking.finish().ok();
    assert_eq!(agent.page.count("Inspect"), 3);
}

#[test]
fn it_scrolls_only_for_a_target_that_is_otherwise_ready() {
    let agent = seeing(json!({ "point": null, "pointAfterScrolling": [5, 6], "isDisabled": true }));
    agent.click().fails(Reason::ElementDisabled);
    assert_eq!(agent.page.count("Inspect"), 0);
    agent.page.state().sighting["isDisabled"] = json!(false);
    assert_eq!(agent.click().ok()["y"], 6.0);
}

#[test]
fn a_point_at_the_viewports_end_waits_for_the_debugging_bar() {
    let agent = seeing(json!({ "roomBelow": 10, "documentAge": 200 }));
    agent.page.after(250, |page| page.state().sighting["documentAge"] = json!(600));
    agent.click().took(300).ok();
    seeing(json!({ "roomBelow": 100, "documentAge": 200 })).click().took(0).ok();
}

#[test]
fn input_that_was_stopped_is_sent_again() {
    let agent = seeing(json!({}));
    agent.page.state().verdicts.extend(["miss", "miss"]);
    agent.click().ok();
    assert_eq!((agent.page.count("Press"), agent.page.state().hits), (3, 1));
}

#[test]
fn input_that_may_have_landed_is_never_sent_again() {
    for (verdict, reason, effect) in [
        ("none", Reason::InputUnconfirmed, EffectState::Unknown),
        ("partial", Reason::InputInterrupted, EffectState::Committed),
    ] {
        let agent = seeing(json!({}));
        agent.page.state().verdicts.push_back(verdict);
        assert_eq!((agent.click().fails(reason).effect_state(), agent.page.count("Press")), (effect, 1));
    }
}

#[test]
fn a_press_that_got_no_click_is_no_success() {
    let agent = seeing(json!({}));
    agent.page.state().answers.insert("Finished", json!({ "verdict": "hit", "dropped": false, "lost": true }));
    assert_eq!(agent.click().fails(Reason::ClickLost).effect_state(), EffectState::Committed);
}

#[test]
fn a_click_counts_though_the_document_goes_before_it_can_say_so() {
    let agent = Agent::new();
    agent.page.on_input(|page| {
        page.commit("https://shop.test/next");
        page.load();
    });
    assert_eq!(agent.click().ok()["changes"]["url"], "https://shop.test/next");
    assert_eq!(agent.page.count("Press"), 1);
}

#[test]
fn the_shortest_timeout_still_gets_one_full_attempt() {
    let agent = seeing(json!({}));
    agent.on_target("click", json!({ "timeout": "0ms" })).ok();
    assert_eq!(agent.page.state().hits, 1);
}

#[test]
fn a_command_goes_on_when_the_driver_is_thrown_off_the_page() {
    let agent = seeing(json!({}));
    agent.page.state().matches = 0;
    agent.page.after(500, |page| page.emit(PageEvent::Dropped));
    agent.page.after(1000, |page| page.state().matches = 1);
    agent.click().ok();
    assert_eq!(agent.world.browser.count("attach"), 2);
}

#[test]
fn a_held_key_is_released_when_the_command_is_cancelled() {
    let agent = Agent::new();
    let pressing = agent.start("press", json!({ "key": "Shift+a", "hold_ms": 9000 }));
    agent.world.pass(1000);
    pressing.cancel();
    assert_eq!(pressing.finish().took(1000).fails(Reason::Interrupted).effect_state(), EffectState::Committed);
    let keys: Vec<_> = agent.page.state().log.iter().filter(|line| line.contains(' ')).cloned().collect();
    assert_eq!(keys, ["down Shift", "down A", "up A", "up Shift"]);
}

#[test]
fn a_drag_lets_go_of_the_button_when_its_goal_vanishes() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.state().sighting["isVisible"] = json!(false));
    agent.on_target("drag", json!({ "to": "#bin", "timeout": "1s" })).fails(Reason::ElementNotVisible);
    assert!(agent.page.state().log.ends_with(&["Release(Left, 0)".into(), "drags false".into()]));
}

#[test]
fn with_other_frames_to_search_the_target_is_looked_at_only_afterwards() {
    let agent = seeing(json!({}));
    agent.click().ok();
    let found = FrameEvent::Found { parent: Some("top".into()), url: "https://ads.test/".into(), is_top: false };
    agent.page.emit(PageEvent::Frame("ad".into(), found));
    agent.world.pass(10);
    agent.click().fails(Reason::AmbiguousTarget);
    assert_eq!(agent.page.count("StandDown"), 0);
}

#[test]
fn the_persons_input_is_not_stopped_while_the_debugging_bar_is_waited_for() {
    let agent = seeing(json!({ "roomBelow": 10, "documentAge": 100 }));
    agent.start("click", json!({ "target": "#go" }));
    agent.world.pass(200);
    assert!(agent.page.count("Find") == 1 && !agent.page.state().is_armed);
}

#[test]
fn a_wheel_whose_page_left_before_it_was_sent_is_aimed_again() {
    let agent = seeing(json!({}));
    agent.page.state().answers.insert("measure", Value::Null);
    agent.on_target("wheel", json!({ "delta_y": 100 })).ok();
    assert_eq!((agent.page.count("measure"), agent.page.count("Wheel")), (2, 1));
}
