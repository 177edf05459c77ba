//! The person's tabs come only with consent, and go back.

use bsk_api::Reason;
use serde_json::json;

use crate::fake::{Agent, IDLE_MS, World};

#[track_caller]
fn assert_all_home(world: &World) {
    world.pass(5000);
    assert_eq!((world.tabs_in(world.home), world.prompts()), (world.theirs.into(), vec![]));
    for page in world.theirs.map(|tab| world.browser.page(tab)) {
        let state = page.state();
        assert!(!state.is_attached && !state.is_marked);
    }
}

#[test]
fn a_tab_moves_only_after_a_yes_and_goes_back_between_its_neighbours() {
    let agent = Agent::new();
    let (world, mail) = (&agent.world, agent.world.theirs[1]);
    let asked = agent.borrow(mail);
    world.pass(30_000);
    assert_eq!((world.tabs_in(world.home), world.browser.page(mail).state().is_attached), (world.theirs.into(), false));
    world.answer(true);
    asked.finish().ok();
    assert!(world.tabs_in(agent.window).contains(&mail));
    agent.run("tab return", json!({ "tab": mail })).ok();
    assert_all_home(world);
}

#[test]
fn silence_is_a_refusal_however_short_the_timeout() {
    for (timeout, ms) in [("0ms", 0), ("1m", 60_000)] {
        let agent = Agent::new();
        agent
            .run("tab borrow", json!({ "tab": agent.world.theirs[1], "timeout": timeout }))
            .took(ms)
            .fails(Reason::BorrowUnanswered);
        assert_all_home(&agent.world);
    }
}

#[test]
fn after_a_deny_nobody_may_ask_for_ten_seconds() {
    let world = World::new();
    let (one, other) = (world.agent(), world.agent());
    let asked = one.borrow(world.theirs[1]);
    world.answer(false);
    asked.finish().fails(Reason::BorrowDenied);
    world.pass(9000);
    other.borrow(world.theirs[0]).finish().fails(Reason::CoolDown);
    world.pass(1000);
    other.borrow_mail();
}

#[test]
fn closing_the_prompt_is_a_deny() {
    let agent = Agent::new();
    let asked = agent.borrow(agent.world.theirs[1]);
    agent.world.browser.remove_window(agent.world.await_prompt().1).unwrap();
    asked.finish().fails(Reason::BorrowDenied);
    assert_all_home(&agent.world);
}

#[test]
fn a_cancelled_command_takes_its_question_back_and_a_late_yes_moves_nothing() {
    let agent = Agent::new();
    let (asked, (ticket, _)) = (agent.borrow(agent.world.theirs[1]), agent.world.await_prompt());
    asked.cancel();
    asked.finish().fails(Reason::Interrupted);
    agent.world.intend(json!({ "op": "answer", "ticket": ticket, "yes": true, "note": "" }));
    assert_all_home(&agent.world);
}

#[test]
fn a_cancel_at_any_moment_after_the_yes_leaves_the_tab_lent_or_home_as_the_reply_says() {
    for delay in 0..15 {
        let agent = Agent::new();
        let asked = agent.borrow(agent.world.theirs[1]);
        agent.world.answer(true);
        agent.world.pass(delay);
        asked.cancel();
        match asked.finish().result {
            Ok(_) => assert!(agent.world.tabs_in(agent.window).contains(&agent.world.theirs[1])),
            Err(_) => assert_all_home(&agent.world),
        }
    }
}

#[test]
fn a_yes_does_not_cover_a_tab_that_has_gone_to_another_site_meanwhile() {
    let agent = Agent::new();
    let asked = agent.borrow(agent.world.theirs[1]);
    agent.world.await_prompt();
    agent.world.browser.page(agent.world.theirs[1]).commit("https://bank.test/");
    agent.world.answer(true);
    asked.finish().fails(Reason::TabChanged);
    assert_all_home(&agent.world);
}

#[test]
fn a_tab_that_closes_while_the_person_is_asked_ends_the_question() {
    let agent = Agent::new();
    let asked = agent.borrow(agent.world.theirs[1]);
    agent.world.await_prompt();
    agent.world.browser.remove_tab(agent.world.theirs[1], false).unwrap();
    asked.finish().took(10).fails(Reason::TabClosed);
}

#[test]
fn two_sessions_cannot_ask_for_one_tab() {
    let world = World::new();
    let (one, other) = (world.agent(), world.agent());
    one.borrow(world.theirs[1]);
    other.borrow(world.theirs[1]).finish().fails(Reason::BorrowConflict);
}

#[test]
fn a_return_is_tried_again_while_the_person_drags_a_tab() {
    let agent = Agent::new();
    let mail = agent.borrow_mail();
    agent.world.browser.refusing.borrow_mut().push("move");
    mail.after(2000, |page| page.browser.refusing.borrow_mut().clear());
    assert_eq!(agent.stop()["returned_tab_ids"], json!([mail.tab]));
    assert_all_home(&agent.world);
}

#[test]
fn a_loan_ends_with_its_session_however_that_ends() {
    let endings: [fn(&Agent); 4] = [
        |agent| agent.world.pass(IDLE_MS),
        |agent| drop(agent.world.intend(json!({ "op": "stop", "session": agent.id }))),
        |agent| agent.world.browser.emit(bsk_driver::Event::ControlCancelled(agent.page.tab)),
        |agent| agent.world.set(json!({ "connect": false })),
    ];
    for end in endings {
        let agent = Agent::new();
        agent.borrow_mail();
        end(&agent);
        assert_all_home(&agent.world);
    }
}

#[test]
fn closing_the_agent_window_brings_a_borrowed_tab_back() {
    let agent = Agent::new();
    agent.borrow_mail();
    agent.world.browser.remove_window(agent.window).unwrap();
    agent.world.pass(1000);
    let urls: Vec<_> = agent.world.browser.tabs().into_iter().map(|tab| tab.url).collect();
    assert_eq!(urls, ["https://news.test/", "https://mail.test/", "https://bank.test/"]);
}

#[test]
fn a_tab_does_not_go_back_with_the_agents_dialog_open() {
    let agent = Agent::new();
    let mail = agent.borrow_mail();
    mail.open_dialog("confirm");
    agent.stop();
    assert_eq!(mail.count("dialog false"), 1);
    assert_all_home(&agent.world);
}

#[test]
fn a_stuck_page_does_not_hold_up_its_return() {
    let agent = Agent::new();
    let mail = agent.borrow_mail();
    agent.start("download", json!({ "target": "#go" }));
    agent.world.pass(100);
    mail.block();
    assert!(agent.world.run("session stop", json!({ "id": agent.id })).ms < 1100);
    assert_all_home(&agent.world);
}
