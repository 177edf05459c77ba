//! Each session's routes. `session/routing.rs` applies them.

use std::rc::Rc;

use bsk_api::{SessionId, network::Header, route};
use bsk_driver::{Area, Held};
use bsk_policy::urls;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use super::{Page, Pages, attach::Attachment};
use crate::runtime::timings;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Routes {
    pub all: Vec<Route>,
    pub last_id: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Route {
    pub listed: route::Route,
    pub headers: Vec<Header>,
    pub body: String,
}

impl Route {
    /// Whether it puts words of the agent's into a page, which can then do all that a script can.
    pub fn has_content(&self) -> bool {
        !self.body.is_empty() || !self.headers.is_empty()
    }

    /// Whether its requests never reach their server.
    pub fn keeps_back(&self) -> bool {
        self.listed.block || self.listed.status.is_some()
    }

    /// A preflight goes by the request that it asks for.
    pub fn matches(&self, held: &Held, url: &str) -> bool {
        let (route, method) = (&self.listed, held.asks_for.as_ref().map_or(&held.request.method, |(method, _)| method));
        (route.methods.is_empty() || route.methods.contains(method)) && urls::matches(&route.pattern, url)
    }
}

impl Pages {
    pub fn route_count(&self, session: SessionId) -> usize {
        self.routes.read().get(&session).map_or(0, |own| own.all.len())
    }

    pub(super) fn is_routed(&self, page: &Page) -> bool {
        self.runtime.policy().holder(page.id).is_some_and(|own| self.route_count(own.id) > 0)
    }

    fn save_routes(&self) {
        drop(self.runtime.store(Area::Memory, "routes", &*self.routes.read()));
    }

    /// Ends once the session's next request is sure to meet them.
    pub async fn set_routes(self: &Rc<Self>, session: SessionId, routes: Routes) {
        self.routes.write().insert(session, routes);
        self.save_routes();
        self.follow_site_rules();
        let mut pages = self.all();
        pages.retain(|page| self.is_routed(page) && page.attachment.get() == Attachment::Attached);
        let in_effect = join_all(pages.iter().map(|page| self.driver.await_interception(page.id)));
        self.runtime.clock.within(timings::PAGE_ANSWER, in_effect).await;
    }

    pub fn forget_ended_routes(&self) {
        let has_ended = |id: &SessionId| self.runtime.policy().sessions().all(|own| own.id != *id);
        if self.routes.read().keys().any(has_ended) {
            self.routes.write().retain(|id, _| !has_ended(id));
            self.save_routes();
        }
    }
}
