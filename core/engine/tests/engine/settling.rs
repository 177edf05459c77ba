//! What an action waits for after its input, and what it then says.

use bsk_api::{EffectState, Reason, navigate::WaitUntil};
use bsk_driver::{Event, FrameEvent, PageEvent, Resource};
use serde_json::json;

use crate::fake::{Agent, Outcome, Page, TOP};

const NEXT: &str = "https://shop.test/next";
const STILL_RUNNING: &str = "a request is still running";

fn click_that(reaction: impl Fn(&Page) + 'static) -> Outcome {
    let agent = Agent::new();
    agent.page.on_input(reaction);
    agent.click()
}

fn keep_changing(page: &Page, frames: u32) {
    page.change();
    if frames > 0 {
        page.after(10, move |page| keep_changing(page, frames - 1));
    }
}

#[test]
fn an_immediate_reaction_ends_the_wait_after_one_frame() {
    assert_eq!(click_that(|page| page.show("Saved")).took(16).changes("lines"), ["+ \"Saved\""]);
}

#[test]
fn a_debounced_reaction_is_waited_for() {
    assert_eq!(
        click_that(|page| page.after(300, |page| page.show("Found"))).took(300).changes("lines"),
        ["+ \"Found\""]
    );
}

#[test]
fn a_click_without_any_reaction_ends_after_the_usual_debounce() {
    assert_eq!(click_that(|_| {}).took(400).ok()["changes"], json!({}));
}

#[test]
fn a_fill_does_not_wait_for_a_reaction_unless_the_field_suggests() {
    let agent = Agent::new();
    agent.on_target("fill", json!({ "value": "a" })).took(16).ok();
    agent.page.state().field["suggests"] = json!(true);
    agent.on_target("fill", json!({ "value": "b" })).took(650).ok();
}

#[test]
fn a_request_and_the_one_that_it_leads_to_are_waited_for() {
    let outcome = click_that(|page| page.fetch("GET", 500, |page| page.fetch("GET", 700, |page| page.show("Both"))));
    assert_eq!((outcome.took(1200).changes("lines"), outcome.changes("notes")), (vec!["+ \"Both\"".into()], vec![]));
}

#[test]
fn a_request_that_starts_after_the_debounce_is_waited_for() {
    let outcome = click_that(|page| page.after(300, |page| page.fetch("GET", 900, |page| page.show("Late"))));
    assert_eq!(outcome.took(1200).changes("lines"), ["+ \"Late\""]);
}

#[test]
fn a_request_that_outlasts_the_wait_leaves_the_effect_unknown() {
    let outcome = click_that(|page| page.fetch("POST", 60_000, |_| {}));
    assert_eq!(outcome.took(2000).changes("notes"), [STILL_RUNNING]);
    assert_eq!(outcome.ok()["changes"]["effect_state"], "unknown");
}

#[test]
fn requests_that_never_stop_following_each_other_end_the_wait_too() {
    fn again(page: &Page) {
        page.fetch("GET", 300, again);
    }
    assert_eq!(click_that(again).took(2000).changes("notes"), [STILL_RUNNING]);
}

#[test]
fn traffic_that_was_running_is_not_waited_for() {
    let agent = Agent::new();
    agent.page.fetch("GET", 60_000, |_| {});
    agent.page.on_input(Page::react);
    assert_eq!(agent.click().took(16).changes("notes"), [""; 0]);
}

#[test]
fn an_address_is_polling_from_its_second_call_and_for_ten_seconds() {
    for (calls, pause, waited) in [(1, 0, 900), (2, 0, 16), (2, 10_000, 900)] {
        let agent = Agent::new();
        (0..calls).for_each(|_| agent.page.fetch("GET", 1, |_| {}));
        agent.world.pass(pause + 10);
        agent.page.on_input(|page| {
            page.react();
            page.fetch("GET", 900, |_| {});
        });
        agent.click().took(waited).ok();
    }
}

#[test]
fn images_and_event_streams_are_not_waited_for() {
    let outcome = click_that(|page| {
        page.react();
        page.request("GET", "https://shop.test/a.png", Resource::Other);
        page.respond(&page.request("GET", "https://shop.test/live", Resource::Call), 200, "text/event-stream");
    });
    assert_eq!(outcome.took(16).changes("notes"), [""; 0]);
}

#[test]
fn a_page_is_waited_for_while_it_changes_and_for_a_second_at_most() {
    click_that(|page| keep_changing(page, 40)).took(400).ok();
    click_that(|page| keep_changing(page, 1000)).took(1000).ok();
}

#[test]
fn a_slide_needs_several_still_frames_and_a_fade_its_end() {
    for (report, frames) in [
        (json!({ "isRestyled": true, "scrolls": 0 }), 4..5),
        (json!({ "isRestyled": false, "scrolls": 0, "animationLeft": 500 }), 29..32),
    ] {
        let agent = Agent::new();
        agent.page.state().answers.insert("WatchFrame", report);
        agent.page.on_input(Page::react);
        agent.click().ok();
        assert!(frames.contains(&agent.page.count("WatchFrame")), "{}", agent.page.count("WatchFrame"));
    }
}

#[test]
fn a_page_that_does_not_answer_is_busy_and_not_quiet() {
    let outcome = click_that(|page| {
        page.after(5, Page::block);
        page.after(2500, Page::unblock);
    });
    assert_eq!(outcome.took(2500).changes("notes"), ["the page is busy"]);
}

#[test]
fn a_request_that_began_while_the_page_was_busy_is_reported() {
    let outcome = click_that(|page| {
        page.fetch("GET", 100, |page| {
            page.after(5, |page| {
                page.fetch("POST", 60_000, |_| {});
                page.block();
            });
            page.after(2400, Page::unblock);
        })
    });
    assert_eq!(outcome.changes("notes"), ["the page is busy", STILL_RUNNING]);
}

#[test]
fn a_navigation_is_followed_to_its_load() {
    assert_eq!(click_that(|page| page.go("GET", NEXT, 3000)).took(3000).ok()["changes"]["url"], NEXT);
}

#[test]
fn a_redirect_by_script_is_followed_too() {
    let outcome = click_that(|page| {
        page.go("GET", "https://shop.test/hop", 100);
        page.after(110, |page| page.go("GET", NEXT, 800));
    });
    assert_eq!(outcome.took(910).ok()["changes"]["url"], NEXT);
}

#[test]
fn a_page_whose_load_never_ends_is_reported_after_two_seconds() {
    let outcome = click_that(|page| {
        page.commit(NEXT);
        page.frame(FrameEvent::Reached(WaitUntil::DomContentLoaded));
    });
    assert_eq!(outcome.took(2000).ok()["changes"]["url"], NEXT);
}

#[test]
fn a_navigation_without_an_answer_is_said_to_be_under_way() {
    let outcome = click_that(|page| drop(page.set_off("POST", NEXT)));
    assert!(outcome.took(5000).changes("notes")[0].starts_with("a navigation is still under way"));
    assert_eq!(outcome.ok()["changes"]["effect_state"], "unknown");
}

#[test]
fn a_navigation_that_never_starts_is_given_up() {
    let outcome = click_that(|page| {
        page.frame(FrameEvent::NavigationRequested);
        page.change();
    });
    assert_eq!(outcome.took(500).changes("notes"), [""; 0]);
}

#[test]
fn a_child_frame_that_the_action_navigates_is_waited_for() {
    let outcome = click_that(|page| {
        let child = |page: &Page, event| page.emit(PageEvent::Frame("child".into(), event));
        child(page, FrameEvent::NavigationRequested);
        child(
            page,
            FrameEvent::Committed {
                parent: Some(TOP.into()),
                url: NEXT.into(),
                is_top: false,
                source: bsk_driver::Source::Load,
            },
        );
        page.change();
        page.after(900, move |page| child(page, FrameEvent::Reached(WaitUntil::Load)));
    });
    outcome.took(900).ok();
}

#[test]
fn no_changes_waits_for_a_navigation_and_for_nothing_else() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.fetch("POST", 900, |_| {}));
    agent.on_target("click", json!({ "no_changes": true })).took(0).ok();
    agent.page.on_input(|page| page.go("GET", NEXT, 900));
    agent.on_target("click", json!({ "no_changes": true })).took(900).ok();
}

#[test]
fn a_dialog_ends_the_wait_and_stays_open() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.open_dialog("confirm"));
    assert_eq!(agent.click().ok()["dialogs"][0]["handled"], "pending");
    agent.click().took(0).fails(Reason::DialogPending);
    assert_eq!(agent.run("dialog accept", json!({})).ok()["dialogs"][0]["handled"], "accepted");
}

#[test]
fn a_crash_after_the_input_is_an_error_that_says_the_page_was_touched() {
    let outcome = click_that(|page| page.after(100, |page| page.emit(PageEvent::Crashed)));
    assert_eq!(outcome.took(100).fails(Reason::TabCrashed).effect_state(), EffectState::Committed);
}

#[test]
fn a_cancel_while_the_server_is_silent_does_not_invite_a_repeat() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.fetch("POST", 60_000, |_| {}));
    let clicking = agent.start("click", json!({ "target": "#go" }));
    agent.world.pass(500);
    clicking.cancel();
    let error = clicking.finish().took(500).fails(Reason::Interrupted);
    assert!(error.effect_state() == EffectState::Unknown && error.next_step().starts_with("it may have worked"));
}

fn open_tab(page: &Page, announced_after: u64, opened_after: u64) {
    page.after(announced_after, |page| page.emit(PageEvent::WindowRequested { url: NEXT.into(), linked: false }));
    page.after(opened_after, |page| {
        let tab = page.browser.add_tab(page.browser.tab(page.tab).unwrap().window_id, NEXT);
        page.browser.emit(Event::TabOpened { source: page.tab, tab, url: NEXT.into() });
    });
}

#[test]
fn a_new_tab_is_reported_whichever_word_of_it_comes_first() {
    for (announced, opened) in [(0, 600), (100, 0)] {
        assert_eq!(
            click_that(move |page| open_tab(page, announced, opened)).ok()["changes"]["new_tabs"][0]["url"],
            NEXT
        );
    }
}

#[test]
fn a_window_that_was_blocked_is_not_waited_for_long() {
    let outcome = click_that(|page| page.emit(PageEvent::WindowRequested { url: NEXT.into(), linked: true }));
    assert_eq!(outcome.took(1000).ok()["changes"], json!({}));
}

#[test]
fn a_later_tab_is_the_agents_only_if_it_comes_soon_and_the_person_has_not_touched_the_page() {
    for (delay, is_touched, is_agents) in [(1000, false, true), (1000, true, false), (6000, false, false)] {
        let agent = Agent::new();
        agent.page.state().answers.insert("TouchedSince", json!(is_touched));
        agent.click().ok();
        open_tab(&agent.page, delay, delay);
        agent.world.pass(10_000);
        agent.stop();
        assert_eq!(agent.world.browser.tabs().iter().all(|tab| tab.url != NEXT), is_agents);
    }
}
