//! The one owner of a tab's request interception. Downloads and guarded reloads register with it.
//!
//! The browser asks the person before a reload sends a form again, but does not ask a driver. How a page came is not
//! always known, as in a borrowed tab, so the reload's request is held and judged by its method. Going back or forward
//! and restoring a closed tab need no guard: there the browser takes a form's answer from its cache, or shows an error.

use bsk_api::{Error, Reason};
use bsk_driver::{Held, Interception};

use super::{Happening, Page, Pages};

pub const RESEND_HINT: &str =
    "`bsk navigate URL` loads the page without that; if sending it twice is meant, run `bsk reload --dialog accept`";

#[derive(Default)]
pub struct Interceptor {
    /// Present from a reload until its request has been judged.
    pub reload: Option<Reloading>,
    /// Present while `download` holds responses back.
    pub responses: Option<Vec<Held>>,
    /// Those responses must not come from a service worker.
    pub needs_network: bool,
}

/// What a guarded reload starts from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reloading {
    /// It stays as it is if the reload is stopped.
    LivePage,
    /// A crashed or discarded page gets an error page then, so that the tab can be used again.
    DeadPage,
}

pub fn resend_refusal() -> Error {
    let message = "this page is the answer to a form, and reloading would send the form again";
    Reason::FormResubmission.error(message).hint(RESEND_HINT)
}

impl Pages {
    pub(super) fn interception(&self, page: &Page) -> Interception {
        let interceptor = page.interceptor.read();
        let (requests, responses) = (interceptor.reload.is_some(), interceptor.responses.is_some());
        // A service worker's requests belong to no tab, so site rules would miss them. Nor can they be held.
        let may_be_form = requests && page.requests.read().page_method.is_none();
        let skips_service_workers =
            may_be_form || (responses && interceptor.needs_network) || self.runtime.policy().has_rules();
        Interception { requests, responses, skips_service_workers }
    }

    pub(super) fn intercept(&self, page: &Page, change: impl FnOnce(&mut Interceptor)) {
        change(&mut page.interceptor.write());
        self.driver.intercept(page.id, self.interception(page));
    }

    pub fn follow_site_rules(&self) {
        self.all().iter().for_each(|page| self.intercept(page, |_| {}));
    }

    pub(super) fn on_held(&self, page: &Page, held: Held) {
        let (driver, reload) = (self.ungranted(page), page.interceptor.read().reload);
        if let (Some(responses), Some(_)) = (&mut page.interceptor.write().responses, &held.status) {
            return responses.push(held);
        }
        // The old page's frames may still be loading.
        let is_top = held.frame == page.frames.read().top_id;
        let reload = reload.filter(|from| held.status.is_none() && (is_top || *from == Reloading::DeadPage));
        match reload {
            Some(from) if held.method != "GET" => {
                drop(driver.abort(&held.token, from == Reloading::DeadPage));
                page.happened(Happening::ResendStopped);
            }
            _ => drop(driver.resume(&held.token)),
        }
        if reload.is_some() {
            self.intercept(page, |interceptor| interceptor.reload = None);
        }
    }
}
