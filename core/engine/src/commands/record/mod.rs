//! `record start` and `record stop`. The person works in a session that no agent can use meanwhile.

mod replay;
mod steps;

use std::rc::Rc;

use bsk_api::{
    Class, Error, Reason, Result, SessionId, TabId,
    activity::timestamp,
    navigate::WaitUntil,
    record::{self, Recorded},
    text,
    trace::{Entry, Trace},
};
use bsk_dom::mask;
use bsk_driver::DocumentId;
use bsk_policy::{Ask, Verdict, urls};

use self::steps::Writer;
use super::{Run, navigate::visit, session::start_own};
use crate::{
    page::Page,
    runtime::timings,
    session::{Call, Recording},
};

struct Recorder<'a> {
    call: &'a Call,
    session: SessionId,
    /// Each outlasts its tab, and has the URL that the steps so far leave it on.
    pages: Vec<(Rc<Page>, String)>,
    listening: Vec<DocumentId>,
    writer: Writer,
}

impl Recorder<'_> {
    fn write_down(&mut self) {
        for (index, (page, url)) in self.pages.iter_mut().enumerate() {
            let seen = page.recorded.write().replace(Vec::new()).unwrap_or_default();
            seen.into_iter().for_each(|seen| *url = self.writer.take(seen, index, std::mem::take(url)));
        }
    }

    fn own_tabs(&self) -> Vec<TabId> {
        self.call.runtime.policy().session(self.session).map(|session| session.tab_ids().collect()).unwrap_or_default()
    }

    /// Counts what has to be looked after: tabs, documents and reports.
    fn news(&self) -> usize {
        let of_page = |(page, _): &(Rc<Page>, _)| {
            let documents: u64 =
                page.frames.read().all().map(|frame| frame.documents + u64::from(!frame.url.is_empty())).sum();
            documents as usize + page.recorded.read().as_ref().map_or(0, Vec::len)
        };
        self.own_tabs().len() + self.pages.iter().map(of_page).sum::<usize>()
    }

    /// Has every document of a tab report what the person does.
    async fn listen(&mut self, id: TabId) -> Result<()> {
        self.call.tab_id.set(Some(id));
        let tab = self.call.unattached_tab().await?.at_most(timings::FRAME_ANSWER).helping();
        tab.attach().await?;
        if self.pages.iter().all(|(page, _)| page.id != id) {
            self.pages.push((tab.page.clone(), tab.page.url()));
            tab.page.recorded.set(Some(Vec::new()));
        }
        let frames = tab.page.frames.read().loaded();
        for frame in frames {
            if let Some(document) = tab.document(&frame).await.ok().filter(|own| !self.listening.contains(own)) {
                self.listening.push(document.clone());
                tab.send(|page| page.record(&document)).await?;
            }
        }
        Ok(())
    }

    async fn catch_up(&mut self) {
        for tab in self.own_tabs() {
            // A page that is loading, off limits or behind a dialog is tried again later.
            let _ = self.listen(tab).await;
        }
        self.write_down();
    }

    async fn follow(&mut self) {
        while !self.writer.is_full() {
            let known = self.news();
            self.catch_up().await;
            self.call.runtime.wait(timings::SLOW_POLL, || self.news() != known).await;
        }
    }
}

async fn record(call: &Call, session: SessionId, start_url: &str, purpose: Option<String>) -> Result<Recorded> {
    let (runtime, tab, recorded_at) = (&call.runtime, call.tab().await?, timestamp(call.runtime.clock.date()));
    visit(call, &tab, start_url, WaitUntil::Load).await?;
    let (ask, entry) =
        (Ask::Record { tab: tab.id, prompt: purpose.clone() }, Entry { start_url: mask::url(start_url) });
    let writer = Writer::new(Trace { version: 1, recorded_at, purpose, entry, pages: Vec::new(), steps: Vec::new() });
    let mut recorder = Recorder { call, session, pages: Vec::new(), listening: Vec::new(), writer };
    recorder.catch_up().await;
    let ticket = runtime.decide(|policy, now| policy.ask_for_help(now, session, ask, call.progress.timeout_ms()))?;
    if matches!(*call.services.recording.read(), Recording::Stopping) {
        runtime.decide(|policy, _| policy.finish_recording());
    }
    // However it ends, the steps so far are kept.
    let verdict = call.services.prompts.ask(&call.progress, ticket, &[], recorder.follow()).await;
    let unfinished = !matches!(verdict, Ok(Verdict::Done { .. }));
    recorder.write_down();
    runtime.decide(|policy, _| recorder.pages.iter().skip(1).for_each(|(opened, _)| policy.release(opened.id)));
    Ok(Recorded { output: String::new(), trace: recorder.writer.finish(), unfinished, backup: None })
}

impl Run for record::Start {
    async fn run(self, call: &Call) -> Result<Recorded> {
        let (recording, start_url) =
            (&call.services.recording, urls::destination(self.url.as_deref().unwrap_or("about:blank"))?);
        call.services.settings.read().await;
        if !call.runtime.policy().settings().allow_help {
            return Err(Reason::HelpDisabled
                .error("a recording asks the person to do a task, and they have turned such requests off")
                .hint("the switch is \"Allow requests for human help\" in the extension's popup"));
        }
        if matches!(*recording.read(), Recording::Running | Recording::Stopping) {
            return Err(Error::invalid("a recording is running", "end it with `bsk record stop`"));
        }
        recording.set(Recording::Running);
        let recorded = async {
            let session = start_own(call, "record", self.purpose.clone(), std::slice::from_ref(&start_url)).await?;
            call.runtime.note(|policy, _| policy.begin(session, Class::View))?;
            let recorded =
                record(call, session, &start_url, self.purpose.map(|all| text::clip(&all, 2000).into())).await;
            call.services.stop(session).await;
            recorded
        };
        let recorded = recorded.await;
        let is_awaited = matches!(*recording.read(), Recording::Stopping);
        recording.set(recorded.clone().ok().filter(|_| is_awaited).map_or(Recording::None, Recording::Stopped));
        recorded
    }
}

impl Run for record::Stop {
    async fn run(self, call: &Call) -> Result<Recorded> {
        let recording = &call.services.recording;
        if matches!(*recording.read(), Recording::Running) {
            recording.set(Recording::Stopping);
            call.runtime.decide(|policy, _| policy.finish_recording());
            call.progress.until("the recording to end", || !matches!(*recording.read(), Recording::Stopping)).await?;
            if let Recording::Stopped(recorded) = &*recording.read() {
                return Ok(recorded.clone());
            }
        }
        Err(Reason::NoRecording.error("no recording is running").hint("begin one with `bsk record start`"))
    }
}
