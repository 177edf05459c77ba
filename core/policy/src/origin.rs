//! Where a borrowed tab came from, and where that is now that other tabs have come and gone.

use bsk_api::{TabId, WindowId};
use serde::{Deserialize, Serialize};

use crate::browser::{Browser, Group, Shape, Tab, Window};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub window: WindowId,
    /// Whether `window` stands in for the one that it came from.
    pub fallback: bool,
    pub shape: Shape,
    pub index: usize,
    /// The window's tabs in order, those that were out on loan included.
    order: Vec<TabId>,
    /// Its leaving closed the window.
    pub was_last: bool,
    pub pinned: bool,
    pub group: Option<Group>,
}

impl Origin {
    /// `away` holds the other loans, since those from the same window are neighbours too.
    pub fn of(tab: &Tab, window: &Window, browser: &Browser, away: &[(TabId, Origin)]) -> Origin {
        let mut order: Vec<_> = window.tabs.iter().map(|tab| tab.id).collect();
        for (other, origin) in away {
            if origin.window == window.id && !order.contains(other) {
                order.insert(origin.place_among(*other, &order), *other);
            }
        }
        Origin {
            window: window.id,
            fallback: false,
            shape: window.shape.clone(),
            index: tab.index,
            order,
            was_last: window.tabs.len() == 1,
            pinned: tab.pinned,
            group: browser.groups.iter().find(|group| Some(group.id) == tab.group()).cloned(),
        }
    }

    pub fn rename_tab(&mut self, old: TabId, new: TabId) {
        self.order.iter_mut().filter(|tab| **tab == old).for_each(|tab| *tab = new);
    }

    /// Right after its nearest left neighbour that is still there, or else before the nearest right one.
    fn place_among(&self, tab: TabId, others: &[TabId]) -> usize {
        let own = self.order.iter().position(|&each| each == tab).unwrap_or(0);
        let find = |id: &TabId| others.iter().position(|other| other == id);
        let after = self.order[..own].iter().rev().find_map(find).map(|index| index + 1);
        after.or_else(|| self.order[own..].iter().find_map(find)).unwrap_or(others.len())
    }

    /// The index that `tab` should have in `window`, within what its pin and its group allow.
    pub fn index_for(&self, tab: &Tab, window: &Window) -> usize {
        let others: Vec<_> = window.tabs.iter().filter(|other| other.id != tab.id).collect();
        let wanted = self.place_among(tab.id, &others.iter().map(|other| other.id).collect::<Vec<_>>());
        let pins = others.iter().filter(|other| other.pinned).count();
        if tab.pinned {
            return wanted.min(pins);
        }
        if tab.group().is_some() {
            let is_mate = |other: &&Tab| other.group() == tab.group();
            let mates = others.iter().position(is_mate).zip(others.iter().rposition(is_mate));
            return mates.map_or(tab.index, |(first, last)| wanted.clamp(first, last + 1));
        }
        let splits_a_group = |index: usize| {
            let group = others.get(index).and_then(|next| next.group());
            index > 0 && group.is_some() && group == others[index - 1].group()
        };
        (wanted.max(pins)..others.len()).find(|&index| !splits_a_group(index)).unwrap_or(others.len())
    }
}
