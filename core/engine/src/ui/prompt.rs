//! The window in which the person is asked, with its notification and the toolbar's badge.

use bsk_api::{Result, WindowId};
use bsk_policy::{
    Ask, Ticket, Verdict,
    browser::{Shape, Window},
};
use serde::Serialize;
use serde_json::json;

use crate::{Engine, call::Call, engine::NEVER};

const WIDTH: u32 = 400;
const BORROW_HEIGHT: u32 = 360;
const SHORT_HEIGHT: u32 = 320;
const HELP_HEIGHT: u32 = 440;
const MARGIN: i32 = 16;
/// Keeps the prompt off the address bar, which shows the person where they are.
const TOOLBAR: i32 = 96;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Placement {
    left: i32,
    top: i32,
}

impl Placement {
    /// The corner of `window` where a prompt hides the least of these boxes, which are in screen coordinates.
    pub fn clear_of(window: &Shape, boxes: &[[f64; 4]]) -> Placement {
        let (right, bottom) = (window.left + window.width as i32, window.top + window.height as i32);
        let lefts = [right - WIDTH as i32 - MARGIN, window.left + MARGIN];
        let tops = [window.top + TOOLBAR, bottom - HELP_HEIGHT as i32 - MARGIN];
        let corners = tops.into_iter().flat_map(|top| lefts.map(|left| Placement { left, top: top.max(window.top) }));
        let hidden = |corner: &Placement| {
            let shared = |start: i32, length: u32, from: f64, size: f64| {
                ((f64::from(start) + f64::from(length)).min(from + size) - f64::from(start).max(from)).max(0.0)
            };
            boxes
                .iter()
                .map(|[x, y, width, height]| {
                    shared(corner.left, WIDTH, *x, *width) * shared(corner.top, HELP_HEIGHT, *y, *height)
                })
                .sum::<f64>() as u64
        };
        corners.min_by_key(hidden).unwrap_or(Placement { left: window.left, top: window.top })
    }
}

impl Call {
    /// Shows a request until it is decided or `enough` resolves, which gives [`Verdict::Withdrawn`].
    pub async fn prompt(
        &self,
        ticket: Ticket,
        placement: Option<Placement>,
        enough: impl Future<Output = ()>,
    ) -> Result<Verdict> {
        let engine = &self.engine;
        let shown = engine.show_prompt(ticket, placement).await;
        if shown.is_ok() {
            engine
                .race(NEVER, enough, || (engine.policy().is_decided(ticket) || self.check().is_err()).then_some(()))
                .await;
        }
        let verdict = engine.decide(|policy, now| policy.collect(now, ticket));
        let window = engine.ui.borrow_mut().prompts.remove(&ticket);
        if let Some(window) = window {
            engine.fire("notifications.clear", json!([ticket.to_string()]));
            let _ = engine.chrome::<crate::chrome::Ignored>("windows.remove", json!([window])).await;
        }
        match verdict {
            Verdict::Withdrawn => shown.and(self.check()).map(|()| verdict),
            _ => Ok(verdict),
        }
    }
}

impl Engine {
    async fn show_prompt(&self, ticket: Ticket, placement: Option<Placement>) -> Result<()> {
        let Some(ask) =
            self.policy().requests().find(|(own, _)| *own == ticket).map(|(_, request)| request.ask.clone())
        else {
            return Ok(());
        };
        let (height, heading, detail) = match ask {
            Ask::Borrow { site, .. } => (BORROW_HEIGHT, "borrowHeading", site),
            Ask::Site { site } => (SHORT_HEIGHT, "siteHeading", site),
            Ask::Help { prompt, .. } => (HELP_HEIGHT, "helpHeading", prompt),
            Ask::Record { prompt, .. } => (SHORT_HEIGHT, "recordHeading", prompt.unwrap_or_default()),
        };
        let placement = match placement {
            Some(placement) => Some(placement),
            None => self
                .chrome::<Window>("windows.getLastFocused", json!([]))
                .await
                .ok()
                .map(|window| Placement::clear_of(&window.shape, &[])),
        };
        let plain =
            json!({ "url": format!("prompt.html#{ticket}"), "type": "popup", "width": WIDTH, "height": height });
        let mut placed = plain.clone();
        (placed["left"], placed["top"]) = (json!(placement.map(|at| at.left)), json!(placement.map(|at| at.top)));
        // A place is refused when it is mostly off the screen.
        let window = match self.chrome::<Window>("windows.create", json!([placed])).await {
            Ok(window) => window,
            Err(_) => self.chrome("windows.create", json!([plain])).await?,
        };
        self.ui.borrow_mut().prompts.insert(ticket, window.id);
        let title: String = self.chrome("i18n.getMessage", json!([heading])).await.unwrap_or_default();
        let notification = json!({ "type": "basic", "iconUrl": "icons/128.png", "title": title, "message": bsk_api::text::clip(&detail, 200) });
        self.fire("notifications.create", json!([ticket.to_string(), notification]));
        Ok(())
    }

    pub(crate) fn raise_prompt(&self, notification: &str) {
        if let Some(window) =
            notification.parse().ok().and_then(|ticket| self.ui.borrow().prompts.get(&ticket).copied())
        {
            self.fire("windows.update", json!([window, { "focused": true }]));
        }
    }

    /// Closing a prompt is a no.
    pub(crate) fn on_window_closed(&self, window: WindowId) {
        let ticket = self.ui.borrow().prompts.iter().find(|(_, own)| **own == window).map(|(ticket, _)| *ticket);
        self.decide(|policy, now| ticket.map(|ticket| policy.answer(now, ticket, false, String::new())));
    }

    /// A mark while somebody waits for the person, and otherwise the number of sessions.
    pub(crate) fn show_badge(&self) {
        let is_asking = self.policy().requests().next().is_some();
        let text = match self.listed_sessions().len() {
            _ if is_asking => "?".into(),
            0 => String::new(),
            sessions => sessions.to_string(),
        };
        if self.ui.borrow_mut().badge.replace(text.clone()).as_ref() != Some(&text) {
            self.fire(
                "action.setBadgeBackgroundColor",
                json!([{ "color": if is_asking { "#f59e0b" } else { "#6a5cf5" } }]),
            );
            // The alarm is what wakes a worker that was stopped. Chrome raises this to 30 s for a packed extension.
            self.fire(
                "alarms.create",
                json!(["wake", { "periodInMinutes": if text.is_empty() { 0.5 } else { 0.05 } }]),
            );
            self.fire("action.setBadgeText", json!([{ "text": text }]));
        }
    }
}
