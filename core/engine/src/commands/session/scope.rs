//! A session's scope: stating it, and asking the person for it or for more.

use std::future::pending;

use bsk_api::{
    Error, Millis, Reason, Result,
    session::{self, Sites},
};
use bsk_policy::{Scope, Verdict, scope::site_of, sites::host_of};

use super::{MAX_REASON_CHARS, one_line};
use crate::{
    commands::Run,
    runtime::timings,
    session::{Call, sites_of},
};

pub fn wish_of(start: &session::Start) -> Result<Option<Scope>> {
    let is_stated = !(start.sites.is_empty() && start.write.is_empty());
    is_stated.then(|| Scope::typed(&start.sites, &start.write)).transpose()
}

pub fn check_first_page(start: &session::Start, url: &str) -> Result<()> {
    match wish_of(start)?.and_then(|wish| host_of(url).filter(|host| !wish.reads(host))) {
        Some(host) => Err(for_new_session(
            Reason::OutOfScope.error(format!("{host} is not among the sites given")).with("host", host),
        )),
        None => Ok(()),
    }
}

/// An `open` that fails leaves no session that could ask for more.
pub fn for_new_session(error: Error) -> Error {
    match error.detail("host").and_then(|host| host.as_str()).filter(|_| error.reason() == Reason::OutOfScope) {
        Some(host) => {
            let hint = format!("if your task needs it, add {} to --sites, or to --write for a change", site_of(host));
            error.hint(hint).effect(Default::default())
        }
        None => error,
    }
}

pub async fn ask(call: &Call, wish: Scope, reason: String) -> Result<()> {
    let (session, timeout_ms) = (call.session()?, call.progress.timeout_ms());
    let wait_ms = timeout_ms.min(timings::SITE_PROMPT);
    let ticket = call.runtime.decide(|policy, now| policy.ask_for_scope(now, session, wish, reason, wait_ms))?;
    let Some(ticket) = ticket else { return Ok(()) };
    match call.services.prompts.ask(&call.progress, ticket, &[], pending()).await? {
        Verdict::Approved | Verdict::Remembered => call.progress.start(timeout_ms),
        Verdict::Denied => {
            let denied = Reason::ScopeDenied.error("the person denied these sites");
            return Err(denied.hint("do not ask again or start another session; tell them what remains"));
        }
        _ => {
            let unanswered = Reason::ScopeDenied.error(format!("nobody answered in {}", Millis(wait_ms)));
            return Err(unanswered.hint("ask the person in your conversation first"));
        }
    }
    call.services.site_rules.enforce().await
}

impl Run for session::Allow {
    async fn run(self, call: &Call) -> Result<Sites> {
        let site = [self.site];
        let wish = if self.write { Scope::typed(&[], &site)? } else { Scope::typed(&site, &[])? };
        let reason = one_line(Some(self.reason), MAX_REASON_CHARS);
        call.subject.replace(wish.sites().next().map(|site| format!("https://{site}")));
        ask(
            call,
            wish,
            reason.ok_or_else(|| Error::invalid("the reason is empty", "say why the task needs the site"))?,
        )
        .await?;
        let _ = call.runtime.save_policy().await;
        Ok(sites_of(call.runtime.policy().session(call.session()?)?))
    }
}
