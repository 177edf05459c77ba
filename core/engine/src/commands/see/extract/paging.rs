//! From one page of a list to the next, by "Next", "Load more" or a page's number.

use bsk_api::{Result, Target, navigate::WaitUntil, report::ActionFlags, text};
use bsk_dom::{
    Node,
    rows::pager::{is_enabled, pager},
};
use bsk_driver::probe::{HoldWalked, Purpose};

use super::{Collector, Sighted, reading};
use crate::{
    action::{act, resolve},
    commands::navigate::visit,
    page::{
        Tab,
        survey::{Element, Survey},
    },
    runtime::timings,
};

/// The control that brings more rows.
pub struct Next {
    element: Element,
    name: String,
    /// Where it leads, if it is a link.
    url: Option<String>,
    /// It sends a form by POST, and the caller has not named it.
    is_risky: bool,
}

/// What stands at the end of a list.
pub struct End {
    /// Rows have come since the latest look, so this is not the end.
    pub has_grown: bool,
    /// If it can be used.
    pub next: Option<Next>,
    pub is_loading: bool,
}

pub enum Turned {
    /// The rows that were there have stayed, and more have come.
    Longer,
    NewPage,
    Stuck(String),
}

impl Collector<'_> {
    pub(super) async fn look_at_end(&mut self) -> Result<End> {
        let named = match &self.next {
            Some(target) => resolve::find(&self.tab, target, None).await?.last_visible(),
            None => None,
        };
        let survey = Survey { picked: named.as_slice(), listeners: true, ..self.survey(None, !self.is_virtual) };
        let doc = survey.take(&self.tab).await?;
        let root = self.list.find(&doc);
        let window = root.map(|root| self.list.window(root, true));
        let following = window.and_then(|window| self.sequence.follows_on(&window, doc.facts.scroll[0] as f64));
        let found = root.map(|root| pager(root, self.list.sample(root))).unwrap_or_default();
        if self.turns == 0 && found.is_past_start {
            self.note_gap("the list has pages before the one that was open; start on its first");
        }
        if let Some(target) = self.next.as_ref().filter(|_| self.turns == 0 && named.is_none()) {
            self.note_gap(format!("nothing visible matches --next {}", resolve::label(target)));
        }
        let control =
            if self.next.is_some() { named.and_then(|element| doc.picked(&element.document, 0)) } else { found.next };
        let next = match control.filter(|control| is_enabled(*control)) {
            Some(control) => Some(self.hold_next(control).await?),
            None => None,
        };
        Ok(End { has_grown: following > Some(0), next, is_loading: found.is_loading })
    }

    async fn hold_next(&mut self, control: Node<'_>) -> Result<Next> {
        let (doc, name) = (control.doc, control.name());
        // A ref ends with its page.
        if matches!(self.next, Some(Target::Ref(_))) && !name.is_empty() {
            let by_role = |role: &str| Target::Role { role: role.into(), name: Some(name.clone()) };
            self.next = Some(control.control_role().map_or(Target::Text(name.clone()), by_role));
        }
        let link = control.lineage().find(|outer| outer.tag() == "a").and_then(|link| link.attribute("url"));
        let url = link.filter(|url| url.starts_with("http") && !url.ends_with('#') && *url != doc.url).map(Into::into);
        let handle = self.tab.ask(&doc.id, HoldWalked { index: control.index }).await?;
        let is_risky = self.next.is_none() && control.is_true("posts");
        Ok(Next { element: Element { document: doc.id.clone(), handle }, name, url, is_risky })
    }

    async fn press(&self, Next { element, name, .. }: &Next) -> Result<()> {
        let (flags, target) = (ActionFlags { no_changes: true, ..Default::default() }, Target::Text(name.clone()));
        let pressing = act(self.call, &flags, None, async |action| {
            let attempt =
                async |tab: &Tab| action.plain_click(&action.aim(tab, element, Purpose::Pointer, None).await?).await;
            action.retry(&action.tab.at_most(timings::ROWS_BUSY), &target, attempt).await
        });
        self.call.as_input(pressing).await.map(drop)
    }

    pub(super) async fn follow(&mut self, next: Next) -> Result<Turned> {
        let (name, stall) = (text::quote(&text::clip(&next.name, 60)), self.stall());
        let is_read_only = self.call.runtime.policy().session(self.call.session()?)?.options.read_only;
        let is_on_top = next.element.document.frame == self.tab.page.frames.read().top_id;
        match next.url.as_ref().filter(|_| is_on_top) {
            _ if self.output.refuses_more() => return Ok(Turned::Stuck(format!("{name} leads on"))),
            Some(url) if is_read_only => drop(visit(self.call, &self.tab, url, WaitUntil::Load).await?),
            _ if is_read_only => {
                return Ok(Turned::Stuck(format!("{name} leads on, but a read-only session presses no button")));
            }
            _ if next.is_risky => {
                return Ok(Turned::Stuck(format!(
                    "{name} may lead on, but sends a form; name it with --next if that is meant"
                )));
            }
            _ => self.press(&next).await?,
        }
        self.turns += 1;
        loop {
            if !self.is_loading(stall)
                && let Some(turned) = self.look_after_turn(&name).await?
            {
                return Ok(turned);
            }
            if !self.wait(stall).await? {
                let problem = self.tab.page.requests.read().document.problem();
                let problem = problem.map(|why| format!("the next page failed to load: {why}"));
                return Ok(Turned::Stuck(
                    problem.or(self.trouble(stall)).unwrap_or(format!("{name} brought no further rows")),
                ));
            }
        }
    }

    /// Gives none while the list is as it was, or has no rows.
    async fn look_after_turn(&mut self, name: &str) -> Result<Option<Turned>> {
        let is_same_document = self.tab.knows(|page| page.documents()).contains(&self.root.document);
        // What a list has had for long is passed over, unless its latest rows are no longer there.
        for is_whole in [false, true].into_iter().filter(|&is_whole| is_whole || is_same_document) {
            let survey = if is_whole { reading() } else { self.survey(None, !self.is_virtual) };
            let doc = survey.take_whole(&self.tab).await?;
            let Some(root) = self.list.find(&doc) else { continue };
            let window = self.list.window(root, true);
            let turned = match self.sequence.follows_on(&window, root.doc.facts.scroll[0] as f64) {
                Some(1..) => Turned::Longer,
                Some(0) => return Ok(None),
                None if !is_whole => continue,
                None if !window.has_records() || is_busy(root) => return Ok(None),
                None if self.pages.contains(&window.digest()) => {
                    Turned::Stuck(format!("{name} led back to rows that were read"))
                }
                None if !self.sequence.layout.has_header_of(&window) => {
                    Turned::Stuck(format!("{name} led to a table with other columns"))
                }
                None => Turned::NewPage,
            };
            (self.root, self.view) = Sighted::of(&self.list, root).hold(&self.tab).await?;
            return Ok(Some(turned));
        }
        Ok(None)
    }
}

/// The document is still coming, so the list may be only its start.
fn is_busy(root: Node) -> bool {
    root.doc.facts.gaps.iter().any(|gap| matches!(gap, bsk_dom::facts::Gap::Loading))
}
