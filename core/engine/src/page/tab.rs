//! A command's handle on a tab. It is made only for a tab that the policy grants, and asks again for every message.

use std::{cell::Cell, future::pending, rc::Rc};

use bsk_api::{EffectState, Error, Reason, Result, TabId, navigate::WaitUntil, text};
use bsk_driver::{
    DocumentId, FrameId, Handover, Held, Input, Mouse, NEVER, Presence, Reply, no_tab, page_changed, parsed,
    probe::{Call, Changed, FocusedFrame, Question},
};
use bsk_policy::{Purpose, urls};
use futures_util::future::join_all;

use super::{Notes, Page, Pages, attach::Attachment, interception::Reloading};
use crate::runtime::{
    Progress, Runtime,
    timings::{self, Grace},
};

#[derive(Clone)]
pub struct Tab {
    pub id: TabId,
    pub page: Rc<Page>,
    pub progress: Progress,
    /// The last ref that the session has given out.
    pub last_ref: Rc<Cell<u32>>,
    pub(super) pages: Rc<Pages>,
    purpose: Purpose,
    /// A frame that must be within the grant too.
    frame: Option<FrameId>,
    /// Goes on after the caller has cancelled.
    is_cleaning: bool,
    /// Goes on when the page has crashed or has a dialog open.
    is_rescuing: bool,
}

/// Takes a dialog that opened as the end of a step, not as its failure.
pub fn unless_dialog<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.reason() == Reason::DialogPending => Ok(None),
        other => other.map(Some),
    }
}

/// The grant, and how much time and leeway a step has.
impl Tab {
    /// Without a session, it is the person's own capture of the tab.
    pub fn new(pages: &Rc<Pages>, progress: &Progress, id: TabId, last_ref: Rc<Cell<u32>>) -> Result<Tab> {
        match progress.session() {
            Ok(session) => drop(pages.runtime.policy().tab_for(session, Some(id))?),
            Err(_) => pages.runtime.policy().grant_capture(id, "about:blank")?,
        }
        let (page, pages, progress, purpose) = (pages.get(id), pages.clone(), progress.clone(), Purpose::Work);
        Ok(Tab { id, page, progress, last_ref, pages, purpose, frame: None, is_cleaning: false, is_rescuing: false })
    }

    pub fn runtime(&self) -> &Rc<Runtime> {
        &self.progress.runtime
    }

    pub fn now(&self) -> u64 {
        self.progress.now()
    }

    pub fn at_most(&self, ms: u64) -> Tab {
        Tab { progress: self.progress.at_most(ms), ..self.clone() }
    }

    pub fn at_least(&self, grace: Grace) -> Tab {
        Tab { progress: self.progress.at_least(grace), ..self.clone() }
    }

    pub fn exactly(&self, grace: Grace) -> Tab {
        self.at_least(grace).at_most(grace.ms)
    }

    pub fn cleaning(&self) -> Tab {
        Tab { is_cleaning: true, ..self.exactly(timings::CLEAN_UP) }
    }

    pub fn rescuing(&self) -> Tab {
        Tab { is_rescuing: true, ..self.clone() }
    }

    /// For what goes on while the person works in the session.
    pub fn helping(self) -> Tab {
        Tab { purpose: Purpose::Help, ..self }
    }

    fn grant(&self, url: &str) -> Result<()> {
        match self.progress.session() {
            Ok(session) => {
                let is_verifying = self.purpose == Purpose::Work && self.now() < self.page.verifying_until.get();
                self.runtime().policy().grant(
                    session,
                    self.id,
                    url,
                    if is_verifying { Purpose::Verify } else { self.purpose },
                )
            }
            Err(_) => self.runtime().policy().grant_capture(self.id, url),
        }
    }

    /// Refuses a frame that shows something off limits, whether by its URL or by an inherited origin.
    pub(super) fn grant_frame(&self, frame: &str) -> Result<()> {
        let url = self.page.frames.read().get(frame).ok_or_else(page_changed)?.url.clone();
        let (origin, policy) = (self.pages.ungranted(&self.page).origin(frame), self.runtime().policy());
        match (urls::allows_frame(&url), urls::allows_origin(&origin), self.progress.session()) {
            (false, ..) => Err(urls::refusal(&url)),
            (_, false, _) => Err(urls::refusal(&origin)),
            (.., Ok(session)) => policy.check_site(session, &url).and(policy.check_site(session, &origin)),
            _ => Ok(()),
        }
    }

    /// Fails when the command may not or cannot go on in this tab.
    pub fn check(&self) -> Result<()> {
        if !self.is_cleaning {
            self.progress.check()?;
        }
        self.grant(&self.page.frames.read().url)?;
        match &self.page.notes.read().dialog {
            _ if self.is_detached() => Err(page_changed()),
            _ if self.is_rescuing => Ok(()),
            _ if self.page.frames.read().has_crashed => {
                Err(Reason::TabCrashed.error("the tab has crashed").hint(format!("run {}", self.recovery())))
            }
            Some(dialog) => Err(Reason::DialogPending
                .error(format!("a {} dialog is pending: {}", dialog.kind, text::quote(&dialog.message)))
                .hint(match self.page.has_endless_dialogs(self.now()) {
                    true => format!(
                        "answer it with `bsk dialog accept` or `dismiss`; if they never end, run {}",
                        self.recovery()
                    ),
                    false => "answer it with `bsk dialog accept` or `bsk dialog dismiss`".into(),
                })),
            None => self.frame.as_deref().map_or(Ok(()), |frame| self.grant_frame(frame)),
        }
    }

    /// The command that gets a stuck or crashed page going again.
    fn recovery(&self) -> &'static str {
        if self.page.requests.read().is_answer_to_form() { "`bsk navigate URL`" } else { "`bsk reload`" }
    }
}

/// Waiting.
impl Tab {
    /// Waits for `work`, unless `condition` answers first. Gives none when `until` or the deadline has passed.
    pub async fn race<T>(
        &self,
        what: &str,
        until: u64,
        work: impl Future<Output = Result<T>>,
        mut condition: impl FnMut() -> Option<T>,
    ) -> Result<Option<T>> {
        let _waiting = self.progress.waiting(what);
        let outcome = || condition().map(Ok).or_else(|| self.check().err().map(Err));
        self.runtime().clock.race(until.min(self.progress.deadline()), work, outcome).await.transpose()
    }

    /// Says whether it came to hold before `until` and the deadline.
    pub async fn until(&self, what: &str, until: u64, mut holds: impl FnMut() -> bool) -> Result<bool> {
        self.until_any(what, until, &mut holds).await
    }

    async fn until_any(&self, what: &str, until: u64, holds: &mut dyn FnMut() -> bool) -> Result<bool> {
        Ok(self.race(what, until, pending(), || holds().then_some(())).await?.is_some())
    }

    pub async fn pause(&self, what: &str, ms: u64) -> Result<()> {
        self.until(what, self.now() + ms, || false).await.map(drop)
    }

    /// Waits for the page to change, for `ms` at most.
    pub async fn next_change(&self, what: &str, ms: u64) -> Result<()> {
        let _waiting = self.progress.waiting(what);
        // A page that changes without pause must not make this a busy loop.
        self.pause(what, ms / 4).await?;
        let tab = self.at_most(ms + timings::SLOW_POLL / 2);
        if tab.ask_top(Changed { ms: ms.min(tab.progress.left()), only_reactions: false }).await.is_err() {
            self.progress.check()?;
            self.runtime().clock.sleep(timings::POLL).await;
        }
        Ok(())
    }

    pub fn is_navigating(&self) -> bool {
        self.page.frames.read().navigating_until(self.now()).is_some()
    }

    /// Waits until no navigation of the top frame is under way. Says whether that came in time.
    pub async fn navigation_over(&self) -> Result<bool> {
        let pending = || self.page.frames.read().navigating_until(self.now());
        while let Some(until) = pending() {
            if self.progress.left() == 0 {
                return Ok(false);
            }
            self.until("the navigation to get its answer", until, || pending() != Some(until)).await?;
        }
        Ok(true)
    }

    /// The empty document that a new tab begins with would pass for its page.
    pub async fn await_first_page(&self) -> Result<()> {
        let has_come = || !self.page.frames.read().is_unvisited() || !self.is_navigating();
        if has_come() {
            return Ok(());
        }
        self.until("the tab's first page", NEVER, has_come).await.map(drop)
    }

    /// Waits until the top document, or the one that it redirects to, has come this far. Says whether it did in time.
    pub async fn reach(&self, stage: WaitUntil) -> Result<bool> {
        let (what, frames) = (format!("the page to reach {stage}"), &self.page.frames);
        // The browser's own word never comes while a stream is open.
        let is_idle = || frames.read().has_reached(WaitUntil::Load) && self.page.requests.read().is_idle(self.now());
        while self.navigation_over().await? {
            let until = if stage == WaitUntil::NetworkIdle { self.now() + timings::STATE_POLL } else { NEVER };
            let has_reached = || frames.read().has_reached(stage) || (stage == WaitUntil::NetworkIdle && is_idle());
            match self.until(&what, until, has_reached).await? {
                true if !self.is_navigating() => return Ok(true),
                false if self.progress.left() == 0 => break,
                _ => {}
            }
        }
        Ok(false)
    }

    /// Runs something that only looks, again when the document changes under it.
    pub async fn in_one_document<T>(&self, look: impl AsyncFn() -> Result<T>) -> Result<T> {
        loop {
            match look().await {
                Err(error) if error.reason() == Reason::PageChanged && self.progress.left() > 0 => {
                    self.runtime().clock.sleep(timings::POLL).await;
                    self.attach().await?;
                }
                other => return other,
            }
        }
    }

    /// The error for a page that did not answer in time.
    fn silence(&self) -> Error {
        let (what, hint) = match self.is_navigating() {
            true => ("a navigation to get its answer", "see `bsk wait-for-navigation`, or navigate elsewhere".into()),
            false => (
                "the page to answer",
                format!("a script or the print dialog may be holding it up; {} ends that", self.recovery()),
            ),
        };
        self.progress.timed_out(what).hint(hint)
    }
}

/// Messages. Each is sent at once, not when it is awaited, so that several can be on their way together.
impl Tab {
    /// Asks the driver what it knows already.
    pub fn knows<T>(&self, query: impl FnOnce(&dyn bsk_driver::Page) -> T) -> T {
        query(&*self.open())
    }

    fn open(&self) -> Box<dyn bsk_driver::Page> {
        let tab = self.clone();
        self.pages.driver.open(self.id, Rc::new(move || tab.check()))
    }

    pub fn send<T: 'static>(&self, message: impl FnOnce(&dyn bsk_driver::Page) -> Reply<T>) -> Reply<T> {
        self.answer_to(self.check().map(|()| self.knows(message)))
    }

    fn answer_to<T: 'static>(&self, sent: Result<Reply<T>>) -> Reply<T> {
        let tab = self.clone();
        Box::pin(async move {
            let answer = async {
                match sent?.await {
                    Err(error) if error.reason() == Reason::TabNotFound => Err(tab.progress.lost(no_tab(tab.id)).await),
                    answer => answer.map_err(|error| tab.check().err().unwrap_or(error)),
                }
            };
            tab.race("the page to answer", NEVER, answer, || None).await?.ok_or_else(|| tab.silence())
        })
    }

    pub fn ask<Q: Question<Reply: 'static>>(&self, document: &DocumentId, question: Q) -> Reply<Q::Reply> {
        parsed("the probe", self.call_probe(document, question.call()))
    }

    fn call_probe(&self, document: &DocumentId, call: Call) -> Reply<String> {
        self.send(|page| page.ask(document, call))
    }

    pub async fn ask_top<Q: Question<Reply: 'static>>(&self, question: Q) -> Result<Q::Reply> {
        self.ask(&self.top_document().await?, question).await
    }

    pub async fn top_frame(&self) -> Result<FrameId> {
        match self.until("the page to answer", NEVER, || self.page.frames.read().top().is_some()).await? {
            true => Ok(self.page.frames.read().top_id.clone()),
            false => Err(self.silence()),
        }
    }

    pub async fn top_document(&self) -> Result<DocumentId> {
        self.document(&self.top_frame().await?).await
    }

    /// The frame's document, with the probe in it.
    pub async fn document(&self, frame: &str) -> Result<DocumentId> {
        let owner = self.progress.session().map_or("person".into(), |session| session.to_string());
        self.enter(frame, |page| page.document(frame, &owner)).await
    }

    pub async fn script_context(&self, frame: &str) -> Result<DocumentId> {
        self.enter(frame, |page| page.script_context(frame)).await
    }

    async fn enter(
        &self,
        frame: &str,
        find: impl FnOnce(&dyn bsk_driver::Page) -> Reply<DocumentId>,
    ) -> Result<DocumentId> {
        let document = Tab { frame: Some(frame.into()), ..self.clone() }.send(find).await?;
        self.grant_frame(frame).map(|()| document)
    }

    pub async fn focused_document(&self) -> Result<DocumentId> {
        let mut document = self.top_document().await?;
        while !self.page.frames.read().children(&document.frame).is_empty() {
            self.introduce_frames(&document).await;
            let Some(child) = self.ask(&document, FocusedFrame {}).await? else { break };
            document = self.document(&child).await?;
        }
        Ok(document)
    }

    /// Tells the probe which of its elements hold which child frames.
    pub async fn introduce_frames(&self, document: &DocumentId) {
        let children = self.page.frames.read().children(&document.frame);
        let _ = self.send(|page| page.introduce_frames(document, children)).await;
    }

    pub async fn input(&self, events: impl IntoIterator<Item = Input>) -> Result<()> {
        let events = Vec::from_iter(events);
        self.check_sealed_input(&events).await?;
        self.send(|page| page.measure_for(&events)).await?;
        self.check()?;
        // What is held down is let go of even so.
        if !events.iter().all(|event| matches!(event, Input::KeyUp(_) | Input::Mouse(Mouse::Release(_, 0), ..))) {
            self.check_not_paused()?;
        }
        self.begin_verifying();
        self.note_input();
        self.page.presses.borrow_mut().expect(&events);
        let before = self.progress.set_effect(EffectState::Unknown);
        let sent = self.send(|page| page.input(events)).await;
        if sent.is_ok() {
            self.page.presses.borrow_mut().acknowledge(self.now());
        }
        match sent {
            // The input may open a dialog, or close or replace the page, before the page can acknowledge it.
            Err(error) if !matches!(error.reason(), Reason::DialogPending | Reason::PageChanged) => return Err(error),
            _ => self.progress.set_effect(before),
        };
        Ok(())
    }

    /// Notes that the page has been changed.
    pub fn touch(&self) {
        self.progress.set_effect(EffectState::Committed);
        self.begin_verifying();
    }

    /// What the present document sends from now on may be the agent's doing.
    pub fn note_input(&self) {
        self.page.traffic.write().on_input(self.now());
    }

    pub fn check_not_paused(&self) -> Result<()> {
        self.progress.session().map_or(Ok(()), |session| self.runtime().policy().check_not_paused(session))
    }

    /// A pause stops the next input. It does not leave the agent in doubt about this one.
    fn begin_verifying(&self) {
        if self.check_not_paused().is_ok() {
            self.page.verifying_until.set(self.now() + timings::VERIFYING);
        }
    }

    pub fn end_verifying(&self) {
        self.page.verifying_until.set(0);
    }

    /// Arranges for a message to be sent by [`Tab::undo`], or else when the tab is detached.
    pub fn on_end(&self, message: impl FnOnce(&dyn bsk_driver::Page) -> Reply + 'static) {
        self.page.undo.borrow_mut().clean_ups.push(Box::new(message));
    }

    pub fn ask_on_end(&self, document: &DocumentId, question: impl Question) {
        let (document, call) = (document.clone(), question.call());
        self.on_end(move |page| Box::pin(futures_util::TryFutureExt::map_ok(page.ask(&document, call), drop)));
    }

    /// Sets the events that would let go of what is being held down.
    pub fn release_on_end(&self, releases: impl IntoIterator<Item = Input>) {
        self.page.undo.borrow_mut().releases = releases.into_iter().collect();
    }

    /// Without a grant, it is left to the detachment.
    pub fn undo(&self) -> impl Future<Output = ()> + use<> {
        let (tab, rescuing) = (self.cleaning(), self.cleaning().rescuing());
        let is_granted = rescuing.check().is_ok();
        let undo = if is_granted { self.page.undo.take() } else { Default::default() };
        let sent = join_all(undo.into_messages().map(|message| rescuing.send(message)));
        if is_granted && self.page.interceptor.read().responses.is_some() {
            // Where other requests are held too, the browser would keep these waiting.
            std::iter::from_fn(|| self.take_held_response()).for_each(|response| rescuing.let_through(&response));
            self.pages.intercept(&self.page, |interceptor| {
                (interceptor.responses, interceptor.needs_network) = (None, false)
            });
        }
        async move {
            if tab.check().is_ok() {
                sent.await;
            }
        }
    }
}

/// The attachment, and what lasts as long as it does.
impl Tab {
    pub fn is_detached(&self) -> bool {
        self.page.attachment.get() == Attachment::Detached
    }

    pub async fn attach(&self) -> Result<()> {
        if self.page.attachment.get() == Attachment::Attached {
            return Ok(());
        }
        // The URL is checked as soon as the attaching has found it out.
        self.grant("about:blank")?;
        let _waiting = self.progress.waiting("the browser to hand over the tab");
        match self.pages.attach(self.id).await {
            Err(error) if error.reason() == Reason::TabNotFound => Err(self.progress.lost(error).await),
            other => other,
        }
    }

    pub async fn detach(&self) {
        self.pages.detach(&self.page).await;
    }

    pub async fn revive(&self, may_resend: bool) -> Result<()> {
        self.pages.revive(&self.page, may_resend, self.progress.deadline()).await
    }

    pub fn update_notes(&self, change: impl FnOnce(&mut Notes)) {
        change(&mut self.page.notes.write());
        self.pages.save_notes();
    }

    /// Holds the tab's next document request, and stops it if it would send a form.
    pub fn guard_reload(&self, is_on: bool) {
        self.pages.intercept(&self.page, |interceptor| interceptor.reload = is_on.then_some(Reloading::LivePage));
    }

    /// Until [`Tab::undo`].
    pub fn hold_responses(&self) {
        self.pages.intercept(&self.page, |interceptor| _ = interceptor.responses.get_or_insert_default());
    }

    /// The same, and no service worker answers in the network's place, since its answer could not be held.
    pub fn hold_responses_from_network(&self) {
        self.page.interceptor.write().needs_network = true;
        self.hold_responses();
    }

    pub fn has_held_response(&self) -> bool {
        self.page.interceptor.read().responses.as_ref().is_some_and(|held| !held.is_empty())
    }

    pub fn take_held_response(&self) -> Option<Held> {
        self.page.interceptor.write().responses.as_mut().filter(|held| !held.is_empty()).map(|held| held.remove(0))
    }

    pub fn let_through(&self, response: &Held) {
        drop(self.send(|page| match (&response.routed_body, &response.status) {
            (Some(body), Some(Ok(status))) => page.answer(&response.token, *status, &response.headers, body),
            _ => page.resume(&response.token),
        }));
    }

    /// Nothing that the person does in the tab is seen until [`Tab::take_back`].
    pub async fn hand_over(&self) {
        self.detach().await;
        self.pages.driver.hand_over(self.id, Handover::Help).await;
    }

    pub async fn take_back(&self) {
        self.page.fresh_from.set(self.runtime().clock.date());
        self.pages.driver.clear_highlights(self.id).await;
        if self.runtime().policy().controls(self.id) {
            let _ = self.pages.attach(self.id).await;
        }
    }

    /// Looks into a tab that has been handed over. Gives its URL, and what each frame has.
    pub async fn look_for(&self, selectors: Vec<String>, texts: Vec<String>) -> Option<(String, Vec<Presence>)> {
        let url = self.runtime().tabs.get(self.id).await.ok()?.url;
        self.grant(&url).and(self.check_not_paused()).ok()?;
        match selectors.is_empty() && texts.is_empty() {
            true => Some((url, Vec::new())),
            false => Some((url, self.pages.driver.look_for(self.id, selectors, texts).await?)),
        }
    }
}
