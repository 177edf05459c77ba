//! Finding the daemon, and losing it.

use bsk_api::Reason;
use bsk_driver::SocketEvent;
use bsk_wire::{Frame, Header, PING_INTERVAL_MS};
use serde_json::json;

use crate::fake::{Agent, World};

fn lose_relay(world: &World) {
    world.relay.is_down.set(true);
    world.relay.emit(SocketEvent::Closed);
    world.until(|| !world.relay.is_connected.get());
}

fn find_relay(world: &World) -> u64 {
    world.relay.is_down.set(false);
    world.until(|| world.relay.is_connected.get())
}

#[test]
fn a_relay_is_found_within_two_seconds_however_long_it_was_away() {
    for (away, within) in [(1000, 420), (600_000, 1800), (600_900, 1800)] {
        let world = World::new();
        lose_relay(&world);
        world.pass(away);
        assert!(find_relay(&world) < within);
    }
}

#[test]
fn a_request_that_is_not_utf8_is_refused_and_not_altered() {
    let request = |name: &[u8]| [br#"{"method":"session start","params":{"name":""#, name, br#""}}"#].concat();
    let world = World::new();
    world.start_raw(request(b"caf\xe9")).finish().fails(Reason::BadRequest);
    world.start_raw(request("café".as_bytes())).finish().ok();
}

#[test]
fn an_idle_search_makes_few_requests() {
    let world = World::new();
    lose_relay(&world);
    world.pass(20_000);
    world.relay.fetches.take();
    world.pass(60_000);
    assert!((30..40).contains(&world.relay.fetches.get()));
}

#[test]
fn a_relay_that_goes_silent_is_hung_up_on() {
    let world = World::new();
    world.pass(10 * PING_INTERVAL_MS + 100);
    assert!(world.relay.is_connected.get());
    world.relay.is_mute.set(true);
    assert!(world.until(|| !world.relay.is_connected.get()) <= 2 * PING_INTERVAL_MS);
}

#[test]
fn a_listener_without_the_secret_gets_no_proof_and_no_answer() {
    let world = World::new();
    lose_relay(&world);
    world.relay.secret.replace("guess".into());
    world.relay.heard.take();
    world.relay.is_down.set(false);
    for _ in 0..100 {
        world.start("session list", json!({}));
        world.pass(50);
    }
    let heard = world.relay.headers();
    assert!(!heard.is_empty() && heard.iter().all(|header| matches!(header, Header::Hello { .. })));
}

#[test]
fn a_lost_relay_cancels_its_calls_and_the_next_gets_none_of_their_replies() {
    let agent = Agent::new();
    let running = agent.start("press", json!({ "key": "a", "hold_ms": 9000 }));
    agent.world.pass(100);
    agent.page.block();
    lose_relay(&agent.world);
    find_relay(&agent.world);
    agent.page.unblock();
    agent.click().ok();
    assert!(!running.is_done() && agent.page.count("up a") == 1);
}

#[test]
fn a_session_is_announced_before_its_start_is_answered_and_no_longer_once_it_has_expired() {
    let world = World::new();
    let id = world.run("session start", json!({})).ok()["session_id"].take();
    let latest = || {
        world
            .relay
            .headers()
            .into_iter()
            .rev()
            .find_map(|each| if let Header::Announce(peer) = each { Some(peer) } else { None })
    };
    assert!(latest().unwrap().addresses.contains(&format!("session:{}", id.as_str().unwrap())));
    world.until(|| !latest().unwrap().busy);
}

#[test]
fn turning_the_connection_off_lets_a_running_command_say_so() {
    let agent = Agent::new();
    let running = agent.start("evaluate", json!({ "expression": "20000" }));
    agent.world.pass(100);
    agent.world.set(json!({ "connect": false }));
    running.finish().fails(Reason::StoppedByUser);
    agent.world.pass(60_000);
    assert_eq!(
        (agent.world.relay.is_connected.get(), &agent.world.popup()["connection"]["state"]),
        (false, &json!("off"))
    );
}

#[test]
fn a_new_build_is_loaded_only_when_no_session_is_open() {
    let agent = Agent::new();
    agent.world.relay.build.set(2);
    agent.world.pass(120_000);
    assert_eq!(agent.world.browser.count("restart"), 0);
    agent.stop();
    assert!(agent.world.until(|| agent.world.browser.count("restart") == 1) <= 2 * PING_INTERVAL_MS + 100);
}

#[test]
fn bad_frames_and_requests_are_named_and_the_worker_goes_on() {
    let world = World::new();
    world.relay.emit(SocketEvent::Message(b"\xff not a frame".into()));
    world
        .relay
        .say(Frame { header: Header::Call { id: 900, to: None, wait_ms: 0, limit_ms: None }, payload: b"[".into() });
    world.run("teleport", json!({})).fails(Reason::UnknownMethod);
    world.run("session start", json!({ "width": "wide" })).fails(Reason::BadArgument);
    assert!(world.relay.headers().contains(&Header::Reply { id: 900 }));
}
