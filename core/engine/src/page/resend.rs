//! Keeps a reload from sending a form again.
//!
//! Chrome asks the person before it does that, but does not ask a debugger. How a page came is not always known, as in
//! a borrowed tab, so the reload's request is held and judged by its method. Going back or forward and restoring a
//! closed tab need no guard: there Chrome takes a form's answer from its cache, or shows an error page.

use bsk_api::{Error, Reason, Result, TabId};
use bsk_policy::browser::Tab;
use serde::Deserialize;
use serde_json::json;

use super::{Happening, Page};
use crate::{Engine, chrome::Ignored};

/// Chrome's error for a form's answer that it no longer has.
pub const NOT_CACHED: &str = "net::ERR_CACHE_MISS";
pub const RESEND_HINT: &str =
    "`bsk navigate URL` loads the page without that; if sending it twice is meant, run `bsk reload --dialog accept`";

/// What a guarded reload starts from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Guard {
    /// It stays as it is if the reload is stopped.
    LivePage,
    /// A crashed or discarded page gets an error page then, so that the tab can be used again.
    DeadPage,
}

pub fn refusal() -> Error {
    Reason::FormResubmission
        .error("this page is the answer to a form, and reloading would send the form again")
        .hint(RESEND_HINT)
}

impl Page {
    pub fn is_answer_to_form(&self) -> bool {
        self.logs.page_method.as_ref().is_some_and(|method| method != "GET")
    }

    /// The command that gets a stuck or crashed page going again.
    pub fn recovery(&self) -> &'static str {
        if self.is_answer_to_form() { "`bsk navigate URL`" } else { "`bsk reload`" }
    }
}

impl Engine {
    /// Holds the tab's next document request. Chrome takes messages in order, so the reload may follow at once.
    pub(crate) fn guard_reload(&self, tab: TabId, guard: Guard) {
        let page = self.page(tab);
        page.borrow_mut().reload_guard = Some(guard);
        drop(self.cdp(tab, &None, "Fetch.enable", json!({ "patterns": [{ "resourceType": "Document" }] })));
        if page.borrow().logs.page_method.is_none() {
            // A request that a service worker takes is not held.
            drop(self.cdp(tab, &None, "Network.setBypassServiceWorker", json!({ "bypass": true })));
        }
    }

    pub(crate) fn end_reload_guard(&self, tab: TabId) {
        if self.page(tab).borrow_mut().reload_guard.take().is_some() {
            let (method, params) = self.service_worker_setting();
            drop(self.cdp(tab, &None, "Fetch.disable", json!({})));
            drop(self.cdp(tab, &None, method, params));
        }
    }

    /// Takes a `Fetch.requestPaused` event.
    pub(super) fn judge_reload(&self, tab: TabId, guard: Guard, json: &str) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Held {
            request_id: String,
            frame_id: String,
            request: Request,
        }
        #[derive(Deserialize)]
        struct Request {
            method: String,
        }
        let (Held { request_id, frame_id, request }, page) = (serde_json::from_str(json)?, self.page(tab));
        // The old page's frames may still be loading.
        let is_reload = guard == Guard::DeadPage || frame_id == page.borrow().frames.top;
        if is_reload && request.method != "GET" {
            let reason = if guard == Guard::LivePage { "Aborted" } else { "Failed" };
            drop(self.cdp(tab, &None, "Fetch.failRequest", json!({ "requestId": request_id, "errorReason": reason })));
            page.borrow_mut().happened(Happening::ResendStopped);
        } else {
            drop(self.cdp(tab, &None, "Fetch.continueRequest", json!({ "requestId": request_id })));
        }
        if is_reload {
            self.end_reload_guard(tab);
        }
        Ok(())
    }

    /// Reloads a crashed or discarded tab, and leaves the debugger on it. For a form's answer, `tabs.reload` would open a
    /// question of Chrome's that no agent can answer.
    pub(crate) async fn revive(&self, tab: TabId, may_resend: bool, deadline: u64) -> Result<()> {
        // If this fails for another reason than an earlier attachment, so does the reload.
        let _ = self.chrome::<Ignored>("debugger.attach", json!([{ "tabId": tab }, "1.3"])).await;
        if !may_resend {
            self.guard_reload(tab, Guard::DeadPage);
        }
        let reloaded = async {
            self.answer::<Ignored>("Page.reload", self.cdp(tab, &None, "Page.reload", json!({}))).await?;
            let is_judged = || self.page(tab).borrow().reload_guard.is_none();
            self.tab_when(tab, deadline, |info: &Tab| !info.discarded && (is_judged() || info.pending_url.is_none()))
                .await
        };
        let reloaded = reloaded.await;
        self.end_reload_guard(tab);
        reloaded.map(drop)
    }
}
