//! Telling an agent what has happened to its session between two of its commands.

use bsk_api::{Class, Reason, Result, SessionId, text};
use bsk_dom::mask;
use bsk_policy::Idled;

use super::Call;
use crate::runtime::timings;

/// Ends the session's idleness. Input that was meant for a tab which has gone back must not land in another.
pub(super) async fn wake(call: &Call, class: Class) -> Result<()> {
    let (runtime, session) = (&call.runtime, call.session()?);
    if !runtime.policy().session(session)?.is_idle() {
        return Ok(());
    }
    runtime.wait(timings::TAB_MOVE.ms, || !runtime.policy().is_unsettled(session)).await;
    let Some(Idled { returned, was_in_loan }) = runtime.decide(|policy, _| policy.wake(session)) else {
        return Ok(());
    };
    let name = |(tab, title): &(_, String)| format!("{tab} {}", text::quote(&text::clip(&mask::cards(title), 60)));
    let loans = match Vec::from_iter(returned.iter().map(name)).join(", ") {
        none if none.is_empty() => none,
        all => format!(", and these went back to the person: {all}"),
    };
    call.notify(format!("the session was idle and paused; its own tabs were kept{loans}"));
    if was_in_loan && class == Class::Input && call.tab_id.get().is_none() {
        let refusal = Reason::NotBorrowed.error("the session's current tab went back to the person while it was idle");
        return Err(refusal.hint("ask for it again with `bsk tab borrow N`, or see `bsk tab list`"));
    }
    Ok(())
}

/// What no report has told of the session's pages.
pub fn tell_news(call: &Call, session: SessionId) {
    let policy = call.runtime.policy();
    let Ok(own) = policy.session(session) else { return };
    for page in own.tab_ids().filter_map(|tab| call.services.pages.find(tab)) {
        let place = if own.current_tab() == Some(page.id) { String::new() } else { format!("in tab {}: ", page.id) };
        page.take_news().into_lines().for_each(|line| call.notify(format!("{place}{line}")));
    }
}

/// How a request for help has ended that nobody was waiting for.
pub fn tell_end_of_help(call: &Call, session: SessionId) {
    let state = call.services.states.find(session);
    let ended = state.and_then(|state| state.help.write().take_if(|help| help.ended.is_some())?.ended);
    if let Some(Ok(helped)) = ended {
        call.notify(format!("the request for help has ended. {}", helped.meaning()));
    }
}
