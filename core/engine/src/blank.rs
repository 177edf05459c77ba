//! The blank tabs that the engine makes. Their URL marks them, so one is known as ours even if the worker stopped
//! between making it and saving its id.

use bsk_policy::browser::Tab;
use serde_json::json;

use crate::Engine;

const MARKED: &str = "about:blank#bsk-";

/// The mark is nothing that an agent needs to read.
pub fn unmarked(url: &str) -> &str {
    if url.starts_with(MARKED) { "about:blank" } else { url }
}

impl Engine {
    /// It has this browser's id in it, so that no page can give the mark to a tab of the person's.
    pub(crate) fn blank_url(&self) -> String {
        format!("{MARKED}{}", self.store.borrow().browser_id)
    }

    pub(crate) async fn close_forgotten_blanks(&self) {
        for tab in self.chrome::<Vec<Tab>>("tabs.query", json!([{}])).await.unwrap_or_default() {
            if tab.address() == self.blank_url() && self.policy().holder(tab.id).is_none() {
                self.fire("tabs.remove", json!([tab.id]));
            }
        }
    }
}
