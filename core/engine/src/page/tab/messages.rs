//! Messages to the page. Each is sent at once, not when it is awaited, so that several can be on their way together.

use std::rc::Rc;

use bsk_api::{EffectState, Reason, Result};
use bsk_driver::{
    DocumentId, FrameId, Input, Mouse, NEVER, Reply, no_tab, parsed,
    probe::{Call, FocusedFrame, Question},
};
use futures_util::future::join_all;

use super::Tab;
use crate::runtime::timings;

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
