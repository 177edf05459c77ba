//! `route add`, `route list` and `route clear`.

use bsk_api::{
    Error, Millis, Result,
    network::Header,
    route::{self, Add, Clear, List},
    text,
};
use bsk_policy::sites::host_of;

use super::filter::methods;
use crate::{
    commands::Run,
    page::routes::{Route, Routes},
    session::Call,
};

const MAX_ROUTES: usize = 50;
const MAX_PATTERN_BYTES: usize = 2000;
/// Of a session's bodies and headers together.
const MAX_BYTES: usize = 1 << 20;
const MAX_DELAY: Millis = Millis(300_000);
/// What these do would outlast the session.
const LASTING_HEADERS: [&str; 6] = [
    "set-cookie",
    "clear-site-data",
    "service-worker-allowed",
    "strict-transport-security",
    "set-login",
    "cache-control",
];

fn routes_of(call: &Call) -> Result<Routes> {
    Ok(call.services.pages.routes.read().get(&call.session()?).cloned().unwrap_or_default())
}

fn listed(routes: &Routes) -> route::Routes {
    route::Routes { routes: routes.all.iter().map(|route| route.listed.clone()).collect() }
}

async fn set(call: &Call, routes: Routes) -> Result<route::Routes> {
    let listed = listed(&routes);
    call.services.pages.set_routes(call.session()?, routes).await;
    Ok(listed)
}

fn route_of(asked: Add, id: u32) -> Result<Route> {
    let headers = asked.header.iter().map(|line| Header::parse(line)).collect::<Result<Vec<_>>>()?;
    let (pattern, body) = (asked.pattern.trim().to_string(), asked.content.body);
    let status = asked.status.or((body.is_some() || !headers.is_empty()).then_some(200));
    let (why, hint) = match headers.iter().find(|header| LASTING_HEADERS.contains(&&*header.name)) {
        Some(header) => {
            (format!("{} would change the person's browser for good", header.name), "leave that header out")
        }
        None if !(1..=MAX_PATTERN_BYTES).contains(&pattern.len()) => (
            format!("a pattern has 1 to {MAX_PATTERN_BYTES} bytes"),
            "give a part of the URL, such as /api/orders, or * for all",
        ),
        None if status.is_some_and(|status| !(200..600).contains(&status)) => {
            ("a status is 200 to 599".into(), "give one such as 503")
        }
        None if asked.delay > Some(MAX_DELAY) => (format!("a delay is at most {MAX_DELAY}"), "give a shorter one"),
        None if asked.block && status.is_some() => {
            ("a route that blocks gives no answer".into(), "give --block or the answer")
        }
        None if !asked.block && status.is_none() && asked.delay.is_none() => {
            ("the route would do nothing".into(), "give --status, --body, --block or --delay")
        }
        None => {
            let (methods, body) = (methods(asked.method.as_deref())?, body.unwrap_or_default());
            let (byte_size, block, delay) = (body.len(), asked.block, asked.delay);
            return Ok(Route {
                listed: route::Route { id, pattern, methods, status, byte_size, block, delay, hits: 0 },
                headers,
                body,
            });
        }
    };
    Err(Error::invalid(why, hint))
}

impl Run for Add {
    async fn run(self, call: &Call) -> Result<route::Routes> {
        let mut routes = routes_of(call)?;
        routes.last_id += 1;
        let route = route_of(self, routes.last_id)?;
        // Each answer is judged when it is given. This only spares the agent a route that would be of no use here.
        if let Some(url) = call.url().filter(|url| route.has_content() && host_of(url).is_some()) {
            call.services.check_scripting(call.session()?, call.own_tab(None).await?, &url)?;
        }
        routes
            .all
            .retain(|own| (&own.listed.pattern, &own.listed.methods) != (&route.listed.pattern, &route.listed.methods));
        routes.all.push(route);
        let size = |route: &Route| {
            route.body.len() + route.headers.iter().map(|own| own.name.len() + own.value.len()).sum::<usize>()
        };
        if routes.all.len() > MAX_ROUTES || routes.all.iter().map(size).sum::<usize>() > MAX_BYTES {
            let message =
                format!("a session has at most {MAX_ROUTES} routes, with {} MiB of answers in all", MAX_BYTES >> 20);
            return Err(Error::invalid(message, "give a smaller answer, or end others with `bsk route clear`"));
        }
        set(call, routes).await
    }
}

impl Run for List {
    async fn run(self, call: &Call) -> Result<route::Routes> {
        routes_of(call).map(|routes| listed(&routes))
    }
}

impl Run for Clear {
    async fn run(self, call: &Call) -> Result<route::Routes> {
        let (mut routes, named) = (routes_of(call)?, self.pattern.as_deref().map(str::trim));
        let is_meant = |route: &mut Route| {
            named.is_none_or(|name| name == route.listed.pattern || name.parse() == Ok(route.listed.id))
        };
        match (routes.all.extract_if(.., is_meant).count(), named) {
            (0, Some(name)) => Err(Error::invalid(
                format!("there is no route {}", text::quote(&text::clip(name, 100))),
                "see `bsk route list`",
            )),
            _ => set(call, routes).await,
        }
    }
}
