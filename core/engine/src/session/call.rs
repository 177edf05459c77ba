//! One command in flight, and its place in its session.

use std::{
    cell::{Cell, OnceCell, RefCell},
    future::pending,
    rc::Rc,
};

use bsk_api::{
    Class, Error, Notice, Reason, Result, Route, SessionId, Shows, Spec, TabId, Target, activity::Entry,
    navigate::WaitUntil, report::Answer, text,
};
use bsk_dom::mask;
use bsk_driver::Cause;
use bsk_policy::sites::host_of;
use bsk_wire::Idleness;

use super::{Services, activity::bare, notices, pauses, state::State};
use crate::{
    page::{Tab, unless_dialog},
    runtime::{Progress, Runtime, Transfer, timings},
};

/// A redirect may lead to one site after another that has to be asked about.
const MAX_HOPS: usize = 3;
const MAX_CONTROL_CHARS: usize = 60;

pub struct Call {
    pub services: Rc<Services>,
    pub runtime: Rc<Runtime>,
    pub progress: Progress,
    pub transfer: Transfer,
    /// For a session that it starts.
    pub idleness: Idleness,
    /// Without one, it runs in the session's current tab.
    pub tab_id: Cell<Option<TabId>>,
    /// The session that the request names, even for a command that does not run in one.
    pub named_session: Cell<Option<SessionId>>,
    /// It sends input, files or scripts.
    pub is_input: Cell<bool>,
    /// It only looks, and so waits for what the page may yet do about the latest typing.
    pub is_read: Cell<bool>,
    /// What a later step of its batch will show of the page.
    pub followed_by: Cell<Option<Shows>>,
    /// Its batch has more steps.
    pub is_followed: Cell<bool>,
    /// The address that it is about, if that is not where its tab ends up.
    pub subject: RefCell<Option<String>>,
    /// What the page calls the command's target.
    pub control: RefCell<Option<String>>,
    pub(super) has_been_paused: Cell<bool>,
    state: OnceCell<Rc<State>>,
}

impl Call {
    pub fn new(services: Rc<Services>, transfer: Transfer, idleness: Idleness) -> Call {
        let (runtime, (tab_id, named_session, is_input, is_read, followed_by, state)) =
            (services.runtime.clone(), Default::default());
        let progress = Progress::new(runtime.clone());
        Call {
            services,
            runtime,
            progress,
            transfer,
            idleness,
            tab_id,
            named_session,
            is_input,
            is_read,
            followed_by,
            is_followed: Cell::default(),
            subject: RefCell::default(),
            control: RefCell::default(),
            has_been_paused: Cell::default(),
            state,
        }
    }

    /// A call in the same session and tab, with the same timeout, that no caller can cancel.
    pub fn apart(&self) -> Call {
        let call = Call::new(self.services.clone(), Transfer::default(), self.idleness);
        call.progress.start(self.progress.timeout_ms());
        call.progress.set_session(self.session().ok());
        call.tab_id.set(self.tab_id.get());
        call
    }

    pub fn session(&self) -> Result<SessionId> {
        self.progress.session()
    }

    /// Once asked for, it stays with the call, whose reply may outlast the session and must still be masked.
    pub fn state(&self) -> Rc<State> {
        match self.session().ok().and_then(|session| self.services.states.find(session)) {
            Some(state) => self.state.get_or_init(|| state).clone(),
            None => self.state.get().cloned().unwrap_or_default(),
        }
    }

    /// A console message or a dialog's text, as it may be shown.
    pub fn mask_message(&self, text: &str) -> String {
        self.services.mask(&self.state(), &mask::cards(text))
    }

    /// JSON with the session's secrets masked.
    pub fn masked_json(&self, value: &impl serde::Serialize) -> String {
        self.state().secrets.borrow().hide_in_json(self.json(value))
    }

    /// JSON with only those masked that the person has given.
    pub fn json(&self, value: &impl serde::Serialize) -> String {
        self.services.pages.vault.read().masks.hide_in_json(serde_json::to_string(value).unwrap_or_default())
    }

    /// For a step with input in a command that otherwise only looks: a tab that it opens is held to the site rules.
    pub async fn as_input<T>(&self, step: impl Future<Output = Result<T>>) -> Result<T> {
        let (rules, session) = (&self.services.site_rules, self.session()?);
        if !self.runtime.policy().is_restricted(session) {
            return step.await;
        }
        let done = async { rules.begin_input(session).await.and(Ok(step))?.await }.await;
        rules.end_input(session);
        done
    }

    /// Tells the caller something beside the command's own result.
    pub fn notify(&self, notice: String) {
        self.transfer.tell(self.masked_json(&Notice { notice }));
    }

    pub async fn send_bytes(&self, bytes: &[u8]) -> Result<u64> {
        self.transfer.send_bytes(&self.progress, bytes).await
    }

    /// The command's tab, attached and on a site that the session may use.
    pub async fn tab(&self) -> Result<Tab> {
        let tab = self.unattached_tab().await?;
        tab.attach().await?;
        tab.await_first_page().await?;
        if self.is_read.get() && tab.check().is_ok() {
            unless_dialog(tab.await_debounce().await)?;
        }
        self.permit_page(&tab).await?;
        tab.review_boxes().await;
        Ok(tab)
    }

    pub async fn unattached_tab(&self) -> Result<Tab> {
        let id = self.own_tab(self.tab_id.get()).await?;
        self.services.states.get(self.session()?);
        Tab::new(&self.services.pages, &self.progress, id, self.state().last_ref.clone())
    }

    /// Checks that a tab is the session's. One that does not exist is told apart from one that is somebody else's.
    pub async fn own_tab(&self, asked: Option<TabId>) -> Result<TabId> {
        let own = self.runtime.policy().tab_for(self.session()?, asked);
        if let (Err(_), Some(tab)) = (&own, asked) {
            self.runtime.tabs.get(tab).await?;
        }
        own
    }

    /// The URL of the command's tab, as far as it is known.
    pub fn url(&self) -> Option<String> {
        let tab = self.runtime.policy().tab_for(self.session().ok()?, self.tab_id.get()).ok()?;
        Some(self.services.pages.find(tab)?.url())
    }

    /// Fails unless the session may use this URL's site. It asks the person where their rules say so.
    pub async fn permit_site(&self, url: &str) -> Result<()> {
        let (runtime, session, timeout_ms) = (&self.runtime, self.session()?, self.progress.timeout_ms());
        let must_ask =
            runtime.policy().check_site(session, url).is_err_and(|no| no.reason() == Reason::SiteNotApproved);
        if let Some(host) = host_of(url).filter(|_| must_ask) {
            let wait_ms = timeout_ms.min(timings::SITE_PROMPT);
            let ticket = runtime.decide(|policy, now| policy.ask_for_site(now, session, &host, wait_ms))?;
            let _waiting = self.progress.waiting("the person to answer (the timeout began anew after it)");
            self.services.prompts.ask(&self.progress, ticket, &[], pending()).await?;
            self.progress.start(timeout_ms);
        }
        self.services.site_rules.enforce().await?;
        runtime.policy().check_site(session, url)
    }

    /// Fails if the tab has come to a site that the session may not use. If the person now allows it, the page that was
    /// stopped is loaded. Says whether it was.
    pub async fn permit_page(&self, tab: &Tab) -> Result<bool> {
        let (session, page, mut is_loaded) = (self.session()?, &tab.page, false);
        let check = || self.runtime.policy().check_site(session, &page.url());
        for _ in (0..MAX_HOPS).take_while(|_| check().is_err()) {
            self.permit_site(&page.url()).await?;
            if page.requests.read().document.error.as_ref().is_some_and(|error| error.cause == Cause::Blocked) {
                page.frames.write().expect_navigation(tab.now());
                // A form that was stopped has not been sent yet, unless it is one from the tab's history.
                if page.frames.read().is_from_history && page.acting.read().dialog_answer != Some(Answer::Accept) {
                    tab.guard_reload(true);
                }
                tab.send(|page| page.reload(false)).await?;
                is_loaded = tab.reach(WaitUntil::Load).await.is_ok();
            }
        }
        check().map(|()| is_loaded)
    }

    /// The first name counts, since what a command looks at later is a means, such as an option or a place to drop.
    pub fn name_control(&self, caption: &str) {
        if !caption.is_empty() {
            self.control.borrow_mut().get_or_insert_with(|| caption.into());
        }
    }

    /// The call's line in the activity log.
    pub fn entry(&self, command: &str, target: Option<&Target>, url: Option<&str>, failure: Option<&Error>) -> Entry {
        let refused = failure.and_then(|error| error.detail("host")?.as_str()).map(String::from);
        let harmless = |name: String| {
            let name = self.mask_message(&mask::url(&name));
            let name = self.state().typed.borrow().leave_out_of(&name);
            text::clip(&text::printable(&name), MAX_CONTROL_CHARS).into()
        };
        Entry {
            name: self.session().ok().and_then(|id| self.session_name(id)),
            control: self.control.take().filter(|_| target.is_some()).map(harmless),
            at_ms: self.runtime.clock.date(),
            session_id: self.session().ok(),
            command: command.into(),
            site: refused.or_else(|| host_of(url?)),
            target: target.map(bare),
            outcome: failure.map_or("ok", Error::reason_text).into(),
        }
    }

    /// A session that has ended is still known by the log.
    fn session_name(&self, id: SessionId) -> Option<String> {
        let is_open = self.runtime.policy().sessions().any(|session| session.id == id);
        if is_open { self.runtime.policy().name_of(id) } else { self.services.activity.latest(id, 1).pop()?.name }
    }
}

/// A session's commands run one at a time. A dialog's answer goes round the queue, which the dialog may be holding up.
pub struct Turn<'a> {
    call: &'a Call,
    session: SessionId,
    state: Rc<State>,
    number: u64,
    holds_new_tabs: bool,
}

impl<'a> Turn<'a> {
    pub async fn take(call: &'a Call, spec: Spec) -> Result<Turn<'a>> {
        let (services, session) = (&call.services, call.session()?);
        call.runtime.note(|policy, _| policy.begin(session, spec.class))?;
        let state = services.states.get(session);
        state.last_turn.update(|last| last + 1);
        let mut turn = Turn { call, session, number: state.last_turn.get(), state, holds_new_tabs: false };
        if spec.route != Route::Dialog {
            turn.state.queue.write().push_back(turn.number);
            let is_first = || turn.state.queue.read().front() == Some(&turn.number);
            let waited = call.progress.until("the session's earlier command", is_first).await;
            waited.map_err(|error| {
                pauses::still_paused(call).filter(|_| error.reason() == Reason::Timeout).unwrap_or(error)
            })?;
        }
        pauses::await_resume(call).await?;
        notices::wake(call, spec.class).await?;
        if spec.route != Route::Dialog {
            turn.state.guard.write().begin(&call.progress, spec.path, spec.class);
        } else if turn.state.queue.read().is_empty() {
            // A dialog's answer may send the change that the dialog was about.
            turn.state.guard.write().go_on(&call.progress, spec.class);
        }
        if call.runtime.policy().is_restricted(session) {
            turn.holds_new_tabs = spec.class == Class::Input;
            match turn.holds_new_tabs {
                true => services.site_rules.begin_input(session).await?,
                false => services.site_rules.enforce().await?,
            }
        }
        call.progress.check().map(|()| turn)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.holds_new_tabs {
            self.call.services.site_rules.end_input(self.session);
        }
        self.state.guard.write().end(&self.call.progress);
        self.state.queue.write().retain(|other| *other != self.number);
        self.call.runtime.note(|policy, now| policy.finish(now, self.session));
    }
}
