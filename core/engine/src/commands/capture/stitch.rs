//! The geometry of a long screenshot: which pane to scroll, and how its tiles join.

use std::{collections::HashMap, ops::Range};

use bsk_api::Result;
use bsk_driver::probe::{Handle, Measure, Pane, Scrollers};

use super::image::{Image, PngWriter};

/// The pane that holds an app's content, unless it is the page itself that scrolls.
pub fn main_pane(Scrollers { viewport, page_range, panes }: Scrollers) -> Option<Handle> {
    let area = |pane: &Pane| pane.width * pane.height.min(viewport.height);
    let is_large = |pane: &&Pane| {
        pane.height <= viewport.height + 1.0 && pane.range > 4.0 && area(pane) > viewport.width * viewport.height / 5.0
    };
    let largest = panes.iter().filter(is_large).min_by(|one, other| area(other).total_cmp(&area(one)));
    // A pane that fills the window is the content even when a stray margin makes the page scroll a little.
    largest.filter(|_| page_range < 40.0).map(|pane| pane.handle)
}

pub fn pixels(measure: &Measure, length: f64) -> usize {
    (length * measure.viewport.ratio).round() as usize
}

/// The region's edges in the image: left, right, top, bottom. A pixel that is only partly in it is left out.
fn edges(measure: &Measure, tile: &Image) -> [usize; 4] {
    let [x, y, width, height] = measure.region.map(|length| length * measure.viewport.ratio);
    let start = |edge: f64, size: usize| ((edge - 0.01).ceil().max(0.0) as usize).min(size);
    let end = |edge: f64, size: usize| (((edge + 0.01).floor()).max(0.0) as usize).min(size);
    let (left, top) = (start(x, tile.width), start(y, tile.height));
    [left, end(x + width, tile.width).max(left), top, end(y + height, tile.height).max(top)]
}

/// A scroll offset a little above this row of the content that falls on a whole pixel, so that nothing is resampled.
pub fn offset_for(measure: &Measure, row: usize) -> f64 {
    let is_whole = |step: &f64| (step * measure.viewport.ratio - (step * measure.viewport.ratio).round()).abs() < 0.001;
    let step = (1..=40).map(f64::from).find(is_whole).unwrap_or(1.0);
    ((row as f64 / measure.viewport.ratio - 2.0).max(0.0) / step).floor() * step
}

/// A tile, and the rows of the content that it is to give.
pub struct Tile {
    pub png: Vec<u8>,
    pub measure: Measure,
    pub rows: Range<usize>,
    pub is_last: bool,
}

/// Joins tiles. What surrounds an inner scroller is drawn once, and its background is carried on below that.
#[derive(Default)]
pub struct Stitcher {
    pub writer: Option<PngWriter>,
    background: Vec<u8>,
    /// What lies beside the region in the first tile.
    frame: Option<Image>,
}

impl Stitcher {
    /// Gives the file's next bytes.
    pub fn add(&mut self, Tile { png, measure, rows, is_last }: Tile) -> Result<Vec<u8>> {
        let tile = Image::decode(&png)?;
        let [left, right, top, bottom] = edges(&measure, &tile);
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
            let y = (top + content).saturating_sub(pixels(&measure, measure.offset)).min(tile.height.saturating_sub(1));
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
fn commonest(image: &Image, rows: Range<usize>, columns: Range<usize>) -> Vec<u8> {
    let mut counts: HashMap<&[u8], (usize, usize)> = HashMap::new();
    for y in rows {
        let (count, last) = counts.entry(&image.row(y)[3 * columns.start..3 * columns.end]).or_default();
        (*count, *last) = (*count + 1, y);
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map_or(vec![255; 3 * columns.len()], |(row, _)| row.to_vec())
}

#[cfg(test)]
mod tests {
    use bsk_driver::probe::Viewport;

    use super::*;

    #[test]
    fn the_largest_pane_that_fits_the_window_is_captured_unless_the_page_scrolls() {
        let choose = |page_range, sizes: &[[f64; 2]]| {
            let pane = |(handle, &[width, height]): (Handle, &[f64; 2])| Pane { handle, width, height, range: 500.0 };
            let viewport = Viewport { width: 1000.0, height: 800.0, ratio: 1.0, x: 0.0, y: 0.0 };
            main_pane(Scrollers { viewport, page_range, panes: (0..).zip(sizes).map(pane).collect() })
        };
        let (sidebar, content, too_high) = ([250.0, 800.0], [750.0, 740.0], [1000.0, 900.0]);
        assert_eq!(choose(16.0, &[sidebar, too_high, content]), Some(2));
        assert_eq!((choose(900.0, &[content]), choose(0.0, &[[150.0, 800.0]])), (None, None));
    }
}
