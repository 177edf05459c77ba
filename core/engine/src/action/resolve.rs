//! From a target to one element, trying again for as long as there is hope.

use bsk_api::{EffectState, Error, Reason, Result, Target, text};
use bsk_dom::{Doc, search, targets};
use bsk_driver::{
    page_changed,
    probe::{Ahead, Field, Find, Focused, HoldWalked, Query, Sighting},
};
use futures_util::future::join_all;

use crate::{
    page::vault::secret_in_page,
    page::{
        Tab,
        survey::{Element, Survey, bind},
    },
    runtime::timings,
};

const MAX_LISTED: usize = 10;

/// Why an attempt came to nothing. Each may pass with time.
#[derive(Debug, Clone, PartialEq)]
pub enum Obstacle {
    Missing,
    Hidden,
    Disabled,
    Moving,
    OffScreen,
    Covered(Element),
    /// The input was about to land on something else, and was stopped.
    Deflected,
}

#[derive(Debug)]
pub enum Halt {
    Blocked(Obstacle),
    Failed(Error),
}

pub type Attempt<T> = Result<T, Halt>;

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Halt {
        Halt::Blocked(obstacle)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Failed(error)
    }
}

impl Halt {
    /// For input without a target, which only a change of the page can block.
    pub fn into_error(self) -> Error {
        if let Halt::Failed(error) = self { error } else { page_changed() }
    }
}

#[derive(Default)]
pub struct Matches {
    pub total: usize,
    pub visible: usize,
    /// The first few visible ones, or else the first few hidden ones.
    pub(super) elements: Vec<Element>,
    /// The answers to what was asked ahead, about the top frame's only visible match.
    pub(super) field: Option<Field>,
    pub(super) sighting: Option<Sighting>,
    pub(super) focused: Option<Focused>,
}

pub fn label(target: &Target) -> String {
    text::word(&text::clip(&target.to_string(), 200)).into()
}

fn stale(target: &Target) -> Error {
    let message = format!("{target} is stale: its element is gone, shows another record now, or is in another tab");
    Reason::RefNotFound.error(message).hint("run `bsk observe` for fresh refs")
}

pub async fn find(tab: &Tab, target: &Target, ahead: Option<Ahead>) -> Result<Matches> {
    let found = find_in_page(tab, target, ahead.clone()).await?;
    if found.total > 0 || !matches!(target, Target::Ref(_)) {
        return Ok(found);
    }
    // The page may have drawn the same thing anew.
    let doc = Survey { listeners: true, ..Survey::default() }.take(tab).await?;
    doc.docs().into_iter().for_each(Doc::recognise);
    bind(tab, &doc).await?;
    find_in_page(tab, target, ahead).await
}

/// A page may repeat a field's value in an attribute, where a selector could spell it out letter by letter.
fn check_sealed(tab: &Tab, target: &Target) -> Result<()> {
    match target.unnarrowed() {
        Target::Css(css)
            if tab.page.notes.read().sealed && ["^=", "*=", "$=", "~=", "|="].iter().any(|sign| css.contains(sign)) =>
        {
            Err(secret_in_page(
                "no selector may match a part of an attribute",
                "name the target by its ref or its text",
            ))
        }
        _ => Ok(()),
    }
}

async fn find_in_page(tab: &Tab, target: &Target, ahead: Option<Ahead>) -> Result<Matches> {
    check_sealed(tab, target)?;
    let query = match target {
        Target::Ref(reference) => Query::Ref(reference.0),
        Target::Css(selector) => Query::Css(selector.clone()),
        _ => return find_by_model(tab, target, ahead.is_some_and(|ahead| !ahead.kinds.is_empty())).await,
    };
    let find_in = async |tab: &Tab, frame: &str, ahead| {
        let document = tab.document(frame).await?;
        let Some(found) = tab.ask(&document, Find { query: query.clone(), ahead }).await? else {
            let message = format!("{} is not a CSS selector", text::quote(&text::clip(&target.to_string(), 200)));
            return Err(Error::invalid(message, "give a ref from `bsk observe`, a CSS selector, text=… or role=…"));
        };
        let elements = found.handles.into_iter().map(|handle| Element { document: document.clone(), handle }).collect();
        Ok(Matches {
            total: found.total,
            visible: found.visible,
            elements,
            field: found.field,
            sighting: found.sighting,
            focused: found.focused,
        })
    };
    let top = tab.top_frame().await?;
    // A sighting would grow old, and its guard would stop the person's input, while other frames are searched.
    let is_ref = matches!(target, Target::Ref(_));
    let ahead = ahead.filter(|_| is_ref || tab.page.frames.read().loaded().len() < 2);
    let mut all = find_in(tab, &top, ahead).await?;
    if all.total == 0 || !(is_ref || all.sighting.is_some()) {
        let (inner, frames) = (tab.at_most(timings::FRAME_ANSWER), tab.page.frames.read().loaded());
        let asked = frames.iter().filter(|frame| **frame != top).map(|frame| find_in(&inner, frame, None));
        for mut more in join_all(asked).await.into_iter().flatten() {
            match (all.visible, more.visible) {
                (0, 1..) => all.elements = more.elements,
                (1.., 0) => {}
                _ => all.elements.append(&mut more.elements),
            }
            (all.total, all.visible) = (all.total + more.total, all.visible + more.visible);
        }
    }
    if all.sighting.is_none() {
        tab.check()?;
    }
    Ok(all)
}

async fn survey_for(tab: &Tab, target: &Target) -> Result<Doc> {
    check_sealed(tab, target)?;
    let all = target.unnarrowed();
    let matching = if let Target::Css(selector) = all { Some(selector.as_str()) } else { None };
    let doc = Survey { matching, ..Survey::default() }.take(tab).await?;
    if matching.is_some() && doc.matching().is_empty() {
        // That says whether it is a selector at all.
        Box::pin(find_in_page(tab, all, None)).await?;
    }
    Ok(doc)
}

/// What the agent may have meant by a target that matches nothing.
async fn near_misses(tab: &Tab, target: &Target) -> Result<Vec<String>> {
    let doc = survey_for(tab, target).await?;
    let listed = targets::near_misses(&doc, target).into_iter().map(search::mention_in_context).collect();
    bind(tab, &doc).await.map(|()| listed)
}

async fn find_by_model(tab: &Tab, target: &Target, wants_field: bool) -> Result<Matches> {
    let doc = survey_for(tab, target).await?;
    let (nodes, mut elements) = (targets::matches(&doc, target, wants_field), Vec::new());
    for node in nodes.iter().take(MAX_LISTED) {
        let handle = tab.ask(&node.doc.id, HoldWalked { index: node.index }).await?;
        elements.push(Element { document: node.doc.id.clone(), handle });
    }
    Ok(Matches { total: nodes.len(), visible: nodes.len(), elements, field: None, sighting: None, focused: None })
}

impl Matches {
    /// For a control that a page may have above a list and below it.
    pub fn last_visible(mut self) -> Option<Element> {
        self.elements.pop().filter(|_| self.visible > 0)
    }
    /// The one visible match, or the one hidden match if none is visible.
    pub(super) async fn only(mut self, tab: &Tab, target: &Target) -> Attempt<Element> {
        match (self.total, self.visible) {
            (0, _) if matches!(target, Target::Ref(_)) => Err(stale(target).into()),
            (0, _) => Err(Obstacle::Missing.into()),
            (_, 1) | (1, 0) => Ok(self.elements.pop().ok_or_else(page_changed)?),
            (_, 0) => Err(Obstacle::Hidden.into()),
            (_, visible) => {
                let listed = mention(tab, &self.elements[..self.elements.len().min(MAX_LISTED)]).await?;
                let mut message =
                    format!("{} matches {visible} visible elements:\n  {}", label(target), listed.join("\n  "));
                message.extend((visible > listed.len()).then(|| format!("\n  ({} more)", visible - listed.len())));
                Err(Reason::AmbiguousTarget
                    .error(message)
                    .with("matches", listed)
                    .hint("use one of these refs, or add --near TEXT or --nth N")
                    .into())
            }
        }
    }
}

pub async fn locate(tab: &Tab, target: &Target) -> Attempt<Element> {
    find(tab, target, None).await?.only(tab, target).await
}

/// Waits for a target to be there, seen or not.
pub async fn element(tab: &Tab, target: &Target) -> Result<Element> {
    retry(tab, target, async |tab| locate(tab, target).await).await
}

/// Each element with a ref, and with the row or the dialog that it is in.
async fn mention(tab: &Tab, elements: &[Element]) -> Result<Vec<String>> {
    let doc = Survey { picked: elements, ..Survey::default() }.take(tab).await?;
    let describe = |(index, element): (usize, &Element)| {
        let nth = elements[..index].iter().filter(|earlier| earlier.document == element.document).count();
        doc.picked(&element.document, nth).map_or("an element without content".into(), search::mention_in_context)
    };
    let described = elements.iter().enumerate().map(describe).collect();
    bind(tab, &doc).await.map(|()| described)
}

pub async fn mention_one(tab: &Tab, element: Element) -> Option<String> {
    mention(tab, &[element]).await.ok()?.pop()
}

/// Tries until an attempt succeeds or the time is up. The error then names the last obstacle.
pub async fn retry<T>(tab: &Tab, target: &Target, mut attempt: impl AsyncFnMut(&Tab) -> Attempt<T>) -> Result<T> {
    let mut tries = Tries { since: tab.now(), pause: 0, was_deflected: false };
    loop {
        match attempt(&tab.at_least(timings::ATTEMPT)).await {
            Ok(done) => return Ok(done),
            Err(halt) => tries.await_next(tab, target, halt).await?,
        }
    }
}

struct Tries {
    since: u64,
    pause: u64,
    was_deflected: bool,
}

impl Tries {
    /// Fails if there is to be no other.
    async fn await_next(&mut self, tab: &Tab, target: &Target, halt: Halt) -> Result<()> {
        let obstacle = match halt {
            Halt::Blocked(obstacle) => obstacle,
            Halt::Failed(error)
                if error.reason() == Reason::PageChanged && tab.progress.effect() == EffectState::None =>
            {
                tab.attach().await?;
                Obstacle::Missing
            }
            Halt::Failed(error) => return Err(error),
        };
        // What has just come in the way is worth one more look, to name it.
        if obstacle == Obstacle::Deflected && !std::mem::replace(&mut self.was_deflected, true) {
            return Ok(());
        }
        let may_pass = matches!(obstacle, Obstacle::Moving | Obstacle::Deflected);
        if tab.progress.left() == 0 || (!may_pass && tab.is_hopeless(self.since).await) {
            return Err(obstacle.explain(tab, target).await);
        }
        tab.next_change(&format!("{} {}", label(target), obstacle.awaited()), self.pause).await?;
        self.pause = (self.pause * 2 + timings::POLL).min(timings::SLOW_POLL);
        Ok(())
    }
}

impl Obstacle {
    fn awaited(&self) -> &'static str {
        match self {
            Obstacle::Missing => "to appear",
            Obstacle::Hidden => "to be visible",
            Obstacle::Disabled => "to be enabled",
            Obstacle::Moving | Obstacle::Deflected => "to stand still",
            Obstacle::OffScreen => "to come into view",
            Obstacle::Covered(_) => "to be uncovered",
        }
    }

    async fn explain(self, tab: &Tab, target: &Target) -> Error {
        let name = label(target);
        let refuse = |reason: Reason, what: &str, hint: &str| reason.error(format!("{name} {what}")).hint(hint);
        match self {
            Obstacle::Missing if matches!(target, Target::Ref(_)) => stale(target),
            Obstacle::Missing => match near_misses(&tab.at_least(timings::ATTEMPT), target).await.unwrap_or_default() {
                none if none.is_empty() => Reason::SelectorNotFound
                    .error(format!("nothing matches {name}"))
                    .hint("run `bsk observe`, and use a ref"),
                listed => Reason::SelectorNotFound
                    .error(format!("nothing matches {name}\nthe nearest are:\n  {}", listed.join("\n  ")))
                    .with("nearest", listed)
                    .hint("use one of these refs, or run `bsk observe`"),
            },
            Obstacle::Hidden => {
                refuse(Reason::ElementNotVisible, "is not visible", "open the menu or section that it is in")
            }
            Obstacle::OffScreen => refuse(
                Reason::ElementNotVisible,
                "cannot be scrolled into view",
                "open the drawer or slide that it is in",
            ),
            Obstacle::Disabled => {
                refuse(Reason::ElementDisabled, "is disabled", "observe the page for what it needs first")
            }
            Obstacle::Moving | Obstacle::Deflected => {
                refuse(Reason::ElementNotStable, "keeps moving or being replaced", "try again when the page is at rest")
            }
            Obstacle::Covered(cover) => {
                let cover =
                    mention_one(&tab.at_least(timings::ATTEMPT), cover).await.unwrap_or("another element".into());
                refuse(Reason::ElementCovered, &format!("is covered by {cover}"), "deal with that first")
                    .with("obstacle", cover)
            }
        }
    }
}
