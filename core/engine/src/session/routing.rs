//! Carrying out a session's routes. The guard has the first word, and a route only ever keeps a request in the browser.

use std::rc::Rc;

use bsk_api::{Result, SessionId, network::Header};
use bsk_dom::mask;
use bsk_driver::Held;
use bsk_policy::{Carrier, Ruling};

use super::{Services, guard::describe};
use crate::{
    page::{Page, Tab, routes::Route, vault::secret_in_page},
    runtime::{Progress, timings},
};

/// By the ending of the address. A browser takes a module or a style sheet only under its own type.
const TYPES: [(&str, &str); 4] =
    [(".js", "text/javascript"), (".mjs", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")];

/// The content type of a body that has been given none.
pub fn type_of(body: &str) -> &'static str {
    match body.trim_start() {
        json if serde_json::from_str::<serde::de::IgnoredAny>(json).is_ok() => "application/json",
        markup if markup.starts_with('<') => "text/html; charset=utf-8",
        _ => "text/plain; charset=utf-8",
    }
}

/// The route's own, and what it takes for the page to accept the answer and for the browser not to keep it.
fn headers_for(route: &Route, held: &Held) -> Vec<Header> {
    let path = held.request.path();
    let content_type =
        TYPES.iter().find(|(ending, _)| path.ends_with(ending)).map_or_else(|| type_of(&route.body), |own| own.1);
    let mut usual = vec![("content-type", content_type), ("access-control-allow-origin", &held.origin)];
    usual.extend((!held.origin.is_empty()).then_some(("access-control-allow-credentials", "true")));
    if let Some((method, names)) = &held.asks_for {
        usual.extend([
            ("access-control-allow-methods", &**method),
            ("access-control-allow-headers", names),
            ("access-control-max-age", "0"),
        ]);
    }
    let own = if held.asks_for.is_some() { &[] } else { &route.headers[..] };
    usual.retain(|(name, value)| !value.is_empty() && own.iter().all(|header| header.name != *name));
    let added = usual
        .into_iter()
        .chain([("cache-control", "no-store")])
        .map(|(name, value)| Header { name: name.into(), value: value.into() });
    own.iter().cloned().chain(added).collect()
}

impl Services {
    /// Gives the request back if no route is for it.
    pub(super) fn route(self: &Rc<Self>, page: &Rc<Page>, held: Held) -> Option<Held> {
        let Some((session, route)) = self.route_for(page, &held) else { return Some(held) };
        if let Some(id) = held.id.as_ref().filter(|_| held.asks_for.is_none()) {
            page.traffic.write().on_judged(id);
            page.exchanges.borrow_mut().note_route(id.clone(), &held.request.url, route.listed.id);
        }
        // A change that is merely held would reach its server if the driver let go of the tab.
        let parking =
            (route.keeps_back() && route.listed.delay.is_some()).then(|| self.pages.begin_holding(page, &held));
        let (own, page) = (self.clone(), page.clone());
        self.runtime.spawn(async move {
            futures_util::future::OptionFuture::from(parking).await;
            own.follow_route(session, &page, route, held).await;
        });
        None
    }

    fn route_for(&self, page: &Page, held: &Held) -> Option<(SessionId, Route)> {
        let session =
            self.runtime.policy().holder(page.id).map(|own| own.id).filter(|id| self.pages.route_count(*id) > 0)?;
        let is_theirs = held.is_from_service_worker || self.runtime.policy().is_guard_lifted(session);
        if held.status.is_some() || is_theirs || self.pages.stops_resend(page, held) {
            return None;
        }
        // Otherwise a pattern could find out what is masked.
        let url = self.mask(&self.states.get(session), &mask::request_url(&held.request.url));
        let (ruling, routes) = (self.ruling(session, page, held), &mut *self.pages.routes.write());
        let route = routes.get_mut(&session)?.all.iter_mut().rfind(|route| route.matches(held, &url))?;
        let applies = match ruling {
            _ if held.asks_for.is_some() => route.keeps_back(),
            Ruling::Pass => true,
            Ruling::Confirm => route.keeps_back(),
            Ruling::Refuse(_) => false,
        };
        route.listed.hits += u64::from(applies && held.asks_for.is_none());
        applies.then(|| (session, route.clone()))
    }

    async fn follow_route(self: &Rc<Self>, session: SessionId, page: &Rc<Page>, route: Route, held: Held) {
        let listed = &route.listed;
        if held.asks_for.is_some() {
            return self.pages.answer_held(page, &held, 204, headers_for(&route, &held), "");
        }
        if let Some(delay) = listed.delay {
            let is_on = || {
                self.pages
                    .routes
                    .read()
                    .get(&session)
                    .is_some_and(|own| own.all.iter().any(|each| each.listed.id == listed.id))
            };
            let is_over = || !is_on() || self.runtime.policy().is_guard_lifted(session);
            // The agent counts on its not being sent.
            if self.runtime.wait(delay.0, is_over).await && route.keeps_back() {
                return self.pages.abort_held(page, &held, false);
            }
        }
        match listed.status {
            None if listed.block => self.pages.abort_held(page, &held, true),
            None => self.judge_held(page.clone(), held),
            Some(status) => match self.admit_answer(session, page, &route, &held).await {
                Ok(()) => self.pages.answer_held(page, &held, status, headers_for(&route, &held), &route.body),
                Err(why) => {
                    self.pages.abort_held(page, &held, false);
                    let notice = format!(
                        "{} was stopped, since route {} may not answer it: {why}",
                        describe(&held.request),
                        listed.id
                    );
                    self.states.get(session).guard.write().notify(notice);
                }
            },
        }
    }

    /// An answer with content is held to what a script is.
    async fn admit_answer(&self, session: SessionId, page: &Page, route: &Route, held: &Held) -> Result<()> {
        if !route.has_content() {
            return Ok(());
        }
        let is_document = held.request.carrier == Carrier::Navigation;
        let is_top = is_document && held.frame == page.frames.read().top_id;
        let frame = self.pages.origin_of(page, &held.frame);
        let sites = [is_document.then(|| held.request.url.clone()).or(frame), (!is_top).then(|| page.url())];
        for site in sites.iter().flatten() {
            self.check_scripting(session, page.id, site)?;
        }
        let progress = Progress::new(self.runtime.clone());
        progress.start(timings::FRAME_ANSWER);
        progress.set_session(Some(session));
        let tab = Tab::new(&self.pages, &progress, page.id, Rc::default())?;
        let is_sealed = self.pages.with_linked(page.id).iter().any(|own| own.notes.read().sealed);
        if is_sealed || (!is_top && tab.exposure().await?.is_held) {
            return Err(secret_in_page("no route answers in it", "send the form first"));
        }
        // The request may be the next document's, of whose arrival the page has not told yet.
        page.is_next_scripted.update(|is| is || is_top || page.frames.read().is_leaving());
        self.pages.mark_scripted(page.id).await
    }
}
