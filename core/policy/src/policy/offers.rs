//! The person offers a tab, or points at something in one.

use std::collections::BTreeSet;

use bsk_api::{Reason, Result, SessionId, TabId};

use super::Policy;
use crate::{Ask, Milestone, Offer, Pause, Point, Verdict, browser::Tab, sites::host_of, urls};

const OFFER_MS: u64 = 600_000;
const MAX_POINTS: usize = 10;

impl Policy {
    pub fn offers(&self) -> impl Iterator<Item = (TabId, &Offer)> {
        self.saved.offers.iter().map(|(tab, offer)| (*tab, offer))
    }

    /// The offer of a tab, if this session may hear of it.
    pub fn offer_for(&self, id: SessionId, tab: TabId) -> Option<&Offer> {
        let is_meant = |offer: &&Offer| self.holder(tab).map_or(offer.lends, |holder| holder.id == id);
        let is_hidden = |offer: &Offer| host_of(&offer.site).is_some_and(|host| self.hides(&host));
        self.saved.offers.get(&tab).filter(is_meant).filter(|offer| !is_hidden(offer))
    }

    /// Gives each offer to each session once, and again when the person has added to it.
    pub fn take_offers(&mut self, id: SessionId) -> Vec<(TabId, Offer)> {
        let new: Vec<_> = self.untold_offers(id).collect();
        let tell = |tab| {
            let offer = self.saved.offers.get_mut(&tab)?;
            offer.told.insert(id);
            Some((tab, offer.clone()))
        };
        new.into_iter().filter_map(tell).collect()
    }

    pub fn untold_offers(&self, id: SessionId) -> impl Iterator<Item = TabId> {
        let is_untold = move |tab: &TabId| self.offer_for(id, *tab).is_some_and(|offer| !offer.told.contains(&id));
        self.saved.offers.keys().copied().filter(is_untold)
    }

    fn may_offer(&self, tab: &Tab) -> Result<()> {
        match host_of(tab.address()) {
            _ if !self.settings.connect => Err(Reason::StoppedByUser.error("the connection is off")),
            _ if tab.incognito => Err(Reason::IncognitoTab.error("an incognito tab cannot be lent")),
            Some(host) if self.hides(&host) => Err(Reason::SiteBlocked.error("the site rules block it")),
            Some(_) if urls::allows(tab.address()) => Ok(()),
            _ => Err(urls::refusal(tab.address())),
        }
    }

    pub fn offer(&mut self, now: u64, tab: &Tab, point: Option<Point>) -> Result<()> {
        self.may_offer(tab)?;
        let (site, holder) = (urls::site(tab.address()), self.holder(tab.id).map(|session| session.id));
        if holder.is_some() && point.is_none() {
            return Err(Reason::TabInUse.error("an agent has this tab already"));
        }
        let milestone = if point.is_some() { Milestone::Pointed } else { Milestone::Offered };
        let earlier = self.saved.offers.remove(&tab.id).filter(|earlier| earlier.site == site);
        let mut points = Vec::from_iter(earlier.into_iter().flat_map(|earlier| earlier.points).chain(point));
        points.drain(..points.len().saturating_sub(MAX_POINTS));
        self.note_offer(holder, &site, milestone);
        let (title, deadline, told) = (tab.title.clone(), now + OFFER_MS, BTreeSet::new());
        self.saved.offers.insert(tab.id, Offer { site, title, deadline, lends: holder.is_none(), points, told });

        // An agent may be asking for it at this moment.
        let answers = |ask: &Ask| matches!(ask, Ask::Borrow { tab: asked, .. } if *asked == tab.id);
        self.decide(|request| answers(&request.ask).then_some(Verdict::Allowed(tab.id)));
        Ok(())
    }

    pub fn withdraw_offer(&mut self, tab: TabId) {
        self.end_offers(Milestone::OfferWithdrawn, |own, _| own == tab);
    }

    /// Whether the person has agreed in advance to the loan of a tab that is on this site.
    pub(crate) fn is_offered(&self, tab: TabId, site: &str) -> bool {
        self.saved.offers.get(&tab).is_some_and(|offer| offer.lends && offer.site == site)
    }

    /// The offer's consent is spent. What was pointed at goes on to the borrower, who can now get its refs.
    pub(crate) fn spend_offer(&mut self, tab: TabId) {
        if let Some(offer) = self.saved.offers.remove(&tab).filter(|offer| !offer.points.is_empty()) {
            self.saved.offers.insert(tab, Offer { lends: false, told: BTreeSet::new(), ..offer });
        }
    }

    /// Points in a session's tab are for that session alone.
    pub(crate) fn forget_points_in(&mut self, tab: TabId) {
        self.saved.offers.retain(|own, offer| *own != tab || offer.lends);
    }

    pub(crate) fn end_offers(&mut self, milestone: Milestone, is_over: impl Fn(TabId, &Offer) -> bool) {
        let ended: Vec<_> = self.saved.offers.extract_if(.., |tab, offer| is_over(*tab, offer)).collect();
        for (_, offer) in ended.iter().filter(|(_, offer)| offer.lends) {
            self.note_offer(None, &offer.site, milestone);
        }
    }

    /// Until [`Policy::end_pointing`], no agent's input reaches the tab, since it would be taken for the person's choice.
    pub fn begin_pointing(&mut self, tab: &Tab) -> Result<()> {
        self.may_offer(tab)?;
        self.pointing = Some(tab.id);
        if let Some(id) = self.holder(tab.id).map(|session| session.id) {
            self.pause(id, Pause::Pointing);
        }
        Ok(())
    }

    pub fn end_pointing(&mut self, now: u64) {
        self.pointing = None;
        let paused = self.sessions().filter(|session| session.pause == Some(Pause::Pointing));
        Vec::from_iter(paused.map(|session| session.id)).into_iter().for_each(|id| self.resume(now, id, String::new()));
    }
}
