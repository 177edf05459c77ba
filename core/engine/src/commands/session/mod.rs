//! The commands for sessions, their tabs, and the person's help.

mod help;
mod offers;
mod scope;
mod tabs;

use std::collections::BTreeSet;

use bsk_api::{
    Class, Command, EffectState, Error, Reason, Result, SessionId,
    activity::{self, Entries},
    navigate::WaitUntil,
    session::{self, DialogPolicy, Opened, ReturnFailure, Sessions, Started, StopFailure, Stopped},
    text,
};
use bsk_driver::refused;
use bsk_policy::{Ending, Options, Session, sites::host_of, urls};

pub use self::offers::tell_offers;
use super::{
    Run,
    navigate::{await_first_requests, visit},
    see::first_look,
};
use crate::{
    runtime::timings,
    session::{Call, pauses},
};

/// How many entries `activity` gives without `--since`.
const LATEST_ENTRIES: usize = 100;
const MAX_NAME_CHARS: usize = 60;
const MAX_REASON_CHARS: usize = 300;

pub fn check_size(sides: impl IntoIterator<Item = u32>) -> Result<()> {
    let refusal =
        |side| Error::invalid(format!("{side} is not a window size"), "give a width and a height of 100 to 7680");
    sides.into_iter().find(|side| !(100..=7680).contains(side)).map_or(Ok(()), |side| Err(refusal(side)))
}

/// Starts the session of a command that makes its own. In guarded mode it asks for the sites of these addresses.
pub async fn start_own(call: &Call, name: &str, purpose: Option<String>, addresses: &[String]) -> Result<SessionId> {
    let mut start = session::Start { name: Some(name.into()), ..Default::default() };
    call.services.settings.read().await;
    if call.runtime.policy().settings().guarded {
        start.write = BTreeSet::from_iter(addresses.iter().filter_map(|url| host_of(url))).into_iter().collect();
        start.reason = Some(purpose.unwrap_or(name.into()));
    }
    let started = start.run(call).await;
    let hint = "give it an address to start from, or a session that you have started with --sites and --reason";
    Ok(started
        .map_err(|error| if error.reason() == Reason::ScopeRequired { error.hint(hint) } else { error })?
        .session_id)
}

/// A tab is kept if it waits for the person, behind a box of the browser's or in a pause.
fn waits_for_person(error: &Error) -> bool {
    error.detail("box").is_some() || matches!(error.reason(), Reason::InterruptedByUser | Reason::PausedByUser)
}

/// An agent's words for the person, as one line.
fn one_line(words: Option<String>, max_chars: usize) -> Option<String> {
    let line = |words: String| text::clip(&text::printable(&text::squash(&words)), max_chars).into_owned();
    words.map(line).filter(|line| !line.is_empty())
}

impl Run for session::Start {
    /// Scripts take its whole text for the id.
    const TELLS_OFFERS: bool = false;
    async fn run(self, call: &Call) -> Result<Started> {
        let (runtime, dialogs) = (&call.runtime, self.dialogs.unwrap_or(DialogPolicy::Ask));
        check_size(self.width.into_iter().chain(self.height))?;
        let (wish, reason) = (scope::wish_of(&self)?, one_line(self.reason, MAX_REASON_CHARS));
        let options = Options {
            name: one_line(self.name, MAX_NAME_CHARS),
            reason: reason.clone(),
            scope: wish.clone(),
            read_only: self.read_only,
            dialogs,
            idle_ms: call.idleness.session_idle_ms,
            kept_ms: call.idleness.session_kept_ms,
            patience_ms: self.patience.map(|ms| ms.0),
        };
        call.services.settings.read().await;
        runtime.policy().may_open_session(&options)?;
        let focused = !self.no_focus && runtime.policy().may_take_focus();
        let window = runtime.tabs.open_window(&runtime.blank_url(), focused).await?;
        let tab = window.tabs.first().ok_or_else(|| refused("a new window", "it has no tab"))?.id;
        let id = loop {
            let id = SessionId::from_random(runtime.clock.random());
            if runtime.policy().known_sessions().all(|known| known != id) {
                break id;
            }
        };
        call.progress.set_session(Some(id));
        runtime.decide(|policy, now| policy.open_session(now, id, window.id, tab, options));

        let prepared = async {
            if let (Some(width), Some(height)) = (self.width, self.height) {
                runtime.tabs.resize(window.id, width, height).await?;
            }
            if let Some(wish) = wish.filter(|_| runtime.policy().settings().guarded) {
                scope::ask(call, wish, reason.unwrap_or_default()).await?;
            }
            // A session works without storage. It then lasts only as long as this worker, and cannot borrow.
            let _ = runtime.save_policy().await;
            // This takes the mark off its address. If it fails, the first command on the page says why.
            let _ = call.services.pages.attach(tab).await;
            call.progress.check()?;
            runtime.policy().session(id).map(|session| call.services.describe(session))
        };
        let prepared = prepared.await;
        if prepared.is_err() {
            call.services.stop(id).await;
        }
        prepared
    }
}

impl Run for session::Open {
    async fn run(self, call: &Call) -> Result<Opened> {
        let url = urls::destination(&self.url)?;
        scope::check_first_page(&self.start, &url)?;
        let session = self.start.run(call).await?;
        let id = session.session_id;
        let opened = async {
            call.runtime.note(|policy, _| policy.begin(id, Class::View))?;
            call.services.states.get(id).guard.write().begin(&call.progress, Self::SPEC.path, Class::View);
            let go = async || visit(call, &call.tab().await?, &url, self.wait_until.unwrap_or(WaitUntil::Load)).await;
            let (reached, tab) = (pauses::around(call, false, go).await?.reached, call.unattached_tab().await?);
            if self.wait_until.is_none() {
                await_first_requests(&tab, reached).await?;
            }
            // Looking can be done again after a pause, whatever came before it.
            let effect = call.progress.set_effect(EffectState::None);
            let look = async || first_look(&call.tab().await?.at_least(timings::REPORT)).await;
            let mut observation = pauses::around(call, true, look).await.map_err(|error| error.effect(effect))?;
            call.progress.set_effect(effect);
            if call.followed_by.get().is_some() {
                observation.text.clear();
                tab.page.memory.borrow_mut().forget_look();
            }
            Ok(Opened { session, reached, observation })
        };
        let opened = call.with_held(opened.await).await;
        call.state().guard.write().end(&call.progress);
        call.runtime.note(|policy, now| policy.finish(now, id));
        match opened {
            Err(error) if waits_for_person(&error) => {
                Err(error.reword(|why| format!("{why}\nsession {id} is open, and shows it")).with("session_id", id))
            }
            // The caller never learns the id, so the session would be left to expire.
            Err(error) => {
                call.services.stop(id).await;
                call.progress.set_effect(EffectState::None);
                Err(scope::for_new_session(error))
            }
            opened => opened,
        }
    }
}

impl Run for session::List {
    const IS_LOGGED: bool = false;

    async fn run(self, call: &Call) -> Result<Sessions> {
        call.services.settings.read().await;
        Ok(Sessions(call.services.listed_sessions()))
    }
}

impl Run for session::Stop {
    async fn run(self, call: &Call) -> Result<Stopped> {
        let runtime = &call.runtime;
        let ids: Vec<_> = match self.id {
            Some(id) => vec![runtime.policy().session(id)?.id],
            None if self.all => call.services.listed_sessions().iter().map(|each| each.started.session_id).collect(),
            None => return Err(Error::invalid("no session is named", "give its id, or --all")),
        };
        for session in runtime.policy().sessions().filter(|each| ids.contains(&each.id) && each.may_hold_persons_work())
        {
            call.notify(format!(
                "the person has stepped into session {}, so its own tabs stay open for them",
                session.id
            ));
            pauses::tell_notes(call, session.untold_notes());
        }
        let loans: Vec<_> =
            runtime.policy().sessions().filter(|each| ids.contains(&each.id)).flat_map(Session::loans).collect();
        runtime.decide(|policy, _| ids.iter().for_each(|id| policy.end(*id, Ending::Stopped)));
        let waited =
            call.progress.until("its tabs to close", || ids.iter().all(|id| !runtime.policy().is_unsettled(*id))).await;

        call.progress.set_session(self.id);
        let (policy, mut stopped) = (runtime.policy(), Stopped::default());
        for session_id in ids {
            match waited.as_ref().err().filter(|_| policy.is_unsettled(session_id)) {
                Some(why) => {
                    stopped.failed.push(StopFailure { session_id, code: why.code(), message: why.to_string() })
                }
                None => stopped.stopped.push(session_id),
            }
        }
        for tab_id in loans {
            match policy.receipt(tab_id) {
                Some(Ok(_)) => stopped.returned_tab_ids.push(tab_id),
                Some(Err(why)) => {
                    stopped.return_failures.push(ReturnFailure { tab_id, code: why.code(), message: why.to_string() })
                }
                None => {}
            }
        }
        Ok(stopped)
    }
}

impl Run for activity::Activity {
    const IS_LOGGED: bool = false;

    async fn run(self, call: &Call) -> Result<Entries> {
        let (policy, only, mut entries) =
            (call.runtime.policy(), call.named_session.get(), call.services.activity.entries());
        if policy.rules().is_none() {
            let refusal = Reason::RulesUnreadable.error("the person's site rules cannot be read, so the log is closed");
            return Err(refusal.hint("ask the person to open Site rules in the extension's popup"));
        }
        entries.retain(|entry| {
            only.is_none_or(|only| entry.session_id == Some(only))
                && self.since.is_none_or(|since| entry.at_ms + since.0 >= call.runtime.clock.date())
                && !entry.site.as_ref().is_some_and(|host| policy.hides(host))
        });
        // A control's name is page content, which a site that the person asks about must not give away. In guarded mode
        // they ask about all.
        let is_open = |host: &String| {
            !policy.settings().guarded && policy.rules().is_some_and(|rules| !rules.decide(host).1.is_closed())
        };
        entries.iter_mut().filter(|entry| !entry.site.iter().any(is_open)).for_each(|entry| entry.control = None);
        Ok(Entries(entries.split_off(if self.since.is_some() {
            0
        } else {
            entries.len().saturating_sub(LATEST_ENTRIES)
        })))
    }
}
