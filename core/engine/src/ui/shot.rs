//! The long screenshot that the person starts in the popup. It needs no relay and no session.

use std::rc::Rc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Code, Error, Reason, Result, TabId,
    capture::{Extent, Picture},
};
use bsk_policy::browser::Tab;
use serde_json::{Value, json};

use crate::{Engine, call::Call};

const TIMEOUT_MS: u64 = 120_000;
const PIECE_BYTES: usize = 2 << 20;

pub(super) struct Shot {
    call: Rc<Call>,
    outcome: Option<Result<Picture>>,
    /// The picture is kept for as long as this tab shows it.
    preview: Option<TabId>,
    title: String,
}

impl Shot {
    pub fn view(&self) -> Value {
        match &self.outcome {
            None => json!({ "state": "running", "percent": self.call.kept.borrow().percent }),
            Some(Err(error)) if error.code() != Code::Cancelled => {
                json!({ "state": "failed", "reason": error.reason_text(), "message": error.message() })
            }
            Some(_) => Value::Null,
        }
    }
}

impl Engine {
    pub(super) fn start_shot(self: &Rc<Self>, tab: TabId) -> Result<()> {
        if self.ui.borrow().shot.as_ref().is_some_and(|shot| shot.outcome.is_none()) {
            return Err(Error::invalid("a capture is running", "cancel it first"));
        }
        let call = Rc::new(Call::from_person(self.clone(), tab, TIMEOUT_MS));
        self.ui.borrow_mut().shot =
            Some(Shot { call: call.clone(), outcome: None, preview: None, title: String::new() });
        self.spawn(async move |engine| {
            let mut info = Tab::default();
            let capture = async {
                info = engine.tab_info(tab).await?;
                engine.decide(|policy, _| policy.begin_capture(tab))?;
                call.tab().await?.capture_long(Extent::Follow).await
            };
            let outcome = capture.await;
            engine.decide(|policy, _| policy.end_capture());
            let is_taken = outcome.is_ok();
            engine.update_shot(|shot| (shot.outcome, shot.title) = (Some(outcome), info.title));
            if is_taken {
                let wish = json!([{ "url": "preview.html", "windowId": info.window_id, "index": info.index + 1 }]);
                let preview = engine.chrome::<Tab>("tabs.create", wish).await.ok();
                engine.update_shot(|shot| shot.preview = preview.map(|tab| tab.id));
            }
        });
        Ok(())
    }

    /// Whether a capture is running, or its picture is being shown.
    pub(crate) fn has_shot(&self) -> bool {
        self.ui.borrow().shot.as_ref().is_some_and(|shot| shot.outcome.is_none() || shot.preview.is_some())
    }

    fn update_shot(&self, change: impl FnOnce(&mut Shot)) {
        self.ui.borrow_mut().shot.as_mut().map(change);
        self.notify();
    }

    pub(super) fn cancel_shot(&self) {
        self.update_shot(|shot| shot.call.cancel());
    }

    pub(crate) fn on_capture_interrupted(&self, tab: TabId) {
        if self.ui.borrow().shot.as_ref().is_some_and(|shot| shot.call.scope.get().tab == Some(tab)) {
            self.cancel_shot();
        }
    }

    pub(crate) fn on_preview_closed(&self, tab: TabId) {
        self.ui.borrow_mut().shot.take_if(|shot| shot.preview == Some(tab));
    }

    pub(super) fn read_shot(&self, start: usize) -> Result<Value> {
        let ui = self.ui.borrow();
        let Some(Shot { call, outcome: Some(Ok(picture)), title, .. }) = &ui.shot else {
            return Err(Reason::NoCapture.error("there is no picture"));
        };
        let bytes = &mut call.kept.borrow_mut().bytes;
        bytes.iter_mut().zip(&picture.head).for_each(|(byte, real)| *byte = *real);
        let piece = bytes.get(start..).and_then(|rest| rest.chunks(PIECE_BYTES).next()).unwrap_or_default();
        Ok(
            json!({ "base64": BASE64_STANDARD.encode(piece), "size": bytes.len(), "width": picture.width, "height": picture.height, "title": title }),
        )
    }
}
