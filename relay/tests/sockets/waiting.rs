//! What the daemon waits for, and how long.

use std::fs;

use bsk_wire::{Fault, Header};
use futures_util::FutureExt;

use crate::support::{Caller, Daemon, IDLE, SECOND, announcement, own_extension};

fn is_held(caller: &mut Caller) -> bool {
    caller.0.receive().now_or_never().is_none()
}

#[tokio::test]
async fn a_call_waits_as_long_as_it_asks_for_a_first_browser() {
    let daemon = Daemon::start().await;
    let mut caller = daemon.caller().await;
    caller.call(None, 5000).await;
    daemon.pass(4 * SECOND).await;
    assert!(is_held(&mut caller));
    daemon.pass(2 * SECOND).await;
    assert_eq!(caller.fault().await, Fault::NoPeer { is_switched_off: false });
}

#[tokio::test]
async fn a_call_is_held_35_seconds_for_a_browser_that_was_just_there() {
    let daemon = Daemon::start().await;
    daemon.browser("a", &["x"]).await.leave().await;
    let (_other, mut caller) = (daemon.browser("b", &[]).await, daemon.caller().await);
    caller.call(Some("x"), 1).await;
    daemon.pass(34 * SECOND).await;
    assert!(is_held(&mut caller));
    daemon.pass(2 * SECOND).await;
    assert_eq!(caller.fault().await, Fault::NoPeer { is_switched_off: false });
}

#[tokio::test]
async fn a_call_is_not_held_past_its_own_limit() {
    let daemon = Daemon::start().await;
    daemon.browser("a", &["x"]).await.leave().await;
    let mut caller = daemon.caller().await;
    caller.send(Header::Call { id: Caller::ID, to: Some("x".into()), wait_ms: 5000, limit_ms: Some(3000) }).await;
    daemon.pass(2 * SECOND).await;
    assert!(is_held(&mut caller));
    daemon.pass(2 * SECOND).await;
    assert_eq!(caller.receive().now_or_never(), Some(Header::Fault(Fault::NoPeer { is_switched_off: false }).into()));
}

#[tokio::test]
async fn a_browser_that_was_switched_off_is_known_as_that_until_it_is_back() {
    let mut daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &["x"]).await;
    browser.send(Header::SwitchedOff).await;
    assert_eq!(browser.receive().await, None);
    daemon.restart().await;
    for is_switched_off in [true, false] {
        let mut caller = daemon.caller().await;
        caller.call(Some("x"), 0).await;
        assert_eq!(caller.fault().await, Fault::NoPeer { is_switched_off });
        daemon.browser("a", &[]).await.leave().await;
    }
}

#[tokio::test]
async fn a_held_call_is_delivered_when_its_browser_is_back_even_at_a_new_daemon() {
    let mut daemon = Daemon::start().await;
    daemon.browser("a", &["x"]).await.leave().await;
    daemon.restart().await;
    let mut caller = daemon.caller().await;
    caller.call(Some("x"), 1).await;
    daemon.pass(30 * SECOND).await;
    assert!(is_held(&mut caller));
    let mut browser = daemon.dial(&own_extension()).await.unwrap();
    browser.prove(&daemon.pairing, None).await.unwrap();
    browser.send(announcement("a", &["x"], false)).await;
    browser.called().await;
}

#[tokio::test]
async fn no_call_is_held_for_a_browser_that_was_closed_on_purpose_or_left_long_ago() {
    let mut daemon = Daemon::start().await;
    fs::write(daemon.file("recent.json"), r#"{"version":1,"peers":{"old":{"at_ms":1,"addresses":["x"]}}}"#).unwrap();
    daemon.restart().await;
    let fails_soon = async |caller: &mut Caller| {
        caller.call(Some("x"), 1).await;
        daemon.pass(SECOND).await;
        assert_eq!(
            caller.receive().now_or_never(),
            Some(Header::Fault(Fault::NoPeer { is_switched_off: false }).into())
        );
    };
    let mut caller = daemon.caller().await;
    fails_soon(&mut caller).await;
    let mut browser = daemon.browser("a", &["x"]).await;
    caller.send(Header::Forget { peer: "a".into() }).await;
    assert_eq!(browser.receive().await, None);
    fails_soon(&mut caller).await;
}

#[tokio::test]
async fn a_held_call_that_is_cancelled_is_never_delivered() {
    let daemon = Daemon::start().await;
    let mut caller = daemon.caller().await;
    caller.call(None, 5000).await;
    caller.send(Header::Cancel { id: Caller::ID }).await;
    assert_eq!(caller.fault().await, Fault::Cancelled);
    daemon.browser("a", &[]).await.ping().await;
}

#[tokio::test]
async fn the_first_of_two_browsers_to_find_a_new_daemon_is_not_taken_for_the_only_one() {
    let mut daemon = Daemon::start().await;
    for id in ["a", "b"] {
        daemon.browser(id, &[]).await.leave().await;
    }
    daemon.restart().await;
    let (_a, mut caller, mut asker) = (daemon.browser("a", &[]).await, daemon.caller().await, daemon.caller().await);
    caller.call(None, 5000).await;
    asker.send(Header::Status { wait_ms: 5000 }).await;
    daemon.pass(SECOND).await;
    let _b = daemon.browser("b", &[]).await;
    assert!(matches!(caller.fault().await, Fault::Ambiguous { .. }));
    assert_eq!(asker.report().await, ["a", "b"]);
}

#[tokio::test]
async fn after_a_change_of_port_a_call_and_a_status_wait_for_a_browser_to_read_its_pairing() {
    let mut daemon = Daemon::start().await;
    daemon.restart_as(true).await;
    let (mut caller, mut asker) = (daemon.caller().await, daemon.caller().await);
    caller.call(None, 5000).await;
    asker.send(Header::Status { wait_ms: 5000 }).await;
    daemon.pass(20 * SECOND).await;
    assert!(is_held(&mut caller) && is_held(&mut asker));
    let mut browser = daemon.dial(&own_extension()).await.unwrap();
    browser.prove(&daemon.pairing, None).await.unwrap();
    browser.send(announcement("a", &[], false)).await;
    browser.called().await;
    assert_eq!(asker.report().await, ["a"]);
}

#[tokio::test]
async fn a_browser_that_stops_pinging_is_dropped() {
    let daemon = Daemon::start().await;
    let (mut alive, _silent) = (daemon.browser("alive", &[]).await, daemon.browser("silent", &[]).await);
    daemon.pass(59 * SECOND).await;
    alive.ping().await;
    assert_eq!(daemon.browsers().await, ["alive", "silent"]);
    daemon.pass(2 * SECOND).await;
    assert_eq!(daemon.browsers().await, ["alive"]);
}

#[tokio::test]
async fn only_a_caller_or_a_busy_browser_keeps_the_daemon_running() {
    let daemon = Daemon::start().await;
    let caller = daemon.caller().await;
    daemon.pass(2 * IDLE).await;
    let mut browser = daemon.browser("a", &[]).await;
    drop(caller);
    for busy in [true, false] {
        assert!(!daemon.task.is_finished());
        browser.announce("a", &[], busy).await;
        for _ in 0..=IDLE.as_secs() / 50 {
            tokio::time::advance(50 * SECOND).await;
            browser.ping().await;
        }
    }
    assert!(daemon.task.is_finished());
}

#[tokio::test]
async fn a_shutdown_ends_the_daemon_and_withdraws_its_token() {
    let mut daemon = Daemon::start().await;
    let mut caller = daemon.caller().await;
    caller.send(Header::Shutdown).await;
    (&mut daemon.task).await.unwrap();
    assert!(!daemon.file("loopback.json").exists());
}
