//! Finding the point at which input reaches an element, through its frames.
//!
//! A frame that finds a point starts to watch for the input at once, which saves a message. So every attempt ends by
//! standing down the frames that got none.

use std::collections::HashMap;

use bsk_api::{Point, Reason, Result, Target, act::Position};
use bsk_driver::{
    DocumentId, FrameId,
    probe::{
        Ahead, Align, ArmAny, BoxThrough, Field, FocusAhead, Focused, Glimpse, Inspect, InspectFrame, Kind, Purpose,
        Reveal, Selection, Sighting, StandDown, Wish,
    },
};

use super::{
    Action,
    judge::{Judgement, judge},
    resolve::{self, Attempt, Halt, Matches, Obstacle},
};
use crate::{
    page::{Tab, survey::Element},
    runtime::timings,
};

/// A point in the top frame. The frames on the way are watching for the input.
pub struct Aimed {
    pub position: Position,
    pub(super) purpose: Purpose,
    /// The element's first.
    pub(super) documents: Vec<DocumentId>,
}

/// What an action remembers between its looks at the target.
#[derive(Default)]
pub struct Aims {
    pub(super) armed: Vec<DocumentId>,
    /// A sighting that came with the finding of its element, and when.
    ahead: Option<(Element, Sighting, u64)>,
    /// What the first attempt is to select, if it can focus the field as it finds it.
    selection: Option<Selection>,
    /// What came of that.
    pub(super) focused: Option<Focused>,
    glimpses: HashMap<FrameId, Option<Glimpse>>,
}

fn wish(purpose: Purpose, at: Option<Point>) -> Wish {
    Wish { purpose, at: at.map(|at| [at.x, at.y]), align: None, follow: false, scroll: false }
}

/// The documents around one, from the inside out, each with the id of the frame in it.
async fn outer_documents(tab: &Tab, inner: &DocumentId) -> Result<Vec<(DocumentId, FrameId)>> {
    let (lineage, mut documents) = (tab.page.frames.read().lineage(&inner.frame), Vec::new());
    for pair in lineage.windows(2) {
        let document = tab.document(&pair[1]).await?;
        tab.introduce_frames(&document).await;
        documents.push((document, pair[0].clone()));
    }
    Ok(documents)
}

/// Scrolls an element into view, and gives its box in the top frame's viewport.
pub async fn reveal(tab: &Tab, element: &Element, align: Option<Align>) -> Attempt<[f64; 4]> {
    let mut inner =
        tab.ask(&element.document, Reveal { handle: element.handle, align }).await?.ok_or(Obstacle::Hidden)?;
    for (document, frame) in outer_documents(tab, &element.document).await? {
        inner = tab.ask(&document, BoxThrough { frame, inner }).await?.ok_or(Obstacle::Hidden)?;
    }
    Ok(inner)
}

impl Action<'_> {
    /// Waits until the target is one element, and hands it to `then`, with its field of one of these kinds if that came
    /// with it. An obstacle from `then` starts over.
    pub async fn resolve<T>(
        &self,
        target: &Target,
        (purpose, at, kinds): (Purpose, Option<Point>, &[Kind]),
        mut then: impl AsyncFnMut(&Tab, Element, Option<Field>) -> Attempt<T>,
    ) -> Result<T> {
        let attempt = async |tab: &Tab| {
            let mut found = self.find(tab, target, kinds, wish(purpose, at)).await?;
            let field = found.field.take();
            if let Some((sighting, Element { document, handle })) = found.sighting.take().zip(found.elements.first()) {
                self.note_armed(document, &sighting);
                let element =
                    Element { document: document.clone(), handle: field.as_ref().map_or(*handle, |own| own.handle) };
                self.aims.borrow_mut().ahead = Some((element, sighting, tab.now()));
            }
            then(tab, found.only(tab, target).await?, field).await
        };
        self.retry(&self.tab, target, attempt).await
    }

    /// Lets the message that finds a plain field focus it too, which saves a round trip.
    pub fn focus_when_found(&self, selection: Selection) {
        self.aims.borrow_mut().selection = Some(selection);
    }

    async fn find(&self, tab: &Tab, target: &Target, kinds: &[Kind], wish: Wish) -> Result<Matches> {
        let selection = self.aims.borrow_mut().selection.take();
        let focus = selection.map(|selection| FocusAhead { selection, still_for: timings::RECENT_MOTION });
        if focus.is_some() {
            self.begin();
        }
        let mut found = resolve::find(tab, target, Some(Ahead { kinds: kinds.into(), wish, focus })).await;
        let focused = found.as_mut().ok().and_then(|found| found.focused.take());
        let has_dialog = found.as_ref().is_err_and(|error| error.reason() == Reason::DialogPending);
        if focus.is_some() && focused.is_none() && !has_dialog {
            self.withdraw();
        }
        self.aims.borrow_mut().focused = focused;
        found
    }

    /// `tab` is the action's own, or that with less time.
    pub async fn retry<T>(
        &self,
        tab: &Tab,
        target: &Target,
        mut attempt: impl AsyncFnMut(&Tab) -> Attempt<T>,
    ) -> Result<T> {
        let attempt = async |tab: &Tab| {
            let outcome = attempt(tab).await;
            self.stand_down();
            outcome
        };
        resolve::retry(tab, target, attempt).await
    }

    /// Waits until input can reach the target, and hands it to `then`.
    pub async fn on<T>(
        &self,
        target: &Target,
        purpose: Purpose,
        at: Option<Point>,
        mut then: impl AsyncFnMut(&Element, Aimed) -> Attempt<T>,
    ) -> Result<T> {
        let aim =
            async |tab: &Tab, element: Element, _| then(&element, self.aim(tab, &element, purpose, at).await?).await;
        self.resolve(target, (purpose, at, &[]), aim).await
    }

    pub async fn aim(&self, tab: &Tab, element: &Element, purpose: Purpose, at: Option<Point>) -> Attempt<Aimed> {
        let (Element { document, handle }, outer) = (element, outer_documents(tab, &element.document).await?);
        let ahead = self.aims.borrow_mut().ahead.take();
        let mut ahead = ahead.filter(|(own, _, at)| own == element && tab.now() < at + timings::FRESH_SIGHTING);
        let mut obstacle = Obstacle::OffScreen;
        // An element can be in its frame's view while the frame is not in the page's, or is under a sticky bar.
        'aligning: for align in [None, Some(Align::Center), Some(Align::End), Some(Align::Start)] {
            let inspect = async |wish| match ahead.take() {
                Some((_, sighting, _)) => Ok(sighting),
                None => tab.ask(document, Inspect { handle: *handle, wish }).await,
            };
            let mut point = self.find_point(tab, document, Wish { align, ..wish(purpose, at) }, inspect).await?;
            for (around, frame) in &outer {
                let inspect =
                    async move |wish| tab.ask(around, InspectFrame { frame: frame.clone(), point, wish }).await;
                match self.find_point(tab, around, wish(purpose, at), inspect).await {
                    Err(Halt::Blocked(new @ (Obstacle::OffScreen | Obstacle::Covered(_)))) => {
                        obstacle = if obstacle == Obstacle::OffScreen { new } else { obstacle };
                        continue 'aligning;
                    }
                    other => point = other?,
                }
            }
            let documents = [document].into_iter().chain(outer.iter().map(|(around, _)| around)).cloned().collect();
            return Ok(Aimed { position: Position { x: point[0], y: point[1] }, purpose, documents });
        }
        Err(obstacle.into())
    }

    /// Looks at an element in one document until it can be judged.
    async fn find_point(
        &self,
        tab: &Tab,
        document: &DocumentId,
        mut wish: Wish,
        mut inspect: impl AsyncFnMut(Wish) -> Result<Sighting>,
    ) -> Attempt<[f64; 2]> {
        let obstacle = loop {
            let sighting = inspect(wish).await?;
            self.note_armed(document, &sighting);
            let judgement =
                judge(&sighting, wish, self.aims.borrow_mut().glimpses.entry(document.frame.clone()).or_default());
            match judgement {
                Judgement::Ready(point) => return Ok(point),
                Judgement::Again { wish: next, after_ms } => {
                    if after_ms > 0 {
                        self.stand_down_in(|armed| armed == document);
                    }
                    tab.pause("the debugging bar to slide in", after_ms).await?;
                    wish = next;
                }
                Judgement::Hidden => break Obstacle::Hidden,
                Judgement::Disabled => break Obstacle::Disabled,
                Judgement::Moving => break Obstacle::Moving,
                Judgement::OffScreen => break Obstacle::OffScreen,
                Judgement::Covered(handle) => break Obstacle::Covered(Element { document: document.clone(), handle }),
            }
        };
        Err(obstacle.into())
    }

    /// For input that has no target.
    pub async fn aim_at_document(&self, tab: &Tab, document: DocumentId, position: Position) -> Result<Aimed> {
        self.aims.borrow_mut().armed.push(document.clone());
        tab.ask(&document, ArmAny {}).await?;
        Ok(Aimed { position, purpose: Purpose::Look, documents: vec![document] })
    }

    fn note_armed(&self, document: &DocumentId, sighting: &Sighting) {
        self.call.name_control(&sighting.caption);
        let armed = &mut self.aims.borrow_mut().armed;
        armed.extend((sighting.point.is_some() && !armed.contains(document)).then(|| document.clone()));
    }

    /// A frame that goes on watching would stop the person's own input.
    pub fn stand_down(&self) {
        self.stand_down_in(|_| true);
    }

    fn stand_down_in(&self, is_meant: impl Fn(&DocumentId) -> bool) {
        let aims = &mut *self.aims.borrow_mut();
        aims.ahead = None;
        for document in aims.armed.extract_if(.., |armed| is_meant(armed)) {
            drop(self.tab.cleaning().ask(&document, StandDown {}));
        }
    }
}
