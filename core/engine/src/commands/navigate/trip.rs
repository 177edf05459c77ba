//! One navigation: starting it, following it, and saying how it ended.

use std::cell::Cell;

use bsk_api::{
    Code, EffectState, Error, Reason, Result,
    navigate::{Arrival, Reached, WaitUntil},
    text,
};
use bsk_dom::mask;
use bsk_driver::{BoxKind, BrowserBox, Cause, LoadError, Reply, warning_page};
use bsk_policy::{browser, sites::host_of, urls};
use futures_util::TryFutureExt;

use crate::{
    action::Action,
    page::{
        Happening, Tab, focus,
        interception::{RESEND_HINT, resend_refusal},
        unless_dialog,
    },
    runtime::timings,
};

#[derive(Clone, Copy)]
pub enum Way<'a> {
    To(&'a str),
    History(i64),
    Reload { hard: bool, may_resend: bool },
}

/// The state that a tab sets off from.
#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Sound,
    /// It has been thrown away for that.
    Stuck,
    ShowsWarning,
}

pub struct Trip<'a> {
    action: &'a Action<'a>,
    tab: &'a Tab,
    way: Way<'a>,
    wait_until: WaitUntil,
    /// It led to the answer to a form, which the browser can show only by sending the form again.
    pub needs_resending: Cell<bool>,
}

pub fn arrival(tab: &Tab, reached: Reached) -> Arrival {
    let status = tab.page.requests.read().document.status.filter(|status| *status >= 400);
    Arrival { url: None, previous_url: None, final_url: mask::url(&tab.page.url()), reached, status, error_text: None }
}

pub async fn reach(tab: &Tab, stage: WaitUntil) -> Result<Reached> {
    Ok(if tab.reach(stage).await? { stage.into() } else { Reached::Timeout })
}

impl<'a> Trip<'a> {
    pub fn new(action: &'a Action<'a>, way: Way<'a>, wait_until: WaitUntil) -> Self {
        Trip { action, tab: &action.tab, way, wait_until, needs_resending: Cell::new(false) }
    }

    pub async fn go(&self, from: Condition) -> Result<Arrival> {
        let (tab, is_reload) = (self.tab, matches!(self.way, Way::Reload { .. }));
        let is_off_limits =
            |error: &Error| error.reason() == Reason::RestrictedTabUrl || error.detail("host").is_some();
        if is_reload && from == Condition::ShowsWarning {
            return Err(warning_page());
        }
        let must_escape = from != Condition::Sound
            || match tab.attach().await.and_then(|()| tab.check()) {
                Err(error) if error.reason() == Reason::TabCrashed || (is_off_limits(&error) && !is_reload) => true,
                other => other.map(|()| false)?,
            };
        let previous_url = mask::url(&tab.page.url());
        self.action.begin();
        let reached = if must_escape {
            self.escape(from).await?;
            reach(tab, self.wait_until).await
        } else {
            unless_dialog(self.travel().await).map(|reached| reached.unwrap_or(Reached::Dialog))
        };
        // Behind a leave-page dialog the reload is still to come.
        if !matches!(reached, Ok(Reached::Dialog | Reached::Timeout)) {
            tab.guard_reload(false);
        }
        let is_loaded = self.action.call.permit_page(tab).await?;
        if tab.page.acting.read().happenings.contains(&Happening::ResendStopped) {
            if is_reload && !must_escape {
                tab.progress.set_effect(EffectState::None);
            }
            return Err(resend_refusal());
        }
        let arrival = arrival(tab, if is_loaded { Reached::Load } else { reached? });
        Ok(match self.way {
            Way::To(url) => Arrival { url: Some(mask::url(url)), ..arrival },
            _ => Arrival { previous_url: Some(previous_url), ..arrival },
        })
    }

    /// Leaving is always allowed, even from a page that cannot be attached.
    async fn escape(&self, from: Condition) -> Result<()> {
        let (tab, runtime, progress) = (self.tab, self.tab.runtime(), &self.tab.progress);
        runtime.policy().tab_for(progress.session()?, Some(tab.id))?;
        tab.check_not_paused()?;
        let _waiting = progress.waiting("the navigation");
        tab.detach().await;
        tab.touch();
        match self.way {
            Way::To(url) => runtime.tabs.load(tab.id, url).await?,
            // The browser's own Back passes over the pages that nobody has clicked in.
            Way::History(-1) if from == Condition::ShowsWarning => {
                let previous = tab.page.frames.read().previous_url.clone().filter(|url| urls::allows(url));
                match previous {
                    Some(url) => runtime.tabs.load(tab.id, &url).await?,
                    None => {
                        runtime
                            .tabs
                            .step_history(tab.id, true)
                            .or_else(|_| runtime.tabs.load(tab.id, "about:blank"))
                            .await?
                    }
                }
            }
            Way::History(step) => runtime.tabs.step_history(tab.id, step < 0).await?,
            Way::Reload { may_resend, .. } => tab.revive(may_resend).await?,
        }
        if from == Condition::Stuck {
            // A tab that has been thrown away has no size until it is shown.
            focus::show(runtime, tab.id).await?;
        }
        let begun_by = tab.now() + timings::NAVIGATION_VERDICT;
        let has_arrived =
            |info: &browser::Tab| info.pending_url.is_none() && (urls::allows(info.address()) || tab.now() >= begun_by);
        let info = runtime
            .tab_when(tab.id, progress.deadline(), |info| has_arrived(info) || progress.check().is_err())
            .await?;
        progress.check()?;
        if has_arrived(&info) { tab.attach().await } else { Err(progress.timed_out("the navigation")) }
    }

    /// Starts the navigation. Gives the browser's error, if it has one by the time that it answers.
    async fn set_off(&self) -> Result<Option<LoadError>> {
        let (tab, mut entry) = (self.tab, Default::default());
        if let Way::History(step) = self.way {
            let url;
            (entry, url) = tab.send(|page| page.history_entry(step)).await?.ok_or_else(|| {
                let message = format!("there is no page to go {} to", if step < 0 { "back" } else { "forward" });
                Reason::NoHistory.error(message).hint("use `bsk navigate URL`")
            })?;
            if !urls::allows(&url) {
                return Err(urls::refusal(&url));
            }
        }
        tab.check().and(tab.check_not_paused())?;
        tab.page.frames.write().expect_navigation(tab.now());
        if matches!(self.way, Way::Reload { may_resend: false, .. }) {
            tab.guard_reload(true);
        }
        tab.touch();
        let _waiting = tab.progress.waiting("the navigation to get its answer");
        let without_error = |sent: Reply| -> Reply<_> { Box::pin(sent.map_ok(|()| None)) };
        tab.send(|page| match self.way {
            Way::To(url) => page.navigate(url),
            Way::History(_) => without_error(page.go_to_entry(&entry)),
            Way::Reload { hard, .. } => without_error(page.reload(hard)),
        })
        .await
    }

    async fn travel(&self) -> Result<Reached> {
        let page = &self.tab.page;
        let (commits, documents) = (page.frames.read().commits(), page.frames.read().documents());
        let refused = match self.set_off().await {
            Err(error) if error.code() == Code::Timeout => return Ok(Reached::Timeout),
            Err(error) if error.reason() == Reason::PageChanged => None,
            other => other?,
        };
        let arrived = self.arrive(commits).await?;
        let (document, is_new) = (page.requests.read().document.clone(), page.frames.read().documents() != documents);
        let error = refused.or(document.error.filter(|_| is_new || arrived.is_none()));
        if arrived.is_none() && matches!(document.status, Some(204 | 205)) && error.is_some() {
            return Ok(Reached::NoContent);
        }
        let Some(LoadError { cause, text: words }) = error.filter(|error| error.cause != Cause::Aborted) else {
            return if let Some(reached) = arrived { Ok(reached) } else { self.why_it_stayed().await };
        };
        self.needs_resending.set(cause == Cause::NotCached);
        let (message, hint) = if cause == Cause::NotCached {
            (
                "this page is the answer to a form, and Chrome can show it only by sending the form again".into(),
                RESEND_HINT,
            )
        } else {
            let (url, status) = (mask::url(&page.url()), document.status.map(|status| format!(" (HTTP {status})")));
            let why = text::word(&words) + status.as_deref().unwrap_or_default();
            (format!("{} failed to load: {why}", text::word(&text::clip(&url, 200))), "check the URL and the network")
        };
        let failure = Reason::NavigationFailed.error(message).with("error_text", words).hint(hint);
        let Cause::Box(kind) = cause else { return Err(failure) };
        let cause = BrowserBox { kind, detail: host_of(&page.url()).unwrap_or_default() }.error();
        // It is told here, and is no news afterwards.
        page.take_news();
        Err(failure.reword(|why| format!("{why}; {cause}")).with("box", kind).hint(cause.next_step()))
    }

    /// Waits for the navigation that is under way. Gives none if it ends without leaving the page.
    async fn arrive(&self, commits: u64) -> Result<Option<Reached>> {
        let tab = self.tab;
        let arrived = match tab.navigation_over().await {
            Ok(true) if tab.page.frames.read().commits() == commits => return Ok(None),
            Ok(_) => reach(tab, self.wait_until).await,
            Err(error) => Err(error),
        };
        match arrived {
            // Some pages throw the driver off, and some of those take it back.
            Err(error) if error.reason() == Reason::PageChanged => {
                tab.attach().await?;
                reach(tab, self.wait_until).await.map(Some)
            }
            other => other.map(Some),
        }
    }

    async fn why_it_stayed(&self) -> Result<Reached> {
        let explanation = || {
            self.tab.page.acting.read().happenings.iter().find_map(|each| match each {
                Happening::Download(_) => Some(Ok(Reached::Download)),
                Happening::Box(BrowserBox { kind: BoxKind::AppLink, .. }, _) => {
                    Some(Err("the address led to another program"))
                }
                Happening::ResendStopped => Some(Err("the form was not sent again")),
                Happening::Dialog(dialog) if dialog.kind == "beforeunload" => {
                    Some(Err("its leave-page dialog was dismissed"))
                }
                _ => None,
            })
        };
        let until = self.tab.now() + timings::NAVIGATION_VERDICT;
        self.tab.until("the browser to say why the page stayed", until, || explanation().is_some()).await?;
        let explained = explanation().unwrap_or(Err("the navigation was aborted"));
        explained
            .map_err(|why| Reason::NavigationAborted.error(format!("the page stayed: {why}")).hint("observe the page"))
    }
}
