//! Calling Chrome's extension API, with a deadline.

use std::{
    cell::OnceCell,
    future::{pending, ready},
    rc::Rc,
};

use bsk_api::{Reason, Result, TabId};
use bsk_driver::{About, Clock, Event, Reply, Task, no_tab, parsed};
use bsk_policy::browser::Tab;
use futures_util::FutureExt;
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};

use crate::errors::{self, Refusal};

const DEADLINE_MS: u64 = 10_000;

pub trait Host {
    /// Calls `chrome.<api>` with a JSON array of arguments, at once. Gives the result as JSON, or Chrome's words.
    fn call(&self, api: &str, arguments: &str) -> Task<Result<String, String>>;
    /// The source of `hooks` or `probe`, from `scripts.js`.
    fn script(&self, name: &str) -> String;
}

pub struct Chrome {
    host: Rc<dyn Host>,
    pub clock: Rc<dyn Clock>,
    pub about: About,
    pub listener: OnceCell<Box<dyn Fn(Event)>>,
}

/// Runs `work` now as far as its first wait, so that its first message is on its way whether or not it is awaited.
pub fn at_once<T: 'static>(work: impl Future<Output = T> + 'static) -> Task<T> {
    let mut work: Task<T> = Box::pin(work);
    match work.as_mut().now_or_never() {
        Some(done) => Box::pin(ready(done)),
        None => work,
    }
}

impl Chrome {
    pub fn new(host: Rc<dyn Host>, clock: Rc<dyn Clock>, about: About) -> Chrome {
        Chrome { host, clock, about, listener: OnceCell::new() }
    }

    pub fn emit(&self, event: Event) {
        if let Some(listener) = self.listener.get() {
            listener(event);
        }
    }

    pub fn script(&self, name: &str) -> String {
        self.host.script(name)
    }

    /// Without a deadline, and with Chrome's own words.
    pub fn call_raw(&self, api: &str, arguments: &str) -> Task<Result<String, String>> {
        let answer = self.host.call(api, arguments);
        Box::pin(async {
            let answer = answer.await;
            if Refusal::in_answer(&answer) == Some(Refusal::WorkerStopping) { pending().await } else { answer }
        })
    }

    /// Gives a call that has been made its deadline.
    pub fn in_time<T: 'static>(&self, api: &'static str, call: Task<T>) -> Reply<T> {
        let clock = self.clock.clone();
        Box::pin(async move {
            clock.within(DEADLINE_MS, call).await.ok_or_else(|| {
                let message = format!("the browser did not answer {api} in {}s", DEADLINE_MS / 1000);
                Reason::BrowserSilent.error(message).retry("it may be overloaded; see `bsk tab list`, then try again")
            })
        })
    }

    pub fn call<T: DeserializeOwned>(&self, api: &'static str, arguments: impl ToString) -> Reply<T> {
        parsed(api, self.call_for_json(api, &arguments.to_string()))
    }

    fn call_for_json(&self, api: &'static str, arguments: &str) -> Reply<String> {
        let answer = self.in_time(api, self.call_raw(api, arguments));
        Box::pin(async move { answer.await?.map_err(|words| errors::from_api(api, &words)) })
    }

    /// A call whose result is of no interest.
    pub fn tell(&self, api: &'static str, arguments: Value) -> Reply {
        Box::pin(self.call::<IgnoredAny>(api, arguments).map(|answer| answer.map(drop)))
    }

    /// One of the extension's messages, in the person's language.
    pub async fn message(&self, key: impl Serialize) -> String {
        self.call("i18n.getMessage", json!([key])).await.unwrap_or_default()
    }

    pub fn tab(&self, tab: TabId) -> Reply<Tab> {
        // A number that cannot be an id is refused in other words.
        let named =
            move |error: bsk_api::Error| if error.reason() == Reason::BrowserError { no_tab(tab) } else { error };
        Box::pin(self.call("tabs.get", json!([tab])).map(move |info| info.map_err(named)))
    }
}
