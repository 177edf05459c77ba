use bsk_api::{EffectState, Reason};
use serde_json::json;

use crate::support::{FakeDaemon, Home, done, session};

#[test]
fn steps_take_the_batchs_flags_and_the_session_that_a_step_starts() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    let bsk = home.start("batch --session aaaa --tab-id 3 'focus a' activity 'session start' 'focus a --tab-id 4'");
    let sent = [("focus", done()), ("activity", json!([])), ("session start", session("bbbb")), ("focus", done())]
        .map(|(method, result)| daemon.call(method).reply(result).request)
        .map(|request| json!([request["session"], request["tab_id"]]));
    assert_eq!(json!(sent), json!([["aaaa", 3], [null, 3], [null, 3], ["bbbb", 4]]));
    assert_eq!(bsk.text(), "[1] focus ok tab=1\n[2] no activity\n[3] bbbb\n[4] focus ok");
}

#[test]
fn a_script_that_throws_and_a_page_that_does_not_load_stop_a_batch_but_cut_html_does_not() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    for (method, result, reason) in [
        ("evaluate", json!({ "ok": false, "tab_id": 1, "error": { "text": "no" } }), Reason::ScriptThrew),
        ("navigate", json!({ "tab_id": 1, "final_url": "", "reached": "timeout" }), Reason::Timeout),
    ] {
        let bsk = home.start(&format!("batch --json get-html '{method} a' 'wait-ms 0'"));
        daemon.call("get-html").reply(json!({ "html": "", "truncated": true, "byte_size": 9, "tab_id": 1 }));
        daemon.call(method).reply(result.clone());
        let error = bsk.error();
        assert_eq!((error.reason(), error.detail("failed_step")), (reason, Some(&json!(2))));
        assert_eq!(error.detail("steps").unwrap()[1], json!({ "command": method, "ok": false, "result": result }));
    }
}

#[test]
fn after_a_step_with_an_effect_no_hint_invites_running_the_batch_again() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    let bsk = home.start("batch --json 'focus a' 'wait-ms 0' observe");
    daemon.call("focus").reply(done());
    daemon.call("observe").fail(Reason::Interrupted.error("cancelled").hint("run it again"));
    let error = bsk.error();
    assert_eq!(error.effect_state(), EffectState::Committed);
    assert_eq!(error.next_step(), "observe the page; go on from step 3, since those before it are done");
}

#[test]
fn lines_are_read_as_windows_saves_them_and_other_bytes_are_refused() {
    let (home, lines) = (Home::new(), "\u{feff}# é\r\nwait-ms 0\r\n\r\nwait-ms 1\r\n");
    let wide = |unit: fn(u16) -> [u8; 2]| Vec::from_iter(lines.encode_utf16().flat_map(unit));
    for bytes in [lines.into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        assert_eq!(home.start("batch").input(bytes).text(), "[1] waited 0ms\n[2] waited 1ms");
    }
    assert!(home.start("batch --json").input(b"wait-ms 0 # \xe9").error().message().contains("not UTF-8"));
}
