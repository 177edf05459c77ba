//! Who gets in.

use std::fs;

use bsk_relay::loopback;
use bsk_wire::{Fault, Header, MAX_FRAME_BYTES, PROTOCOL, Version, pairing::Pairing};
use futures_util::SinkExt;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::support::{Caller, Daemon, OTHER_EXTENSION, SECOND, own_extension};

/// Gives all that comes back before the connection closes.
async fn send_raw(port: u16, bytes: &[u8]) -> String {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    stream.write_all(bytes).await.unwrap();
    let mut heard = Vec::new();
    // A connection that is closed with bytes unread is reset.
    let _ = stream.read_to_end(&mut heard).await;
    String::from_utf8_lossy(&heard).into()
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

#[tokio::test]
async fn only_a_proof_of_this_secret_for_this_port_gets_in() {
    let daemon = Daemon::start().await;
    let wrong_secret = Pairing { secret: "a guess".into(), ..daemon.pairing.clone() };
    let wrong_port = Pairing { port: daemon.pairing.port ^ 1, ..daemon.pairing.clone() };
    for pairing in [wrong_secret, wrong_port] {
        assert_eq!(daemon.dial(&own_extension()).await.unwrap().prove(&pairing, None).await, Err(None));
    }
    let _browser = daemon.browser("a", &[]).await;
    assert_eq!(daemon.browsers().await, ["a"]);
}

#[tokio::test]
async fn other_origins_are_forbidden() {
    let daemon = Daemon::start().await;
    for origin in ["", "https://example.test", OTHER_EXTENSION, &format!("{}.example.test", own_extension())] {
        assert!(matches!(daemon.dial(origin).await, Err(Error::Http(answer)) if answer.status() == 403), "{origin}");
    }
}

#[tokio::test]
async fn any_minor_version_may_connect_and_no_other_major() {
    let daemon = Daemon::start().await;
    let answer = async |protocol| {
        let mut browser = daemon.dial(&own_extension()).await.unwrap();
        browser.send(Header::Hello { protocol, nonce: "n".into(), key: None }).await;
        browser.receive().await.unwrap().header
    };
    assert!(matches!(answer(Version { minor: 99, ..PROTOCOL }).await, Header::Challenge { .. }));
    let refusal = answer(Version { major: 2, minor: 0 }).await;
    assert!(matches!(refusal, Header::Fault(Fault::BadFrame { message }) if message.ends_with("the extension 2.0")));
}

#[tokio::test]
async fn the_search_for_a_daemon_is_answered_without_a_handshake() {
    let daemon = Daemon::start().await;
    assert!(send_raw(daemon.pairing.port, b"HEAD / HTTP/1.1\r\n\r\n").await.starts_with("HTTP/1.1 204"));
}

#[tokio::test]
async fn silent_connections_are_limited_in_number_and_in_time() {
    let daemon = Daemon::start().await;
    let mut silent = Vec::new();
    for _ in 0..64 {
        silent.push(daemon.dial(&own_extension()).await.unwrap());
    }
    assert!(daemon.dial(&own_extension()).await.is_err());
    daemon.pass(6 * SECOND).await;
    for mut browser in silent {
        assert_eq!(browser.receive().await, None);
    }
    daemon.browser("a", &[]).await;
}

#[tokio::test]
async fn a_browser_that_sends_a_malformed_or_oversized_frame_is_dropped_alone() {
    let daemon = Daemon::start().await;
    let _good = daemon.browser("good", &[]).await;
    let mut bad = daemon.browser("bad", &[]).await;
    bad.0.send(Message::binary("nonsense")).await.unwrap();
    assert_eq!(bad.receive().await, None);

    // Only the head of a WebSocket frame: it must be refused before it has been read.
    let mut bad = daemon.browser("bad", &[]).await;
    let head = [&[0x82, 0xff][..], &(MAX_FRAME_BYTES as u64 + 1).to_be_bytes(), &[0; 4]].concat();
    bad.0.get_mut().write_all(&head).await.unwrap();
    assert_eq!(bad.receive().await, None);
    assert_eq!(daemon.browsers().await, ["good"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_caller_is_told_what_is_wrong_with_its_frame() {
    let daemon = Daemon::start().await;
    let oversized = (MAX_FRAME_BYTES as u32 + 1).to_be_bytes().to_vec();
    for (bytes, cause) in [(with_length(b"{nonsense\n"), "malformed"), (oversized, "limit of 16 MiB")] {
        let mut stream = tokio::net::UnixStream::connect(daemon.file("daemon.sock")).await.unwrap();
        stream.write_all(&bytes).await.unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).await.unwrap();
        assert!(String::from_utf8_lossy(&answer).contains(cause), "{cause}");
    }
    let mut caller = daemon.caller().await;
    caller.send(Header::Ping).await;
    assert!(matches!(caller.fault().await, Fault::BadFrame { .. }));
    assert!(caller.browsers().await.is_empty());
}

#[tokio::test]
async fn the_loopback_port_serves_only_those_who_hold_its_token() {
    let daemon = Daemon::start().await;
    let file = daemon.file("loopback.json");
    assert!(Caller(loopback::connect(&file).await.unwrap()).browsers().await.is_empty());

    let token: Pairing = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let status = with_length(b"{\"type\":\"status\",\"wait_ms\":0}\n");
    let hello = with_length(b"{\"type\":\"hello\",\"protocol\":\"1.3\",\"nonce\":\"n\"}\n");
    let guess = with_length(b"{\"type\":\"proof\",\"proof\":\"00\"}\n");
    for said in [status.clone(), [hello, guess, status].concat()] {
        assert!(!send_raw(token.port, &said).await.contains("report"));
    }

    // Nor does a caller trust a listener that lacks the token.
    fs::write(&file, serde_json::to_vec(&Pairing { secret: "another".into(), ..token }).unwrap()).unwrap();
    assert!(loopback::connect(&file).await.is_err());
}
