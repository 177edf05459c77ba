//! A command's way through the person's pause: it waits, and then hears what they did and said.

use std::rc::Rc;

use bsk_api::{EffectState, Error, Millis, Reason, Result, TabId, text};
use bsk_dom::{
    mask,
    report::{Cause, report},
};
use bsk_driver::Words;
use bsk_policy::{Pause, Resumed, Session};

use super::{Call, Services};
use crate::{page::look::Look, runtime::timings};

impl Services {
    /// The person has pressed a key or a mouse button in a tab. They may not know that this pauses its agent.
    pub fn on_tab_touched(self: &Rc<Self>, tab: TabId) {
        let (own, runtime) = (self.clone(), &self.runtime);
        let is_held = runtime.policy().holder(tab).is_some();
        if is_held && runtime.decide(|policy, _| policy.tab_touched(tab)) {
            runtime.spawn(runtime.extension.notify("paused".into(), "pausedHeading", Words::Key("pausedByInput")));
            runtime.spawn(async move { _ = own.runtime.save_policy().await });
        }
    }
}

/// The error for a command that a pause has kept waiting for all of its time.
pub fn still_paused(call: &Call) -> Option<Error> {
    let pause = call.runtime.policy().session(call.session().ok()?).ok()?.pause()?;
    let message = format!("the person has {}, and has not resumed it", pause.deed());
    let hint = "to go on waiting, run `bsk observe`; do not start another session, since only they can resume this one";
    Some(Reason::PausedByUser.error(message).hint(hint))
}

pub async fn await_resume(call: &Call) -> Result<()> {
    if still_paused(call).is_none() {
        return Ok(());
    }
    let what = format!("the person to resume (the timeout of {} begins anew once)", Millis(call.progress.timeout_ms()));
    match call.progress.until(&what, || still_paused(call).is_none()).await {
        Err(error) if error.reason() == Reason::Timeout => return Err(still_paused(call).unwrap_or(error)),
        waited => waited.and(call.progress.check())?,
    }
    // The CLI allows for one more timeout, and no more.
    if !call.has_been_paused.replace(true) {
        call.progress.start(call.progress.timeout_ms());
    }
    Ok(())
}

/// Runs `work` once the session is not paused, and again if a pause stops it before it has done anything.
pub async fn around<T>(call: &Call, only_looks: bool, work: impl AsyncFn() -> Result<T>) -> Result<T> {
    let is_by_pause = |error: &Error| {
        let session = call.session().and_then(|id| call.runtime.policy().session(id).map(|own| own.has_pause_untold()));
        error.reason() == Reason::InterruptedByUser && session.unwrap_or(false)
    };
    let has_done_nothing = |error: &Error| {
        [error.effect_state(), call.progress.effect()] == [EffectState::None; 2] && !call.transfer.has_begun()
    };
    let tab = call.tab_id.get();
    loop {
        await_resume(call).await?;
        tell_resumed(call, only_looks).await?;
        match work().await {
            Err(error) if is_by_pause(&error) && has_done_nothing(&error) => call.tab_id.set(tab),
            ended => return ended,
        }
    }
}

/// What the person has made of the session's current tab.
struct Aftermath {
    /// The end of the notice.
    words: String,
    has_moved: bool,
    has_changed: bool,
}

/// Tells the agent of a pause that has ended. What it had decided on before the person spoke or acted is not done.
async fn tell_resumed(call: &Call, only_looks: bool) -> Result<()> {
    let is_untold = |id: &_| call.runtime.policy().session(*id).is_ok_and(Session::has_pause_untold);
    let Some(session) = call.session().ok().filter(is_untold) else { return Ok(()) };
    let Some(Resumed { pause, notes }) = call.runtime.decide(|policy, _| policy.take_resumed(session)) else {
        return Ok(());
    };
    let unknown = Aftermath { words: "; observe the page".into(), has_moved: false, has_changed: true };
    let Aftermath { words, has_moved, has_changed } = look_at_aftermath(call).await.unwrap_or(unknown);
    if pause != Pause::Pointing || has_changed {
        call.notify(format!("the person had {}, and has resumed it{words}", pause.deed()));
    }
    tell_notes(call, &notes);
    let policy = call.runtime.policy();
    let has_pointed = policy.untold_offers(session).any(|tab| policy.holder(tab).is_some());
    let why = match () {
        () if only_looks && !call.is_followed.get() => return Ok(()),
        () if !notes.is_empty() => "has left a note",
        () if has_pointed => "has pointed at something",
        () if has_moved || (has_changed && pause.is_hands_on()) => "may have changed the page",
        () => return Ok(()),
    };
    let refusal = Reason::InterruptedByUser.error(format!("the command was not run, since the person {why}"));
    Err(refusal.hint("read the notes, and run it again if it is still what they want"))
}

pub fn tell_notes(call: &Call, notes: &[String]) {
    notes.iter().for_each(|note| call.notify(format!("the person says: {}", text::quote(note))));
}

async fn look_at_aftermath(call: &Call) -> Result<Aftermath> {
    let tab = call.unattached_tab().await?.exactly(timings::GLANCE);
    tab.attach().await?;
    let (old, url) = (tab.page.memory.borrow().look.clone(), tab.page.url());
    let has_moved = old.as_ref().is_some_and(|old| old.url != url);
    let (_, look) = Look::take(&tab, false).await?;
    let cause = Cause { is_new_document: has_moved || old.is_none(), ..Cause::default() };
    let mut told = report(old.as_ref().map_or(&[], |old| &old.lines), &look.lines, cause);
    let lines = [std::mem::take(&mut told.lines), std::mem::take(&mut told.notes)].concat();
    tab.page.memory.borrow_mut().keep(look, told);
    let has_changed = cause.is_new_document || !lines.is_empty();
    let head = match (cause.is_new_document, has_changed) {
        (true, _) => format!("; the tab is on {}", text::word(&text::clip(&mask::url(&url), 300))),
        (false, true) => "; this has changed:".into(),
        (false, false) => "; the page is as it was".into(),
    };
    Ok(Aftermath { words: [head].into_iter().chain(lines).collect::<Vec<_>>().join("\n"), has_moved, has_changed })
}
