//! The window in which the person is asked, with its notification and the toolbar's badge.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use bsk_api::{Result, WindowId, text};
use bsk_driver::{NEVER, Words};
use bsk_policy::{
    Ask, Request, Ticket, Verdict,
    browser::Window,
    placement::{Bounds, Placement, place},
    sites::for_people,
};

use crate::runtime::{Progress, Runtime};

const WIDTH: i32 = 400;
/// These have room for the browser's debugging bar, which comes into every window.
const SHORT_HEIGHT: i32 = 420;
const TALL_HEIGHT: i32 = 540;
const PICTURE_HEIGHT: i32 = 700;

pub struct Prompts {
    runtime: Rc<Runtime>,
    windows: RefCell<HashMap<Ticket, WindowId>>,
    badge: RefCell<Option<String>>,
}

/// An Agent Window that has made room for a prompt.
struct Yielded {
    before: Window,
    after: Bounds,
}

impl Prompts {
    pub fn new(runtime: Rc<Runtime>) -> Prompts {
        Prompts { runtime, windows: RefCell::default(), badge: RefCell::default() }
    }

    /// Shows a request until it is decided or `enough` resolves, which gives [`Verdict::Withdrawn`]. `boxes` are the
    /// parts of the screen that the person will need.
    pub async fn ask(
        &self,
        progress: &Progress,
        ticket: Ticket,
        boxes: &[Bounds],
        enough: impl Future<Output = ()>,
    ) -> Result<Verdict> {
        let (runtime, _waiting, mut yielded) = (&self.runtime, progress.waiting("the person to answer"), None);
        let shown = self.show(ticket, boxes, &mut yielded).await;
        if shown.is_ok() {
            let is_over = || (runtime.policy().is_decided(ticket) || progress.check().is_err()).then_some(());
            runtime.clock.race(NEVER, enough, is_over).await;
        }
        let verdict = runtime.decide(|policy, now| policy.collect(now, ticket));
        let window = self.windows.borrow_mut().remove(&ticket);
        if let Some(window) = window {
            runtime.extension.clear_notification(ticket.to_string());
            let _ = runtime.tabs.close_window(window).await;
        }
        if let Some(yielded) = yielded {
            let _ = self.take_room_back(yielded).await;
        }
        match verdict {
            Verdict::Withdrawn => shown.and(progress.check()).map(|()| verdict),
            _ => Ok(verdict),
        }
    }

    async fn show(&self, ticket: Ticket, boxes: &[Bounds], yielded: &mut Option<Yielded>) -> Result<()> {
        let runtime = &self.runtime;
        let request = runtime.policy().requests().find(|(own, _)| *own == ticket).map(|(_, own)| own.clone());
        let Some(request) = request else { return Ok(()) };
        let (height, heading, detail) = match request.ask.clone() {
            Ask::Borrow { site, .. } => (TALL_HEIGHT, "borrowHeading", for_people(&site)),
            Ask::Site { site, is_persons_way: false } => (SHORT_HEIGHT, "siteHeading", for_people(&site)),
            Ask::Site { site, .. } => (SHORT_HEIGHT, "passHeading", for_people(&site)),
            Ask::Help { prompt, .. } => (TALL_HEIGHT, "helpHeading", prompt),
            Ask::Record { prompt, .. } => (SHORT_HEIGHT, "recordHeading", prompt.unwrap_or_default()),
            Ask::Scope { reason, is_start, .. } => {
                (TALL_HEIGHT, if is_start { "scopeHeading" } else { "widenHeading" }, reason)
            }
            Ask::Change(change) => (PICTURE_HEIGHT, "changeHeading", for_people(&change.site)),
            Ask::Secret { site, .. } => (TALL_HEIGHT, "secretHeading", for_people(&site)),
        };
        let (window, may_yield) = self.window_of(&request).await;
        let Placement { prompt, window: narrowed } = self.beside(window.as_ref(), height, may_yield, boxes).await;
        if let Some((before, bounds)) = window.zip(narrowed) {
            let after = runtime.tabs.set_bounds(before.id, bounds).await.map(|after| after.bounds());
            *yielded = after.ok().map(|after| Yielded { before, after });
        }
        let focused = runtime.policy().may_take_focus();
        let window = runtime.tabs.open_popup(&format!("prompt.html#{ticket}"), prompt, focused).await?;
        self.windows.borrow_mut().insert(ticket, window.id);
        runtime.extension.notify(ticket.to_string(), heading, Words::Text(text::clip(&detail, 200).into())).await;
        Ok(())
    }

    /// The window that the person will work in, and whether it may be made narrower. Only an Agent Window may.
    async fn window_of(&self, request: &Request) -> (Option<Window>, bool) {
        let runtime = &self.runtime;
        let (Ask::Help { tab, .. } | Ask::Record { tab, .. }) = request.ask else {
            return (runtime.tabs.last_focused_window().await.ok(), false);
        };
        let window = async { runtime.tabs.window(runtime.tabs.get(tab).await?.window_id).await }.await.ok();
        let own = runtime.policy().session(request.session).ok().map(|session| session.window);
        let may_yield = window.as_ref().is_some_and(|window| Some(window.id) == own && window.has_free_size());
        (window, may_yield && !runtime.about.is_headless())
    }

    pub async fn beside(&self, window: Option<&Window>, height: i32, may_yield: bool, boxes: &[Bounds]) -> Placement {
        let screens = self.runtime.tabs.screens().await.unwrap_or_default();
        place([WIDTH, height], window.map(Window::bounds).unwrap_or_default(), &screens, may_yield, boxes)
    }

    /// A window that the person has resized meanwhile stays as they have it.
    async fn take_room_back(&self, Yielded { before, after }: Yielded) -> Result<()> {
        let tabs = &self.runtime.tabs;
        let now = tabs.window(before.id).await?;
        match (now.bounds().width == after.width && now.has_free_size(), before.is_maximised()) {
            (false, _) => Ok(()),
            (true, true) => tabs.maximise(before.id).await,
            (true, false) => tabs.set_bounds(before.id, before.bounds()).await.map(drop),
        }
    }

    pub fn on_notification_clicked(&self, id: &str) {
        if let Some(window) = id.parse().ok().and_then(|ticket| self.windows.borrow().get(&ticket).copied()) {
            drop(self.runtime.tabs.set_focused(window, true));
        }
    }

    /// Closing a prompt is a no.
    pub fn on_window_closed(&self, window: WindowId) {
        let ticket = self.windows.borrow().iter().find(|(_, own)| **own == window).map(|(ticket, _)| *ticket);
        self.runtime.decide(|policy, now| ticket.map(|ticket| policy.answer(now, ticket, Default::default())));
    }

    /// A mark while somebody waits for the person, and otherwise the number of sessions, or a mark for an offer.
    pub fn show_badge(&self, is_filming: bool) {
        let policy = self.runtime.policy();
        let is_asking = policy.requests().next().is_some();
        let is_paused = policy.sessions().any(|session| session.pause().is_some());
        let text = match policy.sessions().filter(|session| session.ending.is_none()).count() {
            _ if is_asking => "?".into(),
            _ if is_paused => "II".into(),
            _ if is_filming => "REC".into(),
            0 if policy.offers().next().is_some() => "+".into(),
            0 => String::new(),
            sessions => sessions.to_string(),
        };
        if self.badge.replace(Some(text.clone())).as_ref() != Some(&text) {
            self.runtime.extension.show_badge(&text, is_asking || is_paused || is_filming);
            if !is_paused {
                self.runtime.extension.clear_notification("paused".into());
            }
        }
    }
}
