//! The files that commands send and receive.

use std::fs;

use bsk_api::Reason;
use bsk_wire::{CHUNK_BYTES, Header};
use serde_json::json;

use crate::support::{FakeDaemon, Home};

#[test]
fn an_upload_sends_no_path_and_a_chunk_for_each_ack() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    home.write("private/a.png", vec![1; CHUNK_BYTES + 1]);
    home.write("b", vec![2; CHUNK_BYTES + 1]);
    let bsk = home.start("upload input --file private/a.png --file b");
    let call = daemon.call("upload");
    let first = json!({ "name": "a.png", "mime_type": "image/png", "byte_size": CHUNK_BYTES + 1 });
    assert!(call.request["params"]["manifest"][0] == first && !call.request.to_string().contains("private"));
    for size in [CHUNK_BYTES, CHUNK_BYTES] {
        call.send(Header::Ack { id: 1 }, "");
        assert_eq!(daemon.frame().payload.len(), size);
    }
    call.reply(json!({ "tab_id": 1, "file_names": [] }));
    bsk.text();
    // The chunk that had no ack would come before this call.
    let bsk = home.start("observe --json");
    daemon.call("observe").fail(Reason::Timeout.error(""));
    bsk.error();
}

#[test]
fn a_download_appears_whole_or_not_at_all_and_replaces_nothing_unasked() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    fs::create_dir(home.path("out")).unwrap();
    let download = || {
        let (bsk, call) = (home.start("download a --out out --json"), daemon.call("download"));
        for piece in ["ab", "cd"] {
            call.send(Header::Chunk { id: 1 }, piece);
            assert_eq!(daemon.frame().header, Header::Ack { id: 1 });
        }
        (bsk, call)
    };
    let (bsk, call) = download();
    call.fail(Reason::DownloadFailed.error("cut"));
    bsk.error();
    assert_eq!(fs::read_dir(home.path("out")).unwrap().count(), 0);

    let (bsk, call) = download();
    call.reply(json!({ "tab_id": 1, "file_name": "a.csv", "byte_size": 4 }));
    assert_eq!(bsk.json()["path"], json!(home.path("out/a.csv")));
    assert_eq!(home.read("out/a.csv"), "abcd");
    assert_eq!(home.error("download a --out out/a.csv").reason(), Reason::FileExists);
}

#[test]
fn rows_that_go_to_a_file_end_in_a_newline_and_leave_the_result() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    let bsk = home.start("extract table --format csv --out rows.csv --json");
    daemon
        .call("extract")
        .reply(json!({ "tab_id": 1, "format": "csv", "columns": ["a"], "rows": [["1"]], "row_count": 1 }));
    let result = bsk.json();
    assert_eq!((result.get("rows"), &result["path"]), (None, &json!(home.path("rows.csv"))));
    assert_eq!(home.read("rows.csv"), "a\n1\n");
}

#[test]
fn an_earlier_trace_outlasts_an_empty_or_unfinished_recording() {
    let home = Home::new();
    let daemon = FakeDaemon::start(&home);
    home.write("trace.json", "earlier");
    let entry = json!({ "start_url": "a.test" });
    let bsk = home.start("record start --json");
    daemon.call("record start").reply(json!({ "trace": { "entry": entry, "steps": [] } }));
    assert_eq!((bsk.error().reason(), home.read("trace.json")), (Reason::NothingRecorded, "earlier".into()));

    let recorded = json!({ "trace": { "entry": entry, "steps": [{ "op": "navigate" }] }, "unfinished": true });
    let (start, recording) = (home.start("record start"), daemon.call("record start"));
    let stop = home.start("record stop --json");
    daemon.call("record stop").reply(recorded.clone());
    assert_eq!(stop.json()["output"], json!(home.path("trace.json")));
    recording.reply(recorded);
    start.text();
    assert!(home.read("trace.json").contains("a.test") && home.read("trace.json.1.bak") == "earlier");
}
