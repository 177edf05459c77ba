//! `record start` and `record stop`. The person works in a session that no agent can use meanwhile.

mod replay;
mod steps;
pub mod target;

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use bsk_api::{
    Class, Error, Reason, Result, SessionId, TabId,
    activity::timestamp,
    navigate::WaitUntil,
    record::{self, Recorded},
    text,
    trace::{Entry, Trace},
};
use bsk_policy::{Ask, Purpose, Verdict, scope};
use serde_json::json;

pub use self::steps::Seen;
use self::steps::Writer;
use crate::{
    call::{Call, Scope},
    dispatch::Run,
    mask,
    page::Page,
};

/// The function through which `page/record.js` reports.
pub const BINDING: &str = "bskRecord";
const LOOK_MS: u64 = 250;
const FRAME_MS: u64 = 2000;

#[derive(Default)]
pub enum Recording {
    #[default]
    None,
    Running,
    /// `record stop` waits for the trace.
    Stopping,
    Stopped(Recorded),
}

struct Recorder<'a> {
    call: &'a Call,
    session: SessionId,
    /// Each with its page, which outlasts it, and the URL that the steps so far leave it on.
    tabs: Vec<(TabId, Rc<RefCell<Page>>, String)>,
    /// The documents that have been given the recorder, by their own worlds' ids.
    listening: HashSet<String>,
    writer: Writer,
}

impl Recorder<'_> {
    fn write_down(&mut self) {
        for (index, (_, page, url)) in self.tabs.iter_mut().enumerate() {
            let seen = page.borrow_mut().recorded.replace(Vec::new()).unwrap_or_default();
            seen.into_iter().for_each(|seen| *url = self.writer.take(seen, index, std::mem::take(url)));
        }
    }

    fn own_tabs(&self) -> Vec<TabId> {
        self.call.engine.policy().session(self.session).map(|session| session.tab_ids().collect()).unwrap_or_default()
    }

    /// Counts what has to be looked after: tabs, documents and reports.
    fn news(&self) -> usize {
        let of_page = |page: &Page| {
            let documents: u64 =
                page.frames.all().map(|(_, frame)| frame.documents + u64::from(!frame.url.is_empty())).sum();
            documents as usize + page.recorded.as_ref().map_or(0, Vec::len)
        };
        self.own_tabs().len() + self.tabs.iter().map(|(_, page, _)| of_page(&page.borrow())).sum::<usize>()
    }

    /// Puts the recorder into every document of a tab that lacks it.
    async fn listen(&mut self, id: TabId) -> Result<()> {
        self.call.scope.update(|scope| Scope { tab: Some(id), ..scope });
        let mut tab = self.call.unattached_tab().await?.at_most(FRAME_MS);
        tab.purpose = Purpose::Help;
        tab.attach().await?;
        if self.tabs.iter().all(|(own, ..)| *own != id) {
            self.tabs.push((id, tab.page.clone(), tab.url()));
            tab.page.borrow_mut().recorded = Some(Vec::new());
        }
        let frames: Vec<_> = tab
            .page
            .borrow()
            .frames
            .all()
            .filter(|(_, frame)| !frame.url.is_empty())
            .map(|(id, _)| id.clone())
            .collect();
        for frame in frames {
            let Ok(world) = tab.world(&frame).await else { continue };
            if self.listening.insert(world.unique_id.clone()) {
                drop(tab.send_raw(&world.channel, "Page.setInterceptFileChooserDialog", json!({ "enabled": false })));
                drop(tab.send_raw(
                    &world.channel,
                    "Runtime.addBinding",
                    json!({ "name": BINDING, "executionContextId": world.id }),
                ));
                tab.poke(&world, "beginRecording", json!([])).await?;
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
            let (engine, known) = (&self.call.engine, self.news());
            self.catch_up().await;
            engine.until(engine.now() + LOOK_MS, || (self.news() != known).then_some(())).await;
        }
    }
}

async fn record(call: &Call, session: SessionId, trace: Trace) -> Result<Recorded> {
    let engine = &call.engine;
    let tab = call.tab().await?;
    tab.visit(&trace.entry.start_url, WaitUntil::Load).await?;
    let ask = Ask::Record { tab: tab.id, prompt: trace.purpose.clone() };
    let trace = Trace { entry: Entry { start_url: mask::url(&trace.entry.start_url) }, ..trace };
    let mut recorder =
        Recorder { call, session, tabs: Vec::new(), listening: HashSet::new(), writer: Writer::new(trace) };
    recorder.catch_up().await;
    let ticket = engine.decide(|policy, now| policy.ask_for_help(now, session, ask, call.scope.get().timeout_ms))?;
    if matches!(*engine.recording.borrow(), Recording::Stopping) {
        engine.decide(|policy, _| policy.finish_recording());
    }
    // However it ends, the steps so far are kept.
    let verdict = call.prompt(ticket, None, recorder.follow()).await;
    let unfinished = !matches!(verdict, Ok(Verdict::Done { .. }));
    recorder.write_down();
    engine.decide(|policy, _| recorder.tabs.iter().skip(1).for_each(|(opened, ..)| policy.release(*opened)));
    Ok(Recorded { output: String::new(), trace: recorder.writer.finish(), unfinished, backup: None })
}

impl Run for record::Start {
    async fn run(self, call: &Call) -> Result<Recorded> {
        let (engine, start_url) = (&call.engine, scope::destination(self.url.as_deref().unwrap_or("about:blank"))?);
        engine.read_settings().await;
        if !engine.policy().settings().allow_help {
            let refusal = Reason::HelpDisabled
                .error("a recording asks the person to do a task, and they have turned such requests off");
            return Err(refusal.hint("the switch is \"Allow requests for human help\" in the extension's popup"));
        }
        if matches!(*engine.recording.borrow(), Recording::Running | Recording::Stopping) {
            return Err(Error::invalid("a recording is running", "end it with `bsk record stop`"));
        }
        engine.recording.replace(Recording::Running);
        let (recorded_at, purpose) =
            (timestamp(engine.now()), self.purpose.map(|purpose| text::clip(&purpose, 2000).into()));
        let trace = Trace {
            version: 1,
            recorded_at,
            purpose,
            entry: Entry { start_url },
            pages: Vec::new(),
            steps: Vec::new(),
        };
        let recorded = async {
            let session = call.start_own("record").await?;
            engine.policy.borrow_mut().begin(session, Class::View)?;
            let recorded = record(call, session, trace).await;
            engine.stop(session).await;
            recorded
        }
        .await;
        engine.recording.replace_with(|state| match (state, &recorded) {
            (Recording::Stopping, Ok(recorded)) => Recording::Stopped(recorded.clone()),
            _ => Recording::None,
        });
        engine.notify();
        recorded
    }
}

impl Run for record::Stop {
    async fn run(self, call: &Call) -> Result<Recorded> {
        let engine = &call.engine;
        let none = || Reason::NoRecording.error("no recording is running").hint("begin one with `bsk record start`");
        if !matches!(*engine.recording.borrow(), Recording::Running) {
            return Err(none());
        }
        engine.recording.replace(Recording::Stopping);
        engine.decide(|policy, _| policy.finish_recording());
        call.until("the recording to end", || {
            (!matches!(*engine.recording.borrow(), Recording::Stopping)).then_some(())
        })
        .await?;
        match &*engine.recording.borrow() {
            Recording::Stopped(recorded) => Ok(recorded.clone()),
            _ => Err(none()),
        }
    }
}
