//! The long screenshot: scroll, capture a tile, append its new rows, and pass the bytes on.

use std::collections::HashMap;

use bsk_api::{
    Code, Error, Reason, Result,
    capture::{Extent, Picture, Progress},
};
use serde::Deserialize;
use serde_json::json;

use super::image::{Image, PngWriter, size_of};
use crate::{
    engine::NEVER,
    page::{Page, frames::World},
    probe,
    tab::{Tab, page_changed},
};

/// In CSS pixels.
const MAX_HEIGHT: f64 = 250_000.0;
const REQUESTS_MS: u64 = 5000;
/// How long a page that is scrolled to its end may take to begin appending.
const GROWTH_MS: u64 = 400;

/// The page at one moment, in CSS pixels.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Measure {
    ratio: f64,
    /// The window's.
    height: f64,
    is_page: bool,
    /// Where in the window the scroller shows its content.
    region: [f64; 4],
    /// The room that fixed footers take.
    footer: f64,
    offset: f64,
    total: f64,
    #[serde(default)]
    reacted: bool,
}

impl Measure {
    fn pixels(&self, length: f64) -> usize {
        (length * self.ratio).round() as usize
    }

    /// The region's edges in the image: left, right, top, bottom. A pixel that is only partly in it is left out.
    fn edges(&self, tile: &Image) -> [usize; 4] {
        let [x, y, width, height] = self.region.map(|length| length * self.ratio);
        let start = |edge: f64, size: usize| ((edge - 0.01).ceil().max(0.0) as usize).min(size);
        let end = |edge: f64, size: usize| (((edge + 0.01).floor()).max(0.0) as usize).min(size);
        let (left, top) = (start(x, tile.width), start(y, tile.height));
        [left, end(x + width, tile.width).max(left), top, end(y + height, tile.height).max(top)]
    }

    /// A scroll offset a little above this row of the content that falls on a whole pixel, so that nothing is resampled.
    fn offset_for(&self, row: usize) -> f64 {
        let is_whole = |step: &f64| (step * self.ratio - (step * self.ratio).round()).abs() < 0.001;
        let step = (1..=40).map(f64::from).find(is_whole).unwrap_or(1.0);
        ((row as f64 / self.ratio - 2.0).max(0.0) / step).floor() * step
    }
}

/// A tile, and the rows of the content that it is to give.
struct Tile {
    png: Vec<u8>,
    measure: Measure,
    rows: std::ops::Range<usize>,
    is_last: bool,
}

/// Joins tiles. What surrounds an inner scroller is drawn once, and its background is carried on below that.
#[derive(Default)]
struct Stitcher {
    writer: Option<PngWriter>,
    background: Vec<u8>,
    /// What lies beside the region in the first tile.
    frame: Option<Image>,
}

impl Stitcher {
    fn add(&mut self, Tile { png, measure, rows, is_last }: Tile) -> Result<Vec<u8>> {
        let tile = Image::decode(&png)?;
        let [left, right, top, bottom] = measure.edges(&tile);
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(PngWriter::new(if measure.is_page { right } else { tile.width })?),
        };
        if rows.start == 0 && !measure.is_page {
            (0..top).try_for_each(|y| writer.add_row(tile.row(y)))?;
            self.background = [
                commonest(&tile, top..bottom, 0..right.min(left)),
                vec![0; 3 * (right - left)],
                commonest(&tile, top..bottom, right..tile.width),
            ]
            .concat();
            self.frame = Some(Image { pixels: tile.pixels.clone(), ..tile });
        }
        let mut row = Vec::new();
        for content in rows {
            let y = (top + content).saturating_sub(measure.pixels(measure.offset)).min(tile.height.saturating_sub(1));
            let Some(frame) = self.frame.as_ref().filter(|frame| frame.width == tile.width) else {
                writer.add_row(tile.row(y))?;
                continue;
            };
            row.clear();
            row.extend_from_slice(if top + content < bottom { frame.row(top + content) } else { &self.background });
            row[3 * left..3 * right].copy_from_slice(&tile.row(y)[3 * left..3 * right]);
            writer.add_row(&row)?;
        }
        if is_last && !measure.is_page {
            (bottom..tile.height).try_for_each(|y| writer.add_row(tile.row(y)))?;
        }
        Ok(writer.take())
    }
}

/// The row that a strip has most often: its background, borders included.
fn commonest(image: &Image, rows: std::ops::Range<usize>, columns: std::ops::Range<usize>) -> Vec<u8> {
    let mut counts: HashMap<&[u8], (usize, usize)> = HashMap::new();
    for y in rows {
        let (count, last) = counts.entry(&image.row(y)[3 * columns.start..3 * columns.end]).or_default();
        (*count, *last) = (*count + 1, y);
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map_or(vec![255; 3 * columns.len()], |(row, _)| row.to_vec())
}

fn endless(error: Error) -> Error {
    error.hint("if the page never ends, use --scope current; otherwise raise --timeout")
}

impl Tab<'_> {
    pub async fn capture_long(&self, extent: Extent) -> Result<Picture> {
        let world = self.steadily(async || self.top_world().await).await?;
        self.on_end(&world.channel, "Runtime.evaluate", probe::invocation(&world, "endCapture", &json!([])));
        // Chrome may never answer for a document that has gone.
        let is_gone = || {
            let has_gone = self.page.borrow_mut().frames.context_mut(&world).is_none();
            has_gone.then(|| self.check().and(Err(page_changed())))
        };
        let captured =
            self.engine.race(NEVER, self.scroll_through(&world, extent), is_gone).await.unwrap_or(Err(page_changed()));
        self.undo().await;
        captured.map_err(|error| match error.code() {
            Code::Timeout => endless(self.call.timed_out("the end of the page")),
            _ if error.reason() == Reason::PageChanged => Reason::NavigatedDuringCapture
                .error("the page navigated during the capture")
                .hint("capture it again when it is at rest"),
            _ => error,
        })
    }

    async fn scroll_through(&self, world: &World, extent: Extent) -> Result<Picture> {
        let mut start: Measure = self.probe(world, "beginCapture", json!([])).await?;
        let limit = if extent == Extent::Current { start.total } else { f64::INFINITY };
        let (mut stitcher, mut size, mut done, mut waiting) = (Stitcher::default(), 0, 0, None);
        loop {
            let wanted = start.offset_for(done).min((limit - start.region[3]).max(0.0));
            let seen = self.scroll_and_load(world, wanted, extent).await?;
            let total = seen.total.min(limit);
            if total > MAX_HEIGHT {
                let message = format!("the page is over the limit of {MAX_HEIGHT} px");
                return Err(Reason::PageTooLong.error(message).hint("if the page never ends, use --scope current"));
            }
            let is_last = seen.offset + seen.region[3] >= total - 1.0;
            let measure: Measure = self.probe(world, "dressTile", json!([done == 0, is_last])).await?;
            let is_resized = measure.region[2..] != start.region[2..];
            if is_resized && stitcher.writer.is_none() && self.now() < self.deadline {
                // Chrome's debugging bar may still be sliding in.
                (start, done, waiting) = (measure, 0, None);
                continue;
            }
            let shot = self.shoot(json!({}));
            // The browser takes this tile while the one before it is encoded.
            if let Some(tile) = waiting.take() {
                size += self.pass_on(&stitcher.add(tile)?).await?;
            }
            let png = shot.await?;
            if (size_of(&png)?.1 as usize).abs_diff(measure.pixels(measure.height)) > measure.pixels(2.0) {
                continue;
            }

            let (top, height) =
                (measure.pixels(measure.offset), (measure.region[3] * measure.ratio - 1.0).max(0.0) as usize);
            let end = if is_last {
                measure.pixels(total.min(measure.offset + measure.region[3]))
            } else {
                (top + height).min(measure.pixels(total - measure.footer))
            };
            if top > done
                || (end <= done && !is_last)
                || (is_resized && !(measure.is_page && measure.region[2] == start.region[2]))
            {
                let message = "the page moved or changed its size by itself, so the picture would have a gap";
                return Err(Reason::CaptureUnstable
                    .error(message)
                    .hint("capture it again, or take viewport screenshots"));
            }
            waiting = Some(Tile { png, measure, rows: done..end.max(done), is_last });
            done = end;
            self.call.progress(&Progress { done: done as u64, total: measure.pixels(total) as u64 });
            if is_last {
                break;
            }
        }
        // The last tile may be of another document.
        self.poke(world, "viewport", json!([])).await?;
        let last = waiting.map(|tile| stitcher.add(tile)).transpose()?.unwrap_or_default();
        let writer = stitcher.writer.ok_or_else(page_changed)?;
        let (width, height) = (writer.width as u32, writer.height as u32);
        let (tail, head) = writer.finish()?;
        size += self.pass_on(&[last, tail].concat()).await?;
        Ok(Picture { head, ..self.picture(width, height, size, start.ratio) })
    }

    async fn pass_on(&self, bytes: &[u8]) -> Result<u64> {
        self.call.send_bytes(bytes).await.map(|()| bytes.len() as u64)
    }

    /// Scrolls, and waits for whatever the page loads in answer.
    async fn scroll_and_load(&self, world: &World, offset: f64, extent: Extent) -> Result<Measure> {
        let scroll = || self.painted(self.probe::<Measure>(world, "scrollCapture", json!([offset])), || false);
        let requests = self.page.borrow().logs.started;
        let is_loading = |page: &Page| page.logs.awaited_since(requests) > 0;
        let (mut measure, end) = (scroll().await?, self.now() + REQUESTS_MS);
        let mut has_lingered = false;
        // A page that never rests is captured as it is after a few rounds.
        for _ in 0..4 {
            let is_at_end = measure.offset + measure.region[3] >= measure.total - 1.0;
            let was_loading = is_loading(&self.page.borrow());
            if was_loading {
                self.until(end, |page| (!is_loading(page)).then_some(())).await?;
            } else if is_at_end && extent == Extent::Follow && !std::mem::replace(&mut has_lingered, true) {
                self.poke(world, "grown", json!([GROWTH_MS])).await?;
            } else if !measure.reacted {
                break;
            }
            measure = scroll().await?;
        }
        Ok(measure)
    }
}
