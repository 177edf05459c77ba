//! Chrome's extension API, typed and with a deadline.

use std::borrow::Cow;

use bsk_api::{Error, Reason, Result, TabId, text};
use bsk_policy::browser::{Browser, Tab, Window};
use futures_util::join;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Engine, Task};

const DEADLINE_MS: u64 = 10_000;
const POLL_MS: u64 = 10;

/// A result that is not looked at.
pub type Ignored = serde::de::IgnoredAny;

pub fn failed(api: &str, why: &str) -> Error {
    Reason::BrowserError
        .error(format!("the browser refused {api}: {}", text::quote(&text::clip(why, 300))))
        .retry("observe the page, then try again")
}

pub fn no_tab(tab: TabId) -> Error {
    Reason::TabNotFound.error(format!("there is no tab {tab}")).hint("see `bsk tab list`")
}

/// The person may close a tab or a window at any moment, and Chrome says so only in words.
fn refusal(api: &str, why: &str) -> Error {
    let id = |words| why.strip_prefix(words)?.trim_end_matches('.').parse().ok();
    match (id("No tab with id: "), id("No window with id: ")) {
        (Some(tab), _) => no_tab(tab),
        (_, Some(window)) => {
            Reason::WindowNotFound.error(format!("window {window} was closed")).hint("see `bsk tab list`")
        }
        _ => failed(api, why),
    }
}

fn silence(api: &str) -> Error {
    Reason::BrowserSilent
        .error(format!("the browser did not answer {api} in {}s", DEADLINE_MS / 1000))
        .retry("it may be overloaded; see `bsk tab list`, then try again")
}

/// Reads JSON that JavaScript wrote.
pub fn parse<T: DeserializeOwned>(api: &str, json: &str) -> Result<T> {
    serde_json::from_str(&mend(json)).map_err(|error| failed(api, &format!("unreadable answer: {error}")))
}

/// `JSON.stringify` escapes a surrogate only when it is half of a pair, and serde refuses the whole text for that.
pub fn mend(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") {
        return json.into();
    }
    let mut out = String::with_capacity(json.len());
    let mut rest = json;
    while let Some((before, after)) = rest.split_once('\\') {
        let is_half =
            matches!(after.as_bytes(), [b'u', b'd', b'8'..=b'9' | b'a'..=b'f', ..]) && after.is_char_boundary(5);
        let (escape, length) = match after.starts_with('\\') {
            true => ("\\\\", 1),
            false if is_half => ("\\ufffd", 5),
            false => ("\\", 0),
        };
        out += before;
        out += escape;
        rest = &after[length..];
    }
    (out + rest).into()
}

impl Engine {
    /// The call is made at once, not when it is awaited.
    pub(crate) fn chrome<'a, T: DeserializeOwned>(
        &'a self,
        api: &'a str,
        arguments: Value,
    ) -> impl Future<Output = Result<T>> {
        self.answer(api, self.host.call(api, &arguments.to_string()))
    }

    /// Waits for a call that has been made.
    pub(crate) async fn answer<T: DeserializeOwned>(&self, api: &str, call: Task<Result<String, String>>) -> Result<T> {
        let answer = self.within(DEADLINE_MS, call).await.ok_or_else(|| silence(api))?;
        parse(api, &answer.map_err(|why| refusal(api, &why))?)
    }

    /// A call whose outcome changes nothing for the caller.
    pub(crate) fn fire(&self, api: &str, arguments: Value) {
        drop(self.host.call(api, &arguments.to_string()));
    }

    pub(crate) async fn tab_info(&self, tab: TabId) -> Result<Tab> {
        let info = self.chrome("tabs.get", json!([tab])).await;
        // A number that cannot be an id is refused in other words.
        info.map_err(|error| if error.reason() == Reason::BrowserError { no_tab(tab) } else { error })
    }

    /// The tab once it is ready, or as it is at the deadline. No event tells that a navigation is no longer pending.
    pub(crate) async fn tab_when(&self, tab: TabId, deadline: u64, is_ready: impl Fn(&Tab) -> bool) -> Result<Tab> {
        loop {
            let info = self.tab_info(tab).await?;
            if is_ready(&info) || self.now() >= deadline {
                return Ok(info);
            }
            self.host.sleep(POLL_MS).await;
        }
    }

    pub(crate) async fn snapshot(&self) -> Result<Browser> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Target {
            id: String,
            tab_id: Option<TabId>,
        }
        let (windows, groups, targets) = join!(
            self.chrome::<Vec<Window>>("windows.getAll", json!([{ "populate": true }])),
            self.chrome("tabGroups.query", json!([{}])),
            self.chrome::<Vec<Target>>("debugger.getTargets", json!([])),
        );
        let (mut windows, targets) = (windows?, targets.unwrap_or_default());
        for tab in windows.iter_mut().flat_map(|window| &mut window.tabs) {
            tab.witness = targets.iter().find(|target| target.tab_id == Some(tab.id)).map(|target| target.id.clone());
        }
        // Not every Chromium browser has tab groups.
        Ok(Browser { windows, groups: groups.unwrap_or_default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_becomes_a_replacement_character() {
        let text: String = parse("test", r#""a\ud83d \\ud83d \ud55c\n\udc00""#).unwrap();
        assert_eq!(text, "a\u{fffd} \\ud83d 한\n\u{fffd}");
        assert_eq!(mend("\\ud8"), "\\ud8");
    }
}
