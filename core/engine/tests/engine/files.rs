//! Files in acknowledged chunks, and downloads among other responses.

use bsk_api::{Reason, network};
use bsk_driver::{Held, PageEvent};
use bsk_wire::{CHUNK_WINDOW, Frame, Header};
use serde_json::json;

use crate::fake::{Agent, Page, Running, held};

fn respond(page: &Page, status: u16, headers: &[(&str, &str)]) {
    let request = page.set_off("GET", "https://shop.test/report.csv");
    let header = |&(name, value): &(&str, &str)| network::Header { name: name.into(), value: value.into() };
    let headers = headers.iter().map(header).collect();
    let url = "https://shop.test/report.csv?x=1";
    page.emit(PageEvent::Held(Held { status: Some(Ok(status)), headers, ..held(&request, "GET", url) }.into()));
}

fn download(on_click: impl Fn(&Page) + 'static) -> (Agent, Running) {
    let agent = Agent::new();
    agent.page.state().stream.push_back(b"a,b".into());
    agent.page.on_input(on_click);
    let running = agent.start("download", json!({ "target": "#go", "timeout": "1m" }));
    (agent, running)
}

fn chunks(running: &Running) -> Vec<Vec<u8>> {
    running.frames(Header::Chunk { id: running.id }).into_iter().map(|(_, bytes)| bytes).collect()
}

fn upload(agent: &Agent) -> Running {
    agent.page.state().field["kind"] = json!("file");
    let manifest = json!([{ "name": "a.txt", "mime_type": "text/plain", "byte_size": 6 }]);
    agent.start("upload", json!({ "target": "#go", "manifest": manifest, "timeout": "5s" }))
}

#[test]
fn a_download_passes_redirects_on_and_takes_the_file() {
    let (agent, running) = download(|page| {
        respond(page, 302, &[]);
        page.after(100, |page| {
            respond(page, 200, &[("Content-Disposition", "attachment; filename*=UTF-8''r%C3%A9.csv")])
        });
    });
    assert_eq!((&running.finish().ok()["file_name"], chunks(&running)), (&json!("ré.csv"), vec![b"a,b".into()]));
    assert_eq!((agent.page.count("resume"), agent.page.count("abort") > 0, agent.page.count("close")), (1, true, 1));
    assert_eq!(agent.page.state().interception, Default::default());
}

#[test]
fn a_download_that_is_cut_short_or_refused_is_a_failure() {
    for (status, why) in [(200, "it ended after 3 of 9 bytes"), (403, "HTTP 403")] {
        let (_, running) = download(move |page| {
            respond(page, status, &[("content-disposition", "attachment"), ("content-length", "9")])
        });
        assert!(running.finish().fails(Reason::DownloadFailed).message().ends_with(why));
    }
}

#[test]
fn a_file_is_waited_for_until_the_timeout_although_the_page_does_nothing() {
    download(|_| {}).1.finish().took(60_000).fails(Reason::NoDownload);
    let (_, running) = download(|page| page.after(50_000, |page| respond(page, 200, &[("content-type", "text/csv")])));
    assert_eq!(running.finish().ok()["file_name"], "report.csv");
}

#[test]
fn a_second_file_is_named_to_a_caller_that_takes_only_one() {
    let (_, running) = download(|page| {
        respond(page, 200, &[("content-type", "text/csv")]);
        page.after(300, |page| respond(page, 200, &[("content-disposition", "attachment; filename=2.csv")]));
    });
    assert_eq!((running.finish().ok().get("more"), chunks(&running).len()), (None, 1));
    assert_eq!(running.notices(), [r#"the click also delivered "2.csv", which was not saved"#]);
}

#[test]
fn a_file_that_the_server_takes_long_to_make_is_waited_for() {
    let (_, running) =
        download(|page| page.fetch("POST", 35_000, |page| respond(page, 200, &[("content-type", "text/csv")])));
    assert_eq!(running.finish().took(35_600).ok()["file_name"], "report.csv");
}

#[test]
fn no_more_chunks_are_sent_than_the_caller_has_room_for() {
    let agent = Agent::new();
    agent.page.state().stream = vec![vec![7]; 10].into();
    let printing = agent.start("pdf", json!({ "timeout": "5s" }));
    agent.world.pass(1000);
    assert_eq!(chunks(&printing).len(), CHUNK_WINDOW);
    agent.world.relay.say(Header::Ack { id: printing.id });
    assert_eq!(printing.finish().took(5000).waits(), ["the caller to take the file"]);
    assert_eq!((chunks(&printing).len(), agent.page.count("close")), (CHUNK_WINDOW + 1, 1));
}

#[test]
fn an_upload_gives_its_files_only_once_all_bytes_have_come() {
    for (pieces, given) in [(1, 0), (2, 1)] {
        let agent = Agent::new();
        let uploading = upload(&agent);
        agent.world.until(|| uploading.frames(Header::Ack { id: uploading.id }).len() == CHUNK_WINDOW);
        (0..pieces).for_each(|_| {
            agent.world.relay.say(Frame { header: Header::Chunk { id: uploading.id }, payload: b"abc".into() })
        });
        assert_eq!((usize::from(uploading.finish().result.is_ok()), agent.page.count("GiveFiles")), (given, given));
        assert_eq!(agent.page.count("DropParts"), 2);
    }
}

#[test]
fn a_caller_that_floods_is_cancelled() {
    let agent = Agent::new();
    agent.page.block();
    let uploading = upload(&agent);
    (0..=CHUNK_WINDOW)
        .for_each(|_| agent.world.relay.say(Frame { header: Header::Chunk { id: uploading.id }, payload: vec![0] }));
    uploading.finish().took(0).fails(Reason::Interrupted);
}
