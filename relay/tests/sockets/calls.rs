//! Routing a call, and carrying its frames.

use bsk_wire::{CHUNK_BYTES, CHUNK_WINDOW, Fault, Frame, Header};

use crate::support::{Caller, Daemon};

fn frame(header: Header, payload: impl Into<Vec<u8>>) -> Frame {
    Frame { header, payload: payload.into() }
}

#[tokio::test]
async fn a_call_goes_to_the_browser_that_announces_its_address() {
    let daemon = Daemon::start().await;
    let (mut a, mut b) = (daemon.browser("a", &["x"]).await, daemon.browser("b", &["y"]).await);
    let mut caller = daemon.caller().await;
    caller
        .send(frame(Header::Call { id: Caller::ID, to: Some("y".into()), wait_ms: 0, limit_ms: None }, b"\xffquestion"))
        .await;
    let mut call = b.receive().await.unwrap();
    assert_eq!(call.payload, b"\xffquestion");
    b.send(frame(Header::Reply { id: *call.header.call_id().unwrap() }, "answer")).await;
    assert_eq!(caller.receive().await, frame(Header::Reply { id: Caller::ID }, "answer"));
    // Neither hears more: no call for the one, and no cancel for the other.
    a.ping().await;
    b.ping().await;
}

#[tokio::test]
async fn addresses_follow_the_latest_announcement() {
    let daemon = Daemon::start().await;
    let (mut browser, mut caller) = (daemon.browser("a", &["old"]).await, daemon.caller().await);
    browser.announce("a", &["new"], false).await;
    caller.call(Some("old"), 0).await;
    assert_eq!(caller.fault().await, Fault::UnknownAddress);
    caller.call(Some("new"), 0).await;
    browser.called().await;
}

#[tokio::test]
async fn a_call_that_several_browsers_could_take_goes_to_none() {
    let daemon = Daemon::start().await;
    let _all =
        [daemon.browser("a", &["work"]).await, daemon.browser("b", &["work"]).await, daemon.browser("c", &[]).await];
    let mut caller = daemon.caller().await;
    for (to, expected) in [(None, "abc"), (Some("work"), "ab")] {
        caller.call(to, 0).await;
        let Fault::Ambiguous { peers } = caller.fault().await else { panic!("{to:?}") };
        assert_eq!(peers.into_iter().map(|status| status.peer.id).collect::<String>(), expected);
    }
}

#[tokio::test]
async fn callers_that_use_the_same_id_get_their_own_replies() {
    let daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &[]).await;
    let ((mut first, one), (mut second, two)) = (daemon.call(&mut browser).await, daemon.call(&mut browser).await);
    browser.send(frame(Header::Reply { id: two }, "second")).await;
    browser.send(frame(Header::Reply { id: one }, "first")).await;
    assert_eq!(first.receive().await.payload, b"first");
    assert_eq!(second.receive().await.payload, b"second");
}

#[tokio::test]
async fn a_browser_cannot_answer_the_call_of_another() {
    let daemon = Daemon::start().await;
    let mut called = daemon.browser("a", &[]).await;
    let (mut caller, id) = daemon.call(&mut called).await;
    let mut other = daemon.browser("b", &[]).await;
    other.send(frame(Header::Reply { id }, "forged")).await;
    other.ping().await;
    called.send(frame(Header::Reply { id }, "real")).await;
    assert_eq!(caller.receive().await.payload, b"real");
}

#[tokio::test]
async fn a_caller_that_hangs_up_cancels_its_call() {
    let daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &[]).await;
    let (caller, id) = daemon.call(&mut browser).await;
    drop(caller);
    assert_eq!(browser.receive().await, Some(Header::Cancel { id }.into()));
}

#[tokio::test]
async fn a_cancelled_call_still_gets_its_reply() {
    let daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &[]).await;
    let (mut caller, id) = daemon.call(&mut browser).await;
    caller.send(Header::Cancel { id: Caller::ID }).await;
    assert_eq!(browser.receive().await, Some(Header::Cancel { id }.into()));
    browser.send(Header::Reply { id }).await;
    assert_eq!(caller.receive().await.header, Header::Reply { id: Caller::ID });
    // A cancel that crosses the reply is no error.
    caller.send(Header::Cancel { id: Caller::ID }).await;
    assert_eq!(caller.browsers().await, ["a"]);
}

#[tokio::test]
async fn a_call_is_lost_with_its_connection_and_never_sent_again() {
    let daemon = Daemon::start().await;
    let mut old = daemon.browser("a", &[]).await;
    let (mut caller, _) = daemon.call(&mut old).await;
    let mut new = daemon.browser("a", &[]).await;
    assert_eq!(caller.fault().await, Fault::PeerLost);
    assert_eq!(caller.browsers().await, ["a"]);
    new.ping().await;

    let (mut caller, _) = daemon.call(&mut new).await;
    drop(new);
    assert_eq!(caller.fault().await, Fault::PeerLost);
}

#[tokio::test]
async fn chunks_and_their_acks_flow_both_ways_in_order() {
    let daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &[]).await;
    let (mut caller, id) = daemon.call(&mut browser).await;
    let chunks = || (0..CHUNK_WINDOW as u8).map(|number| vec![number; CHUNK_BYTES]);
    let at_browser = async {
        for chunk in chunks() {
            browser.send(Header::Ack { id }).await;
            assert!(browser.receive().await == Some(frame(Header::Chunk { id }, chunk)));
        }
        for chunk in chunks() {
            browser.send(frame(Header::Chunk { id }, chunk)).await;
        }
        assert_eq!(browser.receive().await, Some(Header::Ack { id }.into()));
    };
    let at_caller = async {
        for chunk in chunks() {
            assert_eq!(caller.receive().await.header, Header::Ack { id: Caller::ID });
            caller.send(frame(Header::Chunk { id: Caller::ID }, chunk)).await;
        }
        for chunk in chunks() {
            assert!(caller.receive().await == frame(Header::Chunk { id: Caller::ID }, chunk));
        }
        caller.send(Header::Ack { id: Caller::ID }).await;
    };
    tokio::join!(at_browser, at_caller);
}

#[tokio::test]
async fn a_slow_caller_misses_progress_but_not_its_reply() {
    let daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &[]).await;
    let (mut caller, id) = daemon.call(&mut browser).await;
    for _ in 0..40 {
        browser.send(frame(Header::Progress { id }, vec![0; 64 << 10])).await;
    }
    browser.send(Header::Reply { id }).await;
    browser.ping().await;
    let mut heard = 0;
    let last = loop {
        match caller.receive().await.header {
            Header::Progress { .. } => heard += 1,
            other => break other,
        }
    };
    assert_eq!(last, Header::Reply { id: Caller::ID });
    assert!((1..40).contains(&heard), "{heard}");
}

#[tokio::test]
async fn a_caller_that_stops_reading_loses_its_call_and_holds_up_no_other() {
    let daemon = Daemon::start().await;
    let mut browser = daemon.browser("a", &[]).await;
    let (mut stuck, id) = daemon.call(&mut browser).await;
    for _ in 0..40 {
        browser.send(frame(Header::Chunk { id }, vec![0; 64 << 10])).await;
    }
    let (mut other, other_id) = daemon.call(&mut browser).await;
    browser.send(Header::Reply { id: other_id }).await;
    assert_eq!(other.receive().await.header, Header::Reply { id: Caller::ID });
    while stuck.receive().await.header != Header::Fault(Fault::PeerLost) {}
    assert_eq!(browser.receive().await, Some(Header::Cancel { id }.into()));
}
