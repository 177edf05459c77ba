//! The window in which the person is asked, with its notification and the toolbar's badge.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use bsk_api::{Result, WindowId, text};
use bsk_driver::NEVER;
use bsk_policy::{Ask, Ticket, Verdict, browser::Shape};

use crate::runtime::{Progress, Runtime};

const WIDTH: u32 = 400;
const BORROW_HEIGHT: u32 = 360;
const SHORT_HEIGHT: u32 = 320;
const HELP_HEIGHT: u32 = 440;
const MARGIN: i32 = 16;
/// Keeps the prompt off the address bar, which shows the person where they are.
const TOOLBAR: i32 = 96;

pub struct Prompts {
    runtime: Rc<Runtime>,
    windows: RefCell<HashMap<Ticket, WindowId>>,
    badge: RefCell<Option<String>>,
}

/// The left and top of the place in `window` where a prompt hides the least of these boxes on the screen.
pub fn corner_clear_of(window: &Shape, boxes: &[[f64; 4]]) -> [i32; 2] {
    let (right, bottom) = (window.left + window.width as i32, window.top + window.height as i32);
    let lefts = [right - WIDTH as i32 - MARGIN, window.left + MARGIN];
    let tops = [window.top + TOOLBAR, bottom - HELP_HEIGHT as i32 - MARGIN];
    let corners = tops.into_iter().flat_map(|top| lefts.map(|left| [left, top.max(window.top)]));
    let shared = |start: i32, length: u32, from: f64, size: f64| {
        ((f64::from(start) + f64::from(length)).min(from + size) - f64::from(start).max(from)).max(0.0)
    };
    let hidden = |&[left, top]: &[i32; 2]| {
        let area =
            |&[x, y, width, height]: &[f64; 4]| shared(left, WIDTH, x, width) * shared(top, HELP_HEIGHT, y, height);
        boxes.iter().map(area).sum::<f64>() as u64
    };
    corners.min_by_key(hidden).unwrap_or([window.left, window.top])
}

impl Prompts {
    pub fn new(runtime: Rc<Runtime>) -> Prompts {
        Prompts { runtime, windows: RefCell::default(), badge: RefCell::default() }
    }

    /// Shows a request until it is decided or `enough` resolves, which gives [`Verdict::Withdrawn`].
    pub async fn ask(
        &self,
        progress: &Progress,
        ticket: Ticket,
        corner: Option<[i32; 2]>,
        enough: impl Future<Output = ()>,
    ) -> Result<Verdict> {
        let (runtime, _waiting) = (&self.runtime, progress.waiting("the person to answer"));
        let shown = self.show(ticket, corner).await;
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
        match verdict {
            Verdict::Withdrawn => shown.and(progress.check()).map(|()| verdict),
            _ => Ok(verdict),
        }
    }

    async fn show(&self, ticket: Ticket, mut corner: Option<[i32; 2]>) -> Result<()> {
        let ask = self.runtime.policy().requests().find(|(own, _)| *own == ticket).map(|(_, own)| own.ask.clone());
        let (height, heading, detail) = match ask {
            None => return Ok(()),
            Some(Ask::Borrow { site, .. }) => (BORROW_HEIGHT, "borrowHeading", site),
            Some(Ask::Site { site }) => (SHORT_HEIGHT, "siteHeading", site),
            Some(Ask::Help { prompt, .. }) => (HELP_HEIGHT, "helpHeading", prompt),
            Some(Ask::Record { prompt, .. }) => (SHORT_HEIGHT, "recordHeading", prompt.unwrap_or_default()),
        };
        if corner.is_none() {
            corner = self.runtime.tabs.last_focused_window().await.ok().map(|last| corner_clear_of(&last.shape, &[]));
        }
        let window = self.runtime.tabs.open_popup(&format!("prompt.html#{ticket}"), [WIDTH, height], corner).await?;
        self.windows.borrow_mut().insert(ticket, window.id);
        self.runtime.extension.notify(ticket.to_string(), heading, text::clip(&detail, 200).into()).await;
        Ok(())
    }

    pub fn on_notification_clicked(&self, id: &str) {
        if let Some(window) = id.parse().ok().and_then(|ticket| self.windows.borrow().get(&ticket).copied()) {
            drop(self.runtime.tabs.set_focused(window, true));
        }
    }

    /// Closing a prompt is a no.
    pub fn on_window_closed(&self, window: WindowId) {
        let ticket = self.windows.borrow().iter().find(|(_, own)| **own == window).map(|(ticket, _)| *ticket);
        self.runtime.decide(|policy, now| ticket.map(|ticket| policy.answer(now, ticket, false, String::new())));
    }

    /// A mark while somebody waits for the person, and otherwise the number of sessions.
    pub fn show_badge(&self) {
        let policy = self.runtime.policy();
        let is_asking = policy.requests().next().is_some();
        let text = match policy.sessions().filter(|session| session.ending.is_none()).count() {
            _ if is_asking => "?".into(),
            0 => String::new(),
            sessions => sessions.to_string(),
        };
        if self.badge.replace(Some(text.clone())).as_ref() != Some(&text) {
            self.runtime.extension.show_badge(&text, is_asking);
        }
    }
}
