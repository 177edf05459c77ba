//! Loans in place, and what the person offers unasked.

use bsk_api::{Reason, TabId};
use bsk_driver::Event;
use serde_json::{Value, json};

use crate::fake::{Agent, World};

const OFFER_MS: u64 = 600_000;

fn offer(world: &World, tab: TabId) -> Value {
    world.intend(json!({ "op": "offer", "tab": tab }))
}

fn point(world: &World, tab: TabId) {
    world.intend(json!({ "op": "point", "tab": tab }));
    world.pass(100);
}

fn send(world: &World, note: &str) {
    assert_eq!(world.intend(json!({ "op": "send_point", "note": note })), json!({ "ok": null }));
    world.pass(100);
}

fn news(agent: &Agent) -> Vec<String> {
    let looking = agent.start("observe", json!({}));
    looking.finish().ok();
    looking.notices()
}

fn is_asked_for(agent: &Agent, tab: TabId) -> bool {
    let borrowed = agent.run("tab borrow", json!({ "tab": tab, "timeout": "1s" }));
    borrowed.result.is_err_and(|error| error.reason() == Reason::BorrowUnanswered)
}

#[test]
fn a_loan_in_place_is_never_moved_or_brought_to_the_front() {
    let agent = Agent::new();
    let (world, mail, shown) = (&agent.world, agent.world.theirs[1], agent.world.browser.count("activate"));
    let asked = agent.start("tab borrow", json!({ "tab": mail, "in_place": true, "reason": "To send\nthe draft" }));
    let view = world.intend(json!({ "op": "watch", "page": { "prompt": world.await_prompt().0 } }));
    assert_eq!(view["ok"]["ask"]["reason"], "To send the draft");
    world.answer(true);
    assert_eq!(asked.finish().ok()["in_place"], true);
    world.restart();
    agent.run("tab select", json!({ "tab": mail })).ok();
    assert_eq!(agent.click().ok()["tab_id"], mail);
    assert_eq!(agent.stop()["returned_tab_ids"], json!([mail]));
    assert_eq!((world.browser.count("move"), world.browser.count("activate")), (0, shown));
    assert!(!world.browser.page(mail).state().is_marked);
}

#[test]
fn an_offer_is_told_once_outlasts_the_worker_and_is_consent_to_one_loan_in_place() {
    let (agent, tab) = (Agent::new(), World::new().theirs[1]);
    offer(&agent.world, tab);
    agent.world.pass(100);
    agent.world.restart();
    assert!(news(&agent)[0].contains(&format!("`bsk tab borrow {tab}`")));
    assert_eq!(news(&agent).len(), 0);
    assert_eq!(agent.run("tab list", json!({ "scope": "user" })).ok()["tabs"][1]["offered"], true);
    assert_eq!(agent.borrow(tab).finish().ok()["in_place"], true);
    agent.run("tab return", json!({ "tab": tab })).ok();
    assert!(is_asked_for(&agent, tab));
}

#[test]
fn an_offer_ends_by_time_by_withdrawal_on_another_site_and_with_the_connection() {
    let endings: [fn(&World, TabId); 4] = [
        |world, _| world.pass(OFFER_MS),
        |world, tab| drop(world.intend(json!({ "op": "withdraw_offer", "tab": tab }))),
        |world, tab| world.browser.emit(Event::TabNavigated { tab, url: "https://bank.test/".into() }),
        |world, _| [false, true].into_iter().for_each(|connect| world.set(json!({ "connect": connect }))),
    ];
    for end in endings {
        let world = World::new();
        offer(&world, world.theirs[1]);
        end(&world, world.theirs[1]);
        world.until(|| world.relay.is_connected.get());
        assert_eq!(world.popup()["offers"], json!([]));
        assert!(is_asked_for(&world.agent(), world.theirs[1]));
    }
}

#[test]
fn a_blocked_site_cannot_be_offered_and_a_later_block_hides_the_offer() {
    let agent = Agent::new();
    offer(&agent.world, agent.world.theirs[2]);
    agent.world.set_rule("bank.test", "block");
    assert_eq!(news(&agent).len(), 0);
    agent.borrow(agent.world.theirs[2]).finish().fails(Reason::SiteBlocked);
    assert_eq!(offer(&agent.world, agent.world.theirs[2])["error"], "site_blocked");
}

#[test]
fn pointing_in_a_sessions_tab_holds_it_meanwhile_and_tells_only_that_session() {
    let agent = Agent::new();
    let (world, other) = (&agent.world, agent.world.agent());
    point(world, agent.page.tab);
    let clicking = agent.start("click", json!({ "target": "#go" }));
    world.browser.emit(Event::TabTouched(agent.page.tab));
    world.pass(5000);
    send(world, "This one");
    clicking.finish().fails(Reason::InterruptedByUser);
    assert_eq!(agent.page.state().hits, 0);
    let told = format!(r#"in tab {}: the person points at @e9 button "Go", and says "This one""#, agent.page.tab);
    assert_eq!((clicking.notices(), news(&other)), (vec![told], Vec::new()));
}

#[test]
fn pointing_gives_nothing_until_it_is_sent_and_a_ref_only_to_the_borrower() {
    let agent = Agent::new();
    let (world, mail) = (&agent.world, agent.world.theirs[1]);
    point(world, mail);
    let note = world.browser.tabs().into_iter().find(|tab| tab.url == "note.html").unwrap();
    world.browser.remove_window(note.window_id).unwrap();
    assert!(news(&agent).is_empty() && is_asked_for(&agent, mail));

    point(world, mail);
    send(world, "Answer this");
    assert!(news(&agent)[1].ends_with(r#"points at something in it, and says "Answer this""#));
    assert_eq!(world.browser.page(mail).count(""), 0);
    let borrowing = agent.borrow(mail);
    borrowing.finish().ok();
    assert!(borrowing.notices()[0].contains(r#"@e9 button "Go""#));
}
