use bsk_api::{
    Code, EffectState, Millis, Reason, Result, TabId, WindowId,
    navigate::WaitUntil,
    tab::{self, Borrowed, Listed, Resized, Returned, Scope, Tabs},
};
use bsk_policy::{
    Verdict,
    browser::{Tab, Window},
    scope,
};
use serde_json::json;

use super::session::check_size;
use crate::{
    Engine,
    call::{self, Call},
    chrome::Ignored,
    dispatch::Run,
    mask,
};

/// How long a move may take once it has been decided, whatever the timeout.
const MOVE_MS: u64 = 20_000;

fn summary(tab: &Tab) -> tab::Tab {
    tab::Tab { tab_id: tab.id, window_id: tab.window_id, url: mask::url(tab.address()) }
}

impl Engine {
    pub(super) async fn resize(&self, window: WindowId, width: u32, height: u32) -> Result<Window> {
        let size = json!([window, { "width": width, "height": height }]);
        // A maximised window keeps its size, and one that is minimised must stay so.
        if self.chrome::<serde_json::Value>("windows.get", json!([window])).await?["state"] == "maximized" {
            self.chrome::<Ignored>("windows.update", json!([window, { "state": "normal" }])).await?;
        }
        self.chrome("windows.update", size).await.map_err(|error| match error.reason() {
            Reason::BrowserError => error.hint("give a size of which half fits on the screen, or use `bsk emulate`"),
            _ => error,
        })
    }

    async fn activate(&self, tab: TabId) -> Result<Tab> {
        self.chrome("tabs.update", json!([tab, { "active": true }])).await
    }
}

impl Call {
    /// Waits until no tab of the session is on its way in or out.
    async fn tabs_settled(&self) -> Result<()> {
        let (engine, session) = (&self.engine, self.session()?);
        let settled = engine.until(self.deadline().max(engine.now() + MOVE_MS), || {
            (!engine.policy().is_unsettled(session)).then_some(())
        });
        settled.await.ok_or_else(|| self.timed_out("the browser to move the tab").effect(EffectState::Unknown))
    }
}

impl Run for tab::List {
    async fn run(self, call: &Call) -> Result<Tabs> {
        let (engine, id) = (&call.engine, call.session()?);
        let tabs: Vec<Tab> = engine.chrome("tabs.query", json!([{}])).await?;
        let policy = engine.policy();
        let session = policy.session(id)?;
        let list = |tab: Tab| {
            let scope = policy.listing_scope(id, &tab, &engine.about.origin)?;
            Some(Listed {
                tab_id: tab.id,
                url: mask::url(tab.address()),
                title: mask::url(&mask::cards(&tab.title)),
                window_id: tab.window_id,
                active: tab.active,
                scope,
                borrowed: session.loans().any(|loan| loan == tab.id),
                current: session.current_tab() == Some(tab.id),
            })
        };
        let is_wanted = |tab: &Listed| self.scope.is_none_or(|scope| scope == Scope::All || scope == tab.scope);
        Ok(Tabs { tabs: tabs.into_iter().filter_map(list).filter(is_wanted).collect() })
    }
}

impl Run for tab::Create {
    async fn run(self, call: &Call) -> Result<tab::Tab> {
        let (engine, id) = (&call.engine, call.session()?);
        let url = self.url.as_deref().map(scope::destination).transpose()?;
        engine.policy().may_add_tab(id)?;
        let mut wish =
            json!({ "windowId": engine.policy().session(id)?.window, "url": engine.blank_url(), "active": false });
        if let Some(index) = self.index {
            wish["index"] = json!(index.min(10_000));
        }
        let tab = engine.chrome::<Tab>("tabs.create", json!([wish])).await?.id;
        if !engine.decide(|policy, _| policy.add_tab(id, tab)) {
            engine.fire("tabs.remove", json!([tab]));
        }
        call.scope.update(|scope| call::Scope { tab: Some(tab), ..scope });
        let _ = engine.save().await;
        // It starts blank, so that its console and network logs are complete.
        if let Some(url) = url
            && let Err(error) = async { call.tab().await?.visit(&url, WaitUntil::Load).await }.await
        {
            let _ = engine.decide(|policy, _| policy.close_tab(id, tab));
            call.tabs_settled().await?;
            call.effect.take();
            return Err(error);
        }
        if self.no_active {
            return Ok(summary(&engine.tab_info(tab).await?));
        }
        tab::Select { tab }.run(call).await
    }
}

impl Run for tab::Select {
    async fn run(self, call: &Call) -> Result<tab::Tab> {
        let (engine, id, tab) = (&call.engine, call.session()?, call.own_tab(Some(self.tab)).await?);
        engine.decide(|policy, _| policy.select_tab(id, tab))?;
        Ok(summary(&engine.activate(tab).await?))
    }
}

impl Run for tab::Close {
    async fn run(self, call: &Call) -> Result<tab::Tab> {
        let (engine, id, tab) = (&call.engine, call.session()?, call.own_tab(Some(self.tab)).await?);
        let closed = summary(&engine.tab_info(tab).await?);
        engine.decide(|policy, _| policy.close_tab(id, tab))?;
        call.tabs_settled().await?;
        match engine.tab_info(tab).await {
            Ok(_) => Err(Reason::CloseFailed.error(format!("tab {tab} did not close")).hint("it is the person's now")),
            Err(error) if error.code() == Code::NotFound => Ok(closed),
            Err(error) => Err(error.effect(EffectState::Unknown)),
        }
    }
}

impl Run for tab::Borrow {
    async fn run(self, call: &Call) -> Result<Borrowed> {
        let (engine, id, wait_ms) = (&call.engine, call.session()?, call.scope.get().timeout_ms);
        engine.read_settings().await;
        let info = engine.tab_info(self.tab).await?;
        if engine.policy().holder(self.tab).is_none() && !info.incognito {
            call.clear(info.address()).await?;
        }
        call.check()?;
        let ticket = engine.decide(|policy, now| policy.ask_to_borrow(now, id, &info, wait_ms))?;
        let refusal = |reason: Reason, message: String, hint| reason.error(message).hint(hint);
        let tab = match call.prompt(ticket, None, std::future::pending()).await? {
            Verdict::Allowed(tab) => tab,
            Verdict::Denied => {
                return Err(refusal(
                    Reason::BorrowDenied,
                    "the person denied the loan".into(),
                    "do not ask again; open the page in a tab of your own",
                ));
            }
            Verdict::TabClosed => {
                return Err(refusal(Reason::TabClosed, format!("tab {} was closed", self.tab), "see `bsk tab list`"));
            }
            _ => {
                return Err(refusal(
                    Reason::BorrowUnanswered,
                    format!("nobody answered in {}", Millis(wait_ms)),
                    "ask the person in your conversation first",
                ));
            }
        };
        call.tabs_settled().await?;
        let Some(borrowed) = engine.policy().lent(id, tab) else {
            call.check()?;
            return Err(engine.policy().receipt(tab).and_then(Result::err).unwrap_or_else(|| {
                refusal(Reason::TabTakenBack, "the person took the tab back".into(), "see `bsk tab list`")
            }));
        };
        // A tab that cannot be worked on, or that nobody waits for any more, goes straight back.
        let ready = async {
            call.check()?;
            engine.enforce_rules().await?;
            engine.activate(tab).await?;
            engine.attach(tab).await
        };
        if let Err(error) = ready.await {
            let _ = engine.decide(|policy, _| policy.give_back(id, tab));
            call.tabs_settled().await?;
            return Err(error);
        }
        Ok(borrowed)
    }
}

impl Run for tab::Return {
    async fn run(self, call: &Call) -> Result<Returned> {
        let (engine, id) = (&call.engine, call.session()?);
        engine.decide(|policy, _| policy.give_back(id, self.tab))?;
        call.tabs_settled().await?;
        let receipt = engine.policy().receipt(self.tab);
        receipt.unwrap_or_else(|| {
            Err(Reason::TabClosed
                .error("the tab was closed, and has been reopened for the person")
                .hint("see `bsk tab list`"))
        })
    }
}

impl Run for tab::Resize {
    async fn run(self, call: &Call) -> Result<Resized> {
        check_size([self.width, self.height])?;
        let window_id = call.engine.policy().session(call.session()?)?.window;
        let shape = call.engine.resize(window_id, self.width, self.height).await?.shape;
        Ok(Resized { window_id, width: shape.width, height: shape.height })
    }
}
