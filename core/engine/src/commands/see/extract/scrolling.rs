//! Going through one page of a list: scroll, wait for the rows, and take the new ones.

use std::ops::ControlFlow;

use bsk_api::{Reason, Result};
use bsk_dom::rows::{
    Window,
    sequence::{Joined, Trust},
};
use bsk_driver::{
    Resource,
    probe::{Handle, ListView, ScrollList, Within},
};

use super::{
    Collector, Sighted,
    paging::{End, Next},
    reading,
};
use crate::{
    page::{drawing::painted, survey::Survey},
    runtime::timings,
};

/// Rows that end this far above the latest one are not looked at again.
const LOOK_BACK: f64 = 300.0;
const MAX_SETBACKS: u32 = 5;
const MAX_SIDEWAYS_STEPS: usize = 100;
/// How often a list may grow at its start, as a chat does.
const MAX_REWINDS: usize = 1000;

/// A wait for rows that may never come.
#[derive(Clone, Copy)]
pub struct Stall {
    since: u64,
    /// The counts of the page's requests and of its failed ones, before what may bring the rows.
    requests: u64,
    failures: u64,
}

/// The search for the rows that come next.
struct Step {
    stall: Stall,
    trust: Trust,
    /// How far past the latest row it has scrolled, counting on the rows that the list draws above the view.
    lead: f64,
    /// How often it has had to scroll back.
    setbacks: u32,
    has_sought_next: bool,
    /// Rows that were seen to follow and then were not taken are pinned ones, and must not keep it going.
    has_seen_growth: bool,
}

impl Step {
    fn new(stall: Stall, lead: f64) -> Step {
        Step { stall, trust: Trust::Fresh, lead, setbacks: 0, has_sought_next: false, has_seen_growth: false }
    }
}

struct Seen {
    window: Window,
    offset: f64,
    /// The page has left room for further rows.
    has_room: bool,
}

impl Collector<'_> {
    pub(super) fn stall(&self) -> Stall {
        let requests = self.tab.page.requests.read();
        Stall { since: self.tab.now(), requests: requests.started, failures: requests.failures.last }
    }

    pub(super) fn is_loading(&self, stall: Stall) -> bool {
        self.tab.page.requests.read().is_loading_since(stall.requests) || self.tab.is_navigating()
    }

    /// Waits a moment for the page. Says whether there is still hope.
    pub(super) async fn wait(&mut self, stall: Stall) -> Result<bool> {
        const WHAT: &str = "more rows";
        let (tab, waited) = (&self.tab, self.tab.now() - stall.since);
        if tab.progress.left() == 0 {
            return Err(tab.progress.timed_out(WHAT));
        }
        let has_hope = match self.is_loading(stall) {
            true => waited < timings::ROWS_REQUEST,
            false => {
                waited < timings::ROWS_REST
                    || (waited < timings::ROWS_BUSY && tab.at_rest_for().await < timings::ROWS_REST)
            }
        };
        if has_hope {
            tab.next_change(WHAT, timings::ROWS_POLL).await?;
        }
        Ok(has_hope)
    }

    /// Why rows that were waited for in vain may be missing.
    pub(super) fn trouble(&self, stall: Stall) -> Option<String> {
        let requests = self.tab.page.requests.read();
        let mut failed = requests.failures.after(stall.failures).map(|(_, failure)| failure);
        let failed = failed.find(|failure| matches!(failure.resource, Resource::Call | Resource::Document));
        let failed =
            failed.map(|it| it.outcome.as_ref().map_or("failed".into(), |status| format!("got HTTP {status}")));
        let unanswered = requests.awaits_answer_since(stall.requests).then(|| "has had no answer".into());
        failed.or(unanswered).map(|how: String| format!("the page's request for more {how}"))
    }

    async fn move_to(&mut self, offset: Option<f64>, left: Option<f64>) -> Result<()> {
        let _waiting = self.tab.progress.waiting("the list to scroll");
        match painted(&self.tab, self.tab.ask(&self.root.document, ScrollList { offset, left })).await? {
            Some(view) => self.view = view,
            None => self.find_again().await?,
        }
        Ok(())
    }

    pub(super) async fn scroll(&mut self, offset: f64) -> Result<()> {
        self.move_to(Some(offset), None).await
    }

    /// For a list that the page has drawn anew.
    async fn find_again(&mut self) -> Result<()> {
        let stall = self.stall();
        loop {
            let doc = reading().take(&self.tab).await?;
            if let Some(root) = self.list.find(&doc) {
                (self.root, self.view) = Sighted::of(&self.list, root).hold(&self.tab).await?;
                return Ok(());
            } else if !self.wait(stall).await? {
                return Err(Reason::PageChanged.error("the list has gone from the page").hint("observe the page"));
            }
        }
    }

    /// With `skips`, it passes over the rows that are well before the latest one.
    pub(super) fn survey(&self, root: Option<Handle>, skips: bool) -> Survey<'_> {
        let above = self.sequence.anchor().filter(|_| skips).map(|top| top - LOOK_BACK);
        Survey { within: Some((&self.root.document, Within { root, above })), ..reading() }
    }

    async fn look_once(&mut self, skips: bool) -> Result<Seen> {
        loop {
            let doc = self.survey(Some(self.root.handle), skips && !self.is_virtual).take(&self.tab).await?;
            let Some(root) = doc.root() else {
                self.find_again().await?;
                continue;
            };
            let [offset, _, total] = doc.facts.scroll.map(|length| length as f64);
            (self.view.offset, self.view.total) = (offset, total);
            // A scroller within the list has nothing but its rows.
            let is_own = root.subtree().any(|node| {
                node.extra().scroll.is_some_and(|[_, range]| range as f64 + self.view.height >= total - 2.0)
            });
            let window = self.list.window(root, true);
            let end =
                window.bottom().map(|bottom| bottom + offset).or(self.sequence.anchor()).unwrap_or(0.0) - self.view.top;
            return Ok(Seen {
                has_room: root.has_room_below() || (is_own && total - end > 2.0 * self.view.height),
                window,
                offset,
            });
        }
    }

    /// The rows that are drawn, with the columns that the page draws only when they are scrolled to.
    async fn look(&mut self, skips: bool) -> Result<Seen> {
        let mut seen = self.look_once(skips).await?;
        let range = self.view.total_width - self.view.width;
        if seen.window.lacks_columns() && range > 1.0 {
            if self.view.left > 1.0 && self.view.left < range - 1.0 {
                self.move_to(None, Some(0.0)).await?;
                seen.window.widen(self.look_once(skips).await?.window);
            }
            // There for one window, and back for the next.
            let step = self.view.width * if self.view.left > 1.0 { -0.6 } else { 0.6 };
            for _ in 0..MAX_SIDEWAYS_STEPS {
                let left = (self.view.left + step).clamp(0.0, range);
                self.move_to(None, Some(left)).await?;
                seen.window.widen(self.look_once(skips).await?.window);
                if left == 0.0 || left == range {
                    break;
                }
            }
        }
        Ok(seen)
    }

    /// Goes to the start of the list, which may then load what is before it.
    pub(super) async fn rewind(&mut self) -> Result<()> {
        let mut was_moved = false;
        for _ in 0..MAX_REWINDS {
            if self.view.offset < 1.0 && !was_moved {
                break;
            }
            let (stall, total) = (self.stall(), self.view.total);
            self.scroll(1.0).await?;
            self.scroll(0.0).await?;
            self.tab.pause("the list's start", timings::GROWTH).await?;
            while self.is_loading(stall) && self.wait(stall).await? {}
            self.move_to(None, None).await?;
            was_moved = self.view.total > total + 1.0;
        }
        Ok(())
    }

    /// Takes the rows up to the end of the page. Gives the control that leads on.
    pub(super) async fn scroll_through(&mut self) -> Result<Option<Next>> {
        let mut step = Step::new(self.stall(), 0.0);
        loop {
            if self.tab.progress.left() == 0 {
                return Err(self.tab.progress.timed_out("the end of the list"));
            }
            let Seen { mut window, offset, has_room } = self.look(step.setbacks == 0).await?;
            self.is_virtual |= has_room;
            window.cut.take().into_iter().for_each(|cut| self.note_gap(cut));
            let overscan = window.top().map_or(0.0, |top| self.view.top - top);
            let first_of_page = self.sequence.anchor().is_none().then(|| window.digest());
            match self.sequence.join(window, offset, step.trust) {
                Joined::Rows { rows, is_waiting } if !rows.is_empty() => {
                    self.pages.extend(first_of_page);
                    self.output.add(rows, &self.sequence).await?;
                    if self.output.is_cut() {
                        return Ok(None);
                    }
                    let lead = if has_room && !is_waiting {
                        (overscan * self.boldness).clamp(0.0, 2.0 * self.view.height)
                    } else {
                        0.0
                    };
                    step = Step::new(self.stall(), lead);
                    self.scroll(self.anchor() + lead).await?;
                }
                Joined::Detached => self.find_the_join(&mut step).await?,
                Joined::Rows { is_waiting: true, .. } => self.await_data(&mut step).await?,
                Joined::Rows { .. } => match self.press_on(&mut step, has_room).await? {
                    ControlFlow::Break(next) => return Ok(next),
                    ControlFlow::Continue(()) => {}
                },
            }
        }
    }

    /// The offset that has the latest rows at the top of the view.
    fn anchor(&self) -> f64 {
        self.sequence.anchor().map_or(0.0, |top| top - self.view.top)
    }

    /// The rows that are drawn do not follow on those that were taken. A list that only estimates where its rows are may
    /// have them further back now.
    async fn find_the_join(&mut self, step: &mut Step) -> Result<()> {
        if step.setbacks < MAX_SETBACKS {
            self.boldness *= if std::mem::take(&mut step.lead) > 0.0 { 0.5 } else { 1.0 };
            step.setbacks += 1;
            return self.scroll(self.anchor() - f64::from(step.setbacks - 1) * self.view.height / 2.0).await;
        }
        if step.trust == Trust::AtRest {
            let row = self.output.count;
            self.note_gap(format!("the list changed while it was read; rows after row {row} may be missing or twice"));
            step.trust = Trust::Blind;
        } else if !self.wait(step.stall).await? {
            step.trust = Trust::AtRest;
        }
        self.scroll(self.anchor()).await
    }

    /// The next row is there, but its data is not.
    async fn await_data(&mut self, step: &mut Step) -> Result<()> {
        if std::mem::take(&mut step.lead) > 0.0 {
            self.scroll(self.anchor()).await?;
        } else if !self.wait(step.stall).await? {
            self.trouble(step.stall).into_iter().for_each(|trouble| self.note_gap(trouble));
            step.trust = Trust::AtRest;
        }
        Ok(())
    }

    /// No new row is drawn. Scrolls further, or waits for more, or ends the page.
    async fn press_on(&mut self, step: &mut Step, has_room: bool) -> Result<ControlFlow<Option<Next>>> {
        let ListView { offset, height, total, .. } = self.view;
        // Room for rows is crossed in small steps, and only as far as rows would have been drawn.
        let goal = if has_room { (offset + height / 2.0).min(self.anchor() + 2.0 * height) } else { total };
        if goal.min(total - height) > offset + 2.0 {
            self.scroll(goal).await?;
            if self.view.offset > offset + 1.0 {
                return Ok(ControlFlow::Continue(()));
            }
        }
        // A control that leads on saves the wait. One that is missing or disabled may yet come.
        let has_sought = std::mem::replace(&mut step.has_sought_next, true);
        if has_sought && self.wait(step.stall).await? {
            return Ok(ControlFlow::Continue(()));
        }
        let End { has_grown, next, is_loading } = self.look_at_end().await?;
        if has_grown && !std::mem::replace(&mut step.has_seen_growth, true) {
            return Ok(ControlFlow::Continue(()));
        }
        let says_loading = is_loading || self.sequence.ends_loading;
        let leads_on = next.is_some() && !has_room && !says_loading && !self.is_loading(step.stall);
        let may_go_on = !has_sought || (says_loading && self.tab.now() < step.stall.since + timings::ROWS_BUSY);
        if may_go_on && !leads_on {
            return self.tab.next_change("more rows", timings::ROWS_POLL).await.map(ControlFlow::Continue);
        }
        let has_room = has_room && self.sequence.rows_to_come() != Some(0);
        let room = has_room.then(|| "the page has room for more rows, but does not draw them".into());
        let loading = says_loading.then(|| "the page still says that it is loading".into());
        let trouble = if next.is_some() { room } else { self.trouble(step.stall).or(room).or(loading) };
        trouble.into_iter().for_each(|trouble| self.note_gap(trouble));
        Ok(ControlFlow::Break(next))
    }
}
