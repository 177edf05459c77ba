//! The session's own tabs, loans of the person's, and the Agent Window.

use std::future::pending;

use bsk_api::{
    Code, EffectState, Millis, Reason, Result,
    navigate::WaitUntil,
    tab::{self, Borrowed, Listed, Resized, Returned, Scope, Tabs},
};
use bsk_dom::mask;
use bsk_policy::{LoanTerms, Verdict, browser::Tab, urls};

use super::{MAX_REASON_CHARS, check_size, offers::points_of, one_line, waits_for_person};
use crate::{
    commands::{Run, navigate::visit, see::glance},
    page::focus,
    runtime::timings,
    session::Call,
};

const SEE_LIST: &str = "see `bsk tab list`";

fn summary(tab: &Tab) -> tab::Tab {
    tab::Tab { tab_id: tab.id, window_id: tab.window_id, url: mask::url(tab.address()), page: None }
}

/// Waits until no tab of the session is on its way in or out. A cancel does not end this.
async fn tabs_settled(call: &Call) -> Result<()> {
    let (session, progress, what) =
        (call.session()?, call.progress.at_least(timings::TAB_MOVE), "the browser to move the tab");
    let _waiting = progress.waiting(what);
    match call.runtime.wait(progress.left(), || !call.runtime.policy().is_unsettled(session)).await {
        true => Ok(()),
        false => Err(progress.timed_out(what).effect(EffectState::Unknown)),
    }
}

impl Run for tab::List {
    async fn run(self, call: &Call) -> Result<Tabs> {
        let (id, mut tabs) = (call.session()?, call.runtime.tabs.all().await?);
        let beyond = tabs.extract_if(.., |tab| call.runtime.policy().is_beyond(id, tab)).collect();
        let beyond = list(call, beyond, self.scope)?.len();
        if beyond > 0 {
            call.notify(format!(
                "left out, as outside this session's sites: {} of the person's",
                bsk_api::text::count(beyond, "tab")
            ));
        }
        let mut listed = list(call, tabs, self.scope)?;
        if self.scope.is_none() && call.runtime.policy().untold_offers(id).next().is_some() {
            call.runtime.decide(|policy, _| policy.take_offers(id));
        }
        for tab in &mut listed {
            let offer = call.runtime.policy().offer_for(id, tab.tab_id).cloned();
            if let Some(offer) = offer {
                (tab.offered, tab.pointed_at) = (offer.lends, points_of(call, tab.tab_id, &offer).await);
            }
        }
        Ok(Tabs { tabs: listed })
    }
}

fn list(call: &Call, tabs: Vec<Tab>, wanted: Option<Scope>) -> Result<Vec<Listed>> {
    let (id, policy) = (call.session()?, call.runtime.policy());
    let session = policy.session(id)?;
    let list = |tab: Tab| {
        Some(Listed {
            scope: policy.listing_scope(id, &tab, &call.runtime.about.origin)?,
            tab_id: tab.id,
            url: mask::url(tab.address()),
            title: mask::url(&mask::cards(&tab.title)),
            window_id: tab.window_id,
            active: tab.active,
            borrowed: session.loans().any(|loan| loan == tab.id),
            current: session.current_tab() == Some(tab.id),
            in_place: policy.is_in_place(tab.id),
            offered: false,
            pointed_at: Vec::new(),
        })
    };
    let is_wanted = |tab: &Listed| wanted.is_none_or(|scope| scope == Scope::All || scope == tab.scope);
    Ok(tabs.into_iter().filter_map(list).filter(is_wanted).collect())
}

impl Run for tab::Create {
    async fn run(self, call: &Call) -> Result<tab::Tab> {
        let (runtime, id, url) =
            (&call.runtime, call.session()?, self.url.as_deref().map(urls::destination).transpose()?);
        runtime.policy().may_add_tab(id)?;
        let (window, index) =
            (runtime.policy().session(id)?.window, self.index.map(|index| index.min(10_000) as usize));
        // It starts blank, so that its console and network logs are complete.
        let tab = runtime.tabs.create(&runtime.blank_url(), window, index, false).await?.id;
        if !runtime.decide(|policy, _| policy.add_tab(id, tab)) {
            drop(runtime.tabs.close(tab));
        }
        call.tab_id.set(Some(tab));
        let _ = runtime.save_policy().await;
        let _ = call.services.pages.attach(tab).await;
        if let Some(url) = url
            && let Err(error) = async { visit(call, &call.tab().await?, &url, WaitUntil::Load).await }.await
        {
            if waits_for_person(&error) {
                tab::Select { tab }.run(call).await?;
                call.progress.set_effect(EffectState::Committed);
                return Err(error.reword(|why| format!("{why}\ntab {tab} is open, and shows it")).with("tab_id", tab));
            }
            let _ = runtime.decide(|policy, _| policy.close_tab(id, tab));
            tabs_settled(call).await?;
            call.progress.set_effect(EffectState::None);
            return Err(error);
        }
        if self.no_active { Ok(summary(&runtime.tabs.get(tab).await?)) } else { tab::Select { tab }.run(call).await }
    }
}

impl Run for tab::Select {
    async fn run(self, call: &Call) -> Result<tab::Tab> {
        let (id, tab) = (call.session()?, call.own_tab(Some(self.tab)).await?);
        call.runtime.decide(|policy, _| policy.select_tab(id, tab))?;
        let selected = summary(&focus::show(&call.runtime, tab).await?);
        Ok(tab::Tab { page: glance(call, tab).await, ..selected })
    }
}

impl Run for tab::Close {
    async fn run(self, call: &Call) -> Result<tab::Tab> {
        let (runtime, id, tab) = (&call.runtime, call.session()?, call.own_tab(Some(self.tab)).await?);
        let closed = summary(&runtime.tabs.get(tab).await?);
        call.subject.replace(Some(closed.url.clone()));
        runtime.decide(|policy, _| policy.close_tab(id, tab))?;
        tabs_settled(call).await?;
        match runtime.tabs.get(tab).await {
            Ok(_) => Err(Reason::CloseFailed.error(format!("tab {tab} did not close")).hint("it is the person's now")),
            Err(error) if error.code() == Code::NotFound => Ok(closed),
            Err(error) => Err(error.effect(EffectState::Unknown)),
        }
    }
}

impl Run for tab::Borrow {
    async fn run(self, call: &Call) -> Result<Borrowed> {
        let (runtime, services, id, wait_ms) =
            (&call.runtime, &call.services, call.session()?, call.progress.timeout_ms());
        services.settings.read().await;
        let info = runtime.tabs.get(self.tab).await?;
        if runtime.policy().holder(self.tab).is_none() && !info.incognito {
            call.subject.replace(Some(info.address().into()));
            call.permit_site(info.address()).await?;
        }
        call.progress.check()?;
        let terms = LoanTerms { in_place: self.in_place, reason: one_line(self.reason, MAX_REASON_CHARS) };
        let ticket = runtime.decide(|policy, now| policy.ask_to_borrow(now, id, &info, terms, wait_ms))?;
        let tab = match services.prompts.ask(&call.progress, ticket, &[], pending()).await? {
            Verdict::Allowed(tab) => Ok(tab),
            Verdict::Denied => Err(Reason::BorrowDenied
                .error("the person denied the loan")
                .hint("do not ask again; open the page in a tab of your own")),
            Verdict::TabClosed => Err(Reason::TabClosed.error(format!("tab {} was closed", self.tab)).hint(SEE_LIST)),
            _ => Err(Reason::BorrowUnanswered
                .error(format!("nobody answered in {}", Millis(wait_ms)))
                .hint("ask the person in your conversation first")),
        }?;
        tabs_settled(call).await?;
        let Some(borrowed) = runtime.policy().lent(id, tab) else {
            call.progress.check()?;
            let taken_back = Reason::TabTakenBack.error("the person took the tab back").hint(SEE_LIST);
            return Err(runtime.policy().receipt(tab).and_then(Result::err).unwrap_or(taken_back));
        };
        // A tab that cannot be worked on, or that nobody waits for any more, goes straight back.
        let ready = async {
            call.progress.check()?;
            // A loan in place has taken no step, so it may not have been saved.
            runtime.save_policy().await?;
            services.site_rules.enforce().await?;
            focus::show(runtime, tab).await?;
            services.pages.attach(tab).await
        };
        if let Err(error) = ready.await {
            let _ = runtime.decide(|policy, _| policy.give_back(id, tab));
            return tabs_settled(call).await.and(Err(error));
        }
        Ok(Borrowed { page: glance(call, tab).await, ..borrowed })
    }
}

impl Run for tab::Return {
    async fn run(self, call: &Call) -> Result<Returned> {
        let id = call.session()?;
        call.runtime.decide(|policy, _| policy.give_back(id, self.tab))?;
        call.subject.replace(call.services.pages.find(self.tab).map(|page| page.url()));
        tabs_settled(call).await?;
        let reopened = Reason::TabClosed.error("the tab was closed, and has been reopened for the person");
        call.runtime.policy().receipt(self.tab).unwrap_or(Err(reopened.hint(SEE_LIST)))
    }
}

impl Run for tab::Resize {
    async fn run(self, call: &Call) -> Result<Resized> {
        check_size([self.width, self.height])?;
        let window_id = call.runtime.policy().session(call.session()?)?.window;
        let shape = call.runtime.tabs.resize(window_id, self.width, self.height).await?.shape;
        Ok(Resized { window_id, width: shape.width, height: shape.height })
    }
}
