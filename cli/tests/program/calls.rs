//! What a browser command sends, and what it makes of the answer.

use std::net::Shutdown;

use bsk_api::{EffectState, Reason};
use bsk_wire::{Fault, Header, PROTOCOL, Version};
use serde_json::json;

use crate::support::{Ended, FakeDaemon, Home, done, session, stopped};

#[test]
fn a_command_goes_to_its_session_and_its_json_comes_back_whole() {
    let home = Home::new();
    let (daemon, result) =
        (FakeDaemon::start(&home), json!({ "tab_id": 1, "value_length": 2, "of_a_later_version": 1 }));
    let bsk = home.start("fill a --value-stdin --session wxyz --tab-id 7 --timeout 2s --json").input("a\n\r\n");
    let call = daemon.call("fill").reply(result.clone());
    assert_eq!(call.to.as_deref(), Some("session:wxyz"));
    let sent = ["/session", "/tab_id", "/timeout", "/params/value"].map(|field| call.request.pointer(field));
    assert_eq!(json!(sent), json!(["wxyz", 7, "2s", "a\n"]));
    assert_eq!(bsk.json(), result);
}

#[test]
fn the_default_session_is_stopped_but_does_not_filter() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    for (line, method, to, field, expected) in [
        ("session stop", "session stop", "session:abcd", "/params/id", json!("abcd")),
        ("session stop wxyz", "session stop", "session:wxyz", "/params/id", json!("wxyz")),
        ("session stop --all", "session stop", "browser:one", "/params/id", json!(null)),
        ("activity", "activity", "browser:one", "/session", json!(null)),
        ("activity --session wxyz", "activity", "browser:one", "/session", json!("wxyz")),
    ] {
        let bsk = home.start(line);
        let call = daemon.call(method).reply(if method == "activity" { json!([]) } else { stopped("abcd") });
        assert_eq!((call.to.as_deref(), json!(call.request.pointer(field))), (Some(to), expected), "{line}");
        bsk.text();
    }
}

#[test]
fn the_results_of_all_browsers_or_of_none_are_joined() {
    let (home, empty) = (Home::new(), Home::new());
    let daemon = FakeDaemon::with_browsers(&home, &["one", "two"], PROTOCOL);
    let bsk = home.start("session stop --all");
    let asked = ["aaaa", "bbbb"].map(|id| daemon.call("session stop").reply(stopped(id)).to.unwrap());
    assert_eq!(asked, ["browser:one", "browser:two"]);
    assert_eq!(bsk.text(), "stopped aaaa bbbb");

    let _daemon = FakeDaemon::with_browsers(&empty, &[], PROTOCOL);
    assert_eq!([empty.text("session stop --all"), empty.text("session list")], ["stopped nothing", "no sessions"]);
}

#[test]
fn a_call_that_is_lost_may_have_had_an_effect_unless_it_only_reads() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    for (command, fault, reason, effect) in [
        ("click", Some(Fault::PeerLost), Reason::BrowserLost, EffectState::Unknown),
        ("observe", Some(Fault::PeerLost), Reason::BrowserLost, EffectState::None),
        ("click", None, Reason::RelayLost, EffectState::Unknown),
        ("click", Some(Fault::UnknownAddress), Reason::SessionNotFound, EffectState::None),
        ("click", Some(Fault::NoPeer { is_switched_off: false }), Reason::NoBrowser, EffectState::None),
    ] {
        let bsk = home.start(&format!("{command} a --json"));
        let call = daemon.call(command);
        match fault {
            Some(fault) => call.send(Header::Fault(fault), ""),
            None => call.stream.shutdown(Shutdown::Both).unwrap(),
        }
        let error = bsk.error();
        assert_eq!((error.reason(), error.effect_state()), (reason, effect));
    }
}

#[test]
fn an_older_extension_is_not_sent_what_it_would_ignore() {
    let home = Home::new();
    let daemon = FakeDaemon::with_browsers(&home, &["one"], Version { major: 1, minor: 1 });
    let bsk = home.start("tab borrow 1 --json");
    daemon.call("tab borrow").fail(Reason::BorrowDenied.error("no"));
    assert_eq!(bsk.error().reason(), Reason::BorrowDenied);
    let error = home.error("tab borrow 1 --timeout 1s");
    assert_eq!(error.message(), "this use of `tab borrow` needs protocol 1.2, and the extension speaks 1.1");
}

#[test]
fn warnings_and_timings_go_to_stderr_as_the_flags_ask() {
    let home = Home::new().with("BSK_REQUEST_HELP", "off");
    let daemon = FakeDaemon::start(&home);
    let stderr_of = |flags: &str| {
        let bsk = home.start(&format!("session start --unattended {flags}"));
        daemon.call("session start").reply(session("wxyz"));
        let Ended { code, out, err } = bsk.end();
        assert_eq!((code, out.as_str()), (0, "wxyz"));
        Vec::from_iter(err.lines().map(|line| line.split(' ').take(3).collect::<Vec<_>>().join(" ")))
    };
    assert_eq!(stderr_of(""), ["warning: --unattended is", "warning: BSK_REQUEST_HELP is"]);
    assert_eq!(stderr_of("--quiet -v"), ["session start took"]);

    let bsk = home.start("focus a");
    daemon.call("focus").reply(done());
    assert_eq!(bsk.end().err, "");
}

#[test]
fn bad_input_gives_the_same_cause_and_hint_as_text_and_as_json() {
    let home = Home::new().with("BSK_SESSION", "");
    for (line, reason, hint) in [
        ("observe", Reason::BadArgument, "pass --session"),
        ("observe --session ABCDE", Reason::Usage, "--help"),
        ("tab borrow", Reason::Usage, "bsk tab borrow --help"),
        ("observe --session abcd --timeout soon", Reason::Usage, "--help"),
        ("clik", Reason::Usage, "'click'"),
        ("schema status", Reason::BadArgument, "bsk --help"),
        ("browser launch -- --User-Data-Dir=x", Reason::BadArgument, "--profile"),
    ] {
        let error = home.error(line);
        assert!(error.reason() == reason && error.next_step().contains(hint), "{error:?}");
        let err = format!("error: {}\nhint: {}", error.message(), error.next_step());
        assert_eq!(home.start(line).end(), Ended { code: 1, out: String::new(), err });
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error_and_stops_a_batch() {
    let home = Home::new();
    home.write(".bsk/daemon.log", "a line\n");
    for (line, code, said) in [
        ("batch 'wait-ms 1' 'wait-ms 1'", 2, "1 after it did not"),
        ("wait-ms 0", 2, "standard output"),
        ("logs -f", 2, "standard output"),
        ("--help", 2, "standard output"),
        ("--json clik", 1, "clik"),
    ] {
        let ended = home.start(&format!("{line} > /dev/full")).end();
        assert!(ended.code == code && ended.err.starts_with("error: ") && ended.err.contains(said), "{ended:?}");
    }
}
