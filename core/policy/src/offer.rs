//! What the person holds out to agents unasked: a tab, and the things in it that they have pointed at.

use std::collections::BTreeSet;

use bsk_api::SessionId;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Offer {
    /// The origin that the tab was on. The offer ends when it leaves that.
    pub site: String,
    pub title: String,
    pub deadline: u64,
    /// It is consent to one loan. Otherwise a session has the tab already, and only that one hears of the offer.
    pub lends: bool,
    pub points: Vec<Point>,
    pub(crate) told: BTreeSet<SessionId>,
}

/// An element that the person has pointed at.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Point {
    /// What the page knows it by.
    pub id: u64,
    pub note: String,
}
