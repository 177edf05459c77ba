//! Navigations, whatever the order and the timing of their events.

use bsk_api::{EffectState, Reason, navigate::WaitUntil};
use bsk_driver::{Cause, Course, FrameEvent, PageEvent, Source};
use serde_json::json;

use crate::fake::{Agent, Outcome, Page, SHOP, held};

const NEXT: &str = "https://shop.test/next";

fn navigate_that(course: impl Fn(&Page) + 'static) -> Outcome {
    let agent = Agent::new();
    agent.page.on_navigation(course);
    agent.run("navigate", json!({ "url": NEXT, "timeout": "5s" }))
}

#[test]
fn each_stage_is_waited_for_and_no_longer() {
    for (stage, ms) in [("commit", 100), ("domcontentloaded", 300), ("load", 700), ("networkidle", 1500)] {
        let agent = Agent::new();
        agent.page.on_navigation(|page| {
            page.set_off("GET", NEXT);
            page.after(100, |page| page.commit(NEXT));
            for (stage, ms) in
                [(WaitUntil::DomContentLoaded, 300), (WaitUntil::Load, 700), (WaitUntil::NetworkIdle, 1500)]
            {
                page.after(ms, move |page| page.frame(FrameEvent::Reached(stage)));
            }
        });
        assert_eq!(agent.run("navigate", json!({ "url": NEXT, "wait_until": stage })).took(ms).ok()["reached"], stage);
    }
}

#[test]
fn a_server_that_does_not_answer_is_a_timeout_in_the_result() {
    let arrival = navigate_that(|page| drop(page.set_off("GET", NEXT))).took(5000).ok();
    assert_eq!((&arrival["reached"], &arrival["final_url"]), (&json!("timeout"), &json!(SHOP)));
}

#[test]
fn an_error_page_is_a_failure_in_the_browsers_words() {
    let outcome = navigate_that(|page| {
        page.end_request(&page.set_off("GET", NEXT), Some(Cause::Other));
        page.commit(NEXT);
        page.load();
    });
    assert_eq!(outcome.fails(Reason::NavigationFailed).message(), format!("{NEXT} failed to load: Other"));
}

#[test]
fn a_page_that_stays_says_why() {
    let stays = |status, event: fn() -> Option<PageEvent>| {
        navigate_that(move |page| {
            let request = page.set_off("GET", NEXT);
            page.respond(&request, status, "text/csv");
            page.stay(&request, Cause::Aborted);
            page.after(300, move |page| event().into_iter().for_each(|event| page.emit(event)));
        })
    };
    assert_eq!(stays(204, || None).took(0).ok()["reached"], "no_content");
    assert_eq!(
        stays(200, || Some(PageEvent::DownloadStarted { name: "a.csv".into(), url: String::new() })).took(300).ok()["reached"],
        "download"
    );
    stays(200, || None).took(1000).fails(Reason::NavigationAborted);
}

#[test]
fn a_restored_page_may_stop_loading_before_it_has_arrived() {
    let outcome = navigate_that(|page| {
        page.frame(FrameEvent::NavigationStarted { url: NEXT.into(), course: Course::History });
        page.frame(FrameEvent::StoppedLoading);
        let restored = FrameEvent::Committed { parent: None, url: NEXT.into(), is_top: true, source: Source::Restore };
        page.after(200, |page| page.frame(restored));
    });
    assert_eq!(outcome.took(200).ok()["final_url"], NEXT);
}

#[test]
fn a_url_that_is_rewritten_on_the_way_out_does_not_end_the_wait() {
    let outcome = navigate_that(|page| {
        page.go("GET", NEXT, 900);
        page.frame(FrameEvent::MovedWithinDocument { url: format!("{SHOP}#leaving") });
    });
    assert_eq!(outcome.took(900).ok()["final_url"], NEXT);
}

#[test]
fn wait_for_navigation_counts_from_the_last_action() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.go("GET", NEXT, 50));
    agent.click().ok();
    let wait = || agent.run("wait-for-navigation", json!({ "timeout": "3s" }));
    assert_eq!(wait().took(0).ok()["reached"], "load");
    assert_eq!(wait().took(3000).ok()["reached"], "timeout");
}

#[test]
fn the_answer_to_a_form_is_reloaded_only_when_that_is_meant() {
    let agent = Agent::new();
    agent.page.on_input(|page| page.go("POST", NEXT, 50));
    agent.click().ok();
    agent.run("reload", json!({})).fails(Reason::FormResubmission);
    assert_eq!(agent.page.count("reload"), 0);
    agent.run("reload", json!({ "dialog": "accept" })).ok();
}

#[test]
fn a_reload_of_a_page_of_unknown_origin_is_judged_by_its_request() {
    for method in ["POST", "GET"] {
        let agent = Agent::new();
        let mail = agent.borrow_mail();
        mail.on_navigation(move |page| {
            let interception = page.state().interception;
            assert!(interception.requests && interception.skips_service_workers);
            page.emit(PageEvent::Held(held(&page.set_off(method, SHOP), method, SHOP).into()));
        });
        let outcome = agent.run("reload", json!({ "timeout": "1s" }));
        if method == "POST" {
            assert_eq!(outcome.fails(Reason::FormResubmission).effect_state(), EffectState::None);
        }
        assert_eq!((mail.count("abort"), mail.count("resume")), if method == "POST" { (1, 0) } else { (0, 1) });
        assert_eq!(mail.state().interception, Default::default());
    }
}

#[test]
fn a_stuck_page_is_thrown_away_after_three_seconds() {
    let agent = Agent::new();
    agent.page.block();
    let error = agent.run("observe", json!({ "timeout": "2s" })).took(2000).fails(Reason::Timeout);
    assert!(error.next_step().contains("`bsk reload`"));
    let arrival = agent.run("navigate", json!({ "url": NEXT })).took(3000).ok();
    assert!(arrival["final_url"] == NEXT && arrival["tab_id"] != agent.page.tab);
}

#[test]
fn a_crashed_tab_refuses_commands_until_it_is_reloaded() {
    let agent = Agent::new();
    agent.page.emit(PageEvent::Crashed);
    agent.click().took(0).fails(Reason::TabCrashed);
    agent.run("reload", json!({})).ok();
    agent.click().ok();
}

#[test]
fn a_look_is_taken_again_when_the_document_changes_under_it() {
    let agent = Agent::new();
    agent.page.go("GET", NEXT, 700);
    assert!(
        agent.run("observe", json!({})).took(700).ok()["text"].as_str().unwrap().starts_with(&format!("page {NEXT}"))
    );
}

#[test]
fn no_message_follows_a_tab_to_a_page_that_is_off_limits() {
    let agent = Agent::new();
    agent.page.state().matches = 0;
    agent.page.after(1000, |page| {
        page.commit("file:///etc/passwd");
        page.state().log.clear();
    });
    agent.click().fails(Reason::RestrictedTabUrl);
    agent.world.pass(1000);
    assert_eq!(agent.page.state().log, [""; 0]);
}
