//! What a long screenshot scrolls through: the page, a pane, or one of these in a frame.

use bsk_api::{Error, Result, Target};
use bsk_driver::{
    DocumentId,
    probe::{BeginCapture, EndCapture, Handle, ListScrollers, Measure, Pane, PrepareTile, Scrollers},
};

use crate::{
    action::resolve::{self, label, mention_one},
    page::{Tab, survey::Element},
    runtime::timings,
};

/// A page that scrolls by less does so by a stray margin.
const MIN_PAGE_RANGE: f64 = 40.0;
const MIN_PANE_RANGE: f64 = 4.0;
const MAX_FRAME_DEPTH: usize = 3;
const MAX_MENTIONED: usize = 3;

#[derive(Default)]
pub struct Stage {
    /// From the top document inwards, each with its pane. All but the last have the element of the next one's frame.
    layers: Vec<(DocumentId, Option<Handle>)>,
    /// Other large panes, of which the picture has only what is in view.
    others: Vec<Element>,
    /// How far the last layer scrolls.
    range: f64,
    /// The browser's viewer is out of reach.
    has_pdf: bool,
}

fn area(pane: &Pane, Scrollers { viewport, .. }: &Scrollers) -> f64 {
    pane.width * pane.height.min(viewport.height) / (viewport.width * viewport.height)
}

/// The pane that holds the content, unless it is the page itself that scrolls.
fn main_pane(all: &Scrollers) -> Option<&Pane> {
    let scrolling = || all.panes.iter().filter(|pane| pane.range > MIN_PANE_RANGE);
    let larger_first = |one: &&Pane, other: &&Pane| area(other, all).total_cmp(&area(one, all));
    // A header or a footer may make the page scroll a little around an app's pane.
    let is_main = |pane: &&Pane| {
        let is_page_still = all.page_range < MIN_PAGE_RANGE || all.is_page_locked && pane.range > all.page_range;
        let is_page_short = all.page_range < all.viewport.height / 2.0 && pane.range > 2.0 * all.page_range;
        (area(pane, all) > 0.2 && is_page_still) || (area(pane, all) > 0.5 && is_page_short)
    };
    let in_modal = scrolling().filter(|pane| pane.is_in_modal).min_by(larger_first);
    in_modal.or_else(|| scrolling().filter(is_main).min_by(larger_first))
}

impl Stage {
    pub async fn choose(tab: &Tab, target: Option<&Target>) -> Result<Stage> {
        let Some(target) = target else { return Stage::in_document(tab, tab.top_document().await?, None, 0).await };
        let Element { document, handle } = resolve::element(tab, target).await?;
        let stage = Stage::in_document(tab, document.clone(), Some(handle), 0).await?;
        if document != tab.top_document().await? {
            return Err(Error::invalid(
                format!("{} is in a frame", label(target)),
                "name the frame, or leave out the target",
            ));
        } else if stage.layers[0].1.is_none() {
            return Err(Error::invalid(
                format!("{} does not scroll", label(target)),
                "leave out --full-page, or the target",
            ));
        }
        Ok(stage)
    }

    async fn in_document(tab: &Tab, document: DocumentId, within: Option<Handle>, depth: usize) -> Result<Stage> {
        tab.introduce_frames(&document).await;
        let mut all = tab.ask(&document, ListScrollers { within }).await?;
        let mut framed = Vec::new();
        for pane in all.panes.iter_mut().filter(|pane| depth < MAX_FRAME_DEPTH && pane.width.min(pane.height) > 100.0) {
            let (Some(frame), brief) = (&pane.frame, tab.at_most(timings::FRAME_ANSWER)) else { continue };
            let inner =
                async { Box::pin(Stage::in_document(&brief, brief.document(frame).await?, None, depth + 1)).await };
            if let Ok(inner) = inner.await {
                pane.range = inner.range;
                framed.push((pane.handle, inner));
            }
        }
        let scrolling = || all.panes.iter().filter(|pane| pane.range > MIN_PANE_RANGE);
        let main = if within.is_some() { scrolling().next() } else { main_pane(&all) };
        let is_other = |pane: &&Pane| {
            main.is_none_or(|main| main.handle != pane.handle && !main.is_in_modal)
                && area(pane, &all) > 0.1
                && pane.range > MIN_PAGE_RANGE
        };
        let others =
            scrolling().filter(is_other).map(|pane| Element { document: document.clone(), handle: pane.handle });
        let has_pdf = all.is_pdf || framed.iter().any(|(_, inner)| inner.has_pdf);
        let inner = framed.into_iter().find(|(handle, _)| main.is_some_and(|main| main.handle == *handle));
        let inner = inner.map(|(_, inner)| inner).unwrap_or_default();
        Ok(Stage {
            others: others.chain(inner.others).collect(),
            layers: [(document, main.map(|main| main.handle))].into_iter().chain(inner.layers).collect(),
            range: main.map_or(all.page_range, |main| main.range),
            has_pdf,
        })
    }

    /// The document in which the scrolling is done.
    pub fn document(&self) -> &DocumentId {
        &self.layers[self.layers.len() - 1].0
    }

    pub async fn begin(&self, tab: &Tab) -> Result<Measure> {
        for (document, pane) in &self.layers {
            tab.ask_on_end(document, EndCapture {});
            tab.ask(document, BeginCapture { pane: *pane }).await?;
        }
        self.prepare_tile(tab, true, true).await
    }

    /// Gives the scroller's measure, with its place in the top document's window.
    pub async fn prepare_tile(&self, tab: &Tab, is_first: bool, is_last: bool) -> Result<Measure> {
        let prepare = |(document, _): &(DocumentId, _)| tab.ask(document, PrepareTile { is_first, is_last });
        let mut outer = prepare(&self.layers[0]).await?;
        for layer in &self.layers[1..] {
            let inner @ Measure { region: [x, y, width, height], .. } = prepare(layer).await?;
            let region = [outer.region[0] + x, outer.region[1] + y, width, height];
            outer = Measure {
                viewport: outer.viewport,
                is_page: false,
                region,
                footer: inner.footer.max(outer.footer),
                ..inner
            };
        }
        Ok(outer)
    }

    /// Names the panes that were not scrolled through.
    pub async fn left_out(&self, tab: &Tab) -> Option<String> {
        if self.has_pdf {
            return Some("the picture has only what is in view of the PDF; `bsk read` gives its text".into());
        }
        let mut names = Vec::new();
        for element in self.others.iter().take(MAX_MENTIONED).filter(|_| tab.progress.session().is_ok()) {
            names.extend(mention_one(tab, element.clone()).await);
        }
        let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
        Some(format!("the picture has only what is in view of {names}; --full-page takes such a pane as its target"))
    }
}

#[cfg(test)]
mod tests {
    use bsk_driver::probe::Viewport;

    use super::*;

    #[test]
    fn the_largest_pane_is_captured_unless_the_page_has_more_to_scroll() {
        let choose = |page_range, sizes: &[([f64; 2], bool)]| {
            let pane = |(handle, &([width, height], is_in_modal)): (Handle, &([f64; 2], bool))| Pane {
                handle,
                width,
                height,
                range: 500.0,
                is_in_modal,
                frame: None,
            };
            let viewport = Viewport { width: 1000.0, height: 800.0, ratio: 1.0, x: 0.0, y: 0.0 };
            let panes = (0..).zip(sizes).map(pane).collect();
            main_pane(&Scrollers { viewport, page_range, is_page_locked: false, is_pdf: false, panes })
                .map(|pane| pane.handle)
        };
        let (sidebar, content, dialog) = (([150.0, 800.0], false), ([750.0, 740.0], false), ([300.0, 300.0], true));
        assert_eq!([choose(16.0, &[sidebar, content]), choose(120.0, &[sidebar, content])], [Some(1); 2]);
        assert_eq!([choose(900.0, &[content]), choose(0.0, &[sidebar])], [None; 2]);
        assert_eq!(choose(900.0, &[content, dialog]), Some(1));
    }
}
