use bsk_api::{
    Error, Result, SessionId,
    navigate::WaitUntil,
    session::{self, DialogPolicy, Opened, ReturnFailure, Session, Sessions, Started, StopFailure, Stopped},
    text,
};
use bsk_policy::{Ending, Options, browser::Window, scope};
use serde_json::json;

use crate::{
    Engine,
    call::{Call, Scope},
    chrome::failed,
    dispatch::Run,
    link::Status,
};

pub fn check_size(sides: impl IntoIterator<Item = u32>) -> Result<()> {
    match sides.into_iter().find(|side| !(100..=7680).contains(side)) {
        Some(side) => {
            Err(Error::invalid(format!("{side} is not a window size"), "give a width and a height of 100 to 7680"))
        }
        None => Ok(()),
    }
}

impl Engine {
    fn started(&self, session: &bsk_policy::Session) -> Started {
        let (browser_instance_id, interaction) = (self.store.borrow().browser_id.clone(), self.policy().interaction());
        Started { session_id: session.id, browser_instance_id, agent_window_id: session.window, interaction }
    }

    pub(crate) fn listed_sessions(&self) -> Vec<Session> {
        let listed = |session: &bsk_policy::Session| Session {
            started: self.started(session),
            created_at_ms: session.created_at,
            name: session.options.name.clone(),
        };
        self.policy().sessions().filter(|session| session.ending.is_none()).map(listed).collect()
    }

    pub(crate) async fn stop(&self, id: SessionId) {
        self.decide(|policy, _| policy.end(id, Ending::Stopped));
        self.until(self.now() + 30_000, || (!self.policy().is_unsettled(id)).then_some(())).await;
    }
}

impl Call {
    /// Starts the session of a command that makes its own.
    pub async fn start_own(&self, name: &str) -> Result<SessionId> {
        let (browser, width, height, no_focus, read_only, dialogs, unattended) = Default::default();
        let start = session::Start {
            browser,
            width,
            height,
            no_focus,
            name: Some(name.into()),
            read_only,
            dialogs,
            unattended,
        };
        Ok(start.run(self).await?.session_id)
    }
}

impl Run for session::Start {
    async fn run(self, call: &Call) -> Result<Started> {
        let engine = &call.engine;
        check_size(self.width.into_iter().chain(self.height))?;
        let idle_ms = if let Status::Connected { session_idle_ms, .. } = engine.link.borrow().status {
            session_idle_ms
        } else {
            0
        };
        let name = self.name.map(|name| text::clip(&text::printable(&text::squash(&name)), 60).into_owned());
        let options =
            Options { name, read_only: self.read_only, dialogs: self.dialogs.unwrap_or(DialogPolicy::Ask), idle_ms };
        engine.policy().may_open_session(&options)?;
        engine.read_settings().await;
        let window: Window =
            engine.chrome("windows.create", json!([{ "url": engine.blank_url(), "focused": !self.no_focus }])).await?;
        let tab = window.tabs.first().ok_or_else(|| failed("windows.create", "the window has no tab"))?.id;

        let is_free = |id: &SessionId| engine.policy().known_sessions().all(|known| known != *id);
        let id = std::iter::repeat_with(|| SessionId::from_random(engine.random()))
            .find(is_free)
            .ok_or_else(|| failed("a session id", "none is free"))?;

        call.scope.update(|scope| Scope { session: Some(id), ..scope });
        engine.decide(|policy, now| policy.open_session(now, id, window.id, tab, options));

        let prepared = async {
            if let (Some(width), Some(height)) = (self.width, self.height) {
                engine.resize(window.id, width, height).await?;
            }
            // A session works without storage. It then lasts only as long as this worker, and cannot borrow.
            let _ = engine.save().await;
            call.check()?;
            engine.policy().session(id).map(|session| engine.started(session))
        }
        .await;
        if prepared.is_err() {
            engine.stop(id).await;
        }
        prepared
    }
}

impl Run for session::Open {
    async fn run(self, call: &Call) -> Result<Opened> {
        let url = scope::destination(&self.url)?;
        let session = self.start.run(call).await?;
        let id = session.session_id;
        let opened = async {
            call.engine.policy.borrow_mut().begin(id, bsk_api::Class::View)?;
            let tab = call.tab().await?;
            let arrival = tab.visit(&url, self.wait_until.unwrap_or(WaitUntil::Load)).await?;
            Ok(Opened { session, reached: arrival.reached, observation: tab.at_least(5000).first_look().await? })
        }
        .await;
        call.engine.policy.borrow_mut().finish(call.engine.now(), id);
        // The caller never learns the id, so the session would be left to expire.
        if opened.is_err() {
            call.engine.stop(id).await;
            call.effect.take();
        }
        opened
    }
}

impl Run for session::List {
    async fn run(self, call: &Call) -> Result<Sessions> {
        call.engine.read_settings().await;
        Ok(Sessions(call.engine.listed_sessions()))
    }
}

impl Run for session::Stop {
    async fn run(self, call: &Call) -> Result<Stopped> {
        let engine = &call.engine;
        let ids: Vec<_> = match self.id {
            Some(id) => vec![engine.policy().session(id)?.id],
            None if self.all => engine.listed_sessions().iter().map(|session| session.started.session_id).collect(),
            None => return Err(Error::invalid("no session is named", "give its id, or --all")),
        };
        let loans: Vec<_> = engine
            .policy()
            .sessions()
            .filter(|session| ids.contains(&session.id))
            .flat_map(bsk_policy::Session::loans)
            .collect();
        engine.decide(|policy, _| ids.iter().for_each(|id| policy.end(*id, Ending::Stopped)));
        let waited = call
            .until("its tabs to close", || ids.iter().all(|id| !engine.policy().is_unsettled(*id)).then_some(()))
            .await;

        call.scope.update(|scope| Scope { session: self.id, ..scope });
        let (policy, mut stopped) = (engine.policy(), Stopped::default());
        for session_id in ids {
            match waited.as_ref().err().filter(|_| policy.is_unsettled(session_id)) {
                Some(error) => {
                    stopped.failed.push(StopFailure { session_id, code: error.code(), message: error.to_string() })
                }
                None => stopped.stopped.push(session_id),
            }
        }
        for tab_id in loans {
            match policy.receipt(tab_id) {
                Some(Ok(_)) => stopped.returned_tab_ids.push(tab_id),
                Some(Err(error)) => stopped.return_failures.push(ReturnFailure {
                    tab_id,
                    code: error.code(),
                    message: error.to_string(),
                }),
                None => {}
            }
        }
        Ok(stopped)
    }
}
