//! The error page that Chrome shows where a request rule has stopped a tab. Only the debugger reaches it.

use std::rc::Rc;

use bsk_driver::Block;
use futures_util::future::join_all;
use serde_json::json;

use crate::{
    cdp,
    target::{Link, Message, Target},
};

const SCRIPT: &str = include_str!("../probe/blocked.js");
/// The error is told a moment before its page has loaded.
const ARRIVAL_MS: u64 = 3000;
const POLL_MS: u64 = 30;

/// Sends one message, even to a tab that has been handed over.
async fn post_anyway(target: &Target, message: impl Into<Message>) -> Option<String> {
    let (chrome, tab) = (&target.chrome, json!({ "tabId": target.tab }));
    let is_detached = || target.state.read().link == Link::Detached;
    let has_attached = is_detached() && chrome.tell("debugger.attach", json!([tab, "1.3"])).await.is_ok();
    let answer = chrome.clock.within(ARRIVAL_MS, target.post(&None, message)).await;
    if has_attached && is_detached() {
        let _ = chrome.tell("debugger.detach", json!([tab])).await;
    }
    answer?.ok()
}

pub async fn explain(target: Rc<Target>, host: String, why: Block) {
    let (heading, about) = match why {
        Block::Rule => ("blockedHeading", "blockedByRule"),
        Block::Denied => ("blockedHeading", "blockedByAnswer"),
        Block::Scope => ("outsideHeading", "blockedByScope"),
        Block::Asking => ("unapprovedHeading", "blockedAsking"),
        Block::Unapproved => ("unapprovedHeading", "blockedUnapproved"),
    };
    let said = join_all(["language", heading, about, "back"].map(|key| target.chrome.message(key))).await;
    let [language, heading, about, back] = &said[..] else { return };
    let words = json!({ "language": language, "heading": heading, "host": host, "about": about, "back": back });
    let expression = format!("(() => {{\n{}\nreturn explain({words});\n}})()", SCRIPT.replace("export ", ""));
    let (script, clock) =
        (cdp::Evaluate { expression, return_by_value: true, ..Default::default() }, &target.chrome.clock);
    let end = clock.now() + ARRIVAL_MS;
    while clock.now() < end
        && !post_anyway(&target, script.clone()).await.is_some_and(|answer| answer.contains(r#""value":true"#))
    {
        clock.sleep(POLL_MS).await;
    }
}

pub async fn load(target: Rc<Target>) {
    post_anyway(&target, cdp::Reload::default()).await;
}
