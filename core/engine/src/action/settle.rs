//! Waiting for what an action started, by taking the steps that [`Settling`] names.

use bsk_api::{Code, Reason, Result};
use bsk_driver::{
    BoxKind, FrameId, NEVER,
    probe::{Changed, EndAction, WatchFrame},
};
use futures_util::future::join_all;

use super::{
    Action,
    settling::{Answer, Settling, Step, View},
};
use crate::{page::Tab, runtime::timings};

/// The input has been given, so only a crash, a cancel or the session's end makes this fail.
pub async fn settle(action: &Action<'_>, may_linger: bool) -> Result<()> {
    let Some(before) = action.before.borrow().clone() else { return Ok(()) };
    let tab = action.tab.at_least(timings::SETTLE);
    // The frame that got the input, if that is not the top one, and then the top one.
    let inner = action.document.borrow().as_ref().map(|document| document.frame.clone());
    let frames: Vec<_> =
        inner.filter(|frame| *frame != tab.page.frames.read().top_id).map(Some).into_iter().chain([None]).collect();
    let is_thorough = !action.flags.no_changes;
    let mut settling = Settling::new(before, tab.now(), tab.progress.deadline(), frames.len(), is_thorough, may_linger);
    let mut settled = take_steps(action, &tab, &mut settling, &frames).await;
    if settled.as_ref().is_err_and(|error| error.reason() == Reason::PageChanged) && tab.attach().await.is_ok() {
        settled = take_steps(action, &tab, &mut settling, &frames).await;
    }
    for document in tab.knows(|page| page.documents()).iter().filter(|_| is_thorough) {
        if document.frame == tab.page.frames.read().top_id || frames[0].as_ref() == Some(&document.frame) {
            drop(tab.ask(document, EndAction {}));
        }
    }
    tab.progress.check()?;
    match settled {
        Ok(notes) => *action.settling_notes.borrow_mut() = notes,
        Err(error) if error.reason() == Reason::TabCrashed => return Err(error),
        Err(error) if error.reason() != Reason::DialogPending && tab.is_detached() => action.note(fate_of(&tab).await?),
        Err(_) => {}
    }
    wait_for_new_tabs(&tab).await
}

async fn take_steps(
    action: &Action<'_>,
    tab: &Tab,
    settling: &mut Settling,
    frames: &[Option<FrameId>],
) -> Result<Vec<String>> {
    let step_of = |settling: &mut Settling| {
        let (page, is_eventful) = (&tab.page, action.is_eventful());
        settling.step(&View {
            now: tab.now(),
            frames: &page.frames.read(),
            requests: &page.requests.read(),
            is_eventful,
        })
    };
    let document = async |tab: &Tab, index: usize| match &frames[index] {
        Some(frame) => tab.document(frame).await,
        None => tab.top_document().await,
    };
    loop {
        let (step, brief) = (step_of(settling), tab.at_most(2 * timings::REACTION));
        // The request that a sign-in box is about has no end to wait for.
        let is_signing_in = || tab.page.boxes.read().suspects(BoxKind::SignIn) && !tab.is_navigating();
        if is_signing_in() {
            tab.review_boxes().await;
            if tab.check_unblocked().is_err() {
                return Ok(Vec::new());
            }
            continue;
        }
        let has_moved_on = || is_signing_in() || step_of(&mut settling.clone()) != step;
        match &step {
            Step::Done { notes } => return Ok(notes.clone()),
            Step::Wait { what, until } => drop(tab.until(what, *until, has_moved_on).await?),
            Step::Linger { until } => {
                let changed = Changed { ms: until.saturating_sub(tab.now()), only_reactions: true };
                let late =
                    async { Ok(async { brief.ask(&document(&brief, 0).await?, changed).await }.await == Ok(true)) };
                let has_come = tab.race("a late reaction", NEVER, late, || has_moved_on().then_some(true)).await?;
                tab.check()?;
                settling.on_late_reaction(has_come == Some(true));
            }
            Step::WatchFrames { which, ms } => {
                let _waiting = tab.progress.waiting("the page to come to rest");
                let is_local = frames.len() == 1 && !action.has_reached_out();
                let watch = async |&index: &usize| {
                    brief.ask(&document(&brief, index).await?, WatchFrame { ms: *ms, is_local }).await
                };
                for (&index, answer) in which.iter().zip(join_all(which.iter().map(watch)).await) {
                    let is_removed =
                        frames[index].as_ref().is_some_and(|frame| tab.page.frames.read().get(frame).is_none());
                    let answer = match answer {
                        Ok(report) => Answer::Report(report),
                        Err(error) if is_removed || error.code() == Code::PermissionDenied => Answer::Gone,
                        Err(error) if error.reason() == Reason::PageChanged => Answer::Changed,
                        Err(_) => Answer::Silent,
                    };
                    tab.pause("", if matches!(answer, Answer::Changed) { timings::POLL } else { 0 }).await?;
                    settling.on_frame(tab.now(), index, answer);
                }
            }
        }
    }
}

/// What has become of a tab that could not be attached again.
async fn fate_of(tab: &Tab) -> Result<String> {
    let (runtime, session) = (tab.runtime(), tab.progress.session()?);
    let is_closed = runtime.wait(timings::REACTION, || !runtime.policy().controls(tab.id)).await;
    Ok(match runtime.policy().session(session).ok().and_then(|session| session.current_tab()) {
        _ if !is_closed => "the tab went to a page that is off limits".into(),
        Some(current) => format!("the tab has closed; the current one is {current}"),
        None => "the tab has closed".into(),
    })
}

async fn wait_for_new_tabs(tab: &Tab) -> Result<()> {
    let (runtime, openings, session) = (tab.runtime(), &tab.page.openings, tab.progress.session()?);
    let (_waiting, expected) = (tab.progress.waiting("a new tab"), openings.read().expected_until());
    runtime.clock.until(expected.unwrap_or(0), || openings.read().expected_until().is_none()).await;
    runtime.wait(timings::REQUESTS, || openings.read().adopting == 0 && !runtime.policy().is_unsettled(session)).await;
    Ok(())
}
