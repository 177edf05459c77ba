//! The geometry of a long screenshot: how its tiles join.

use std::{collections::HashMap, ops::Range};

use bsk_api::Result;
use bsk_driver::probe::Measure;

use super::image::{Image, PngWriter};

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
    /// The pictures further to the right, each with how far it is scrolled.
    pub sideways: Vec<(Vec<u8>, f64)>,
    pub measure: Measure,
    pub rows: Range<usize>,
    pub is_last: bool,
}

/// The picture as it would be with a region that is wide enough for all, and the region's width then.
fn widened(first: Image, measure: &Measure, sideways: &[(Vec<u8>, f64)]) -> Result<(Image, f64)> {
    let Some((_, range)) = sideways.last() else { return Ok((first, measure.region[2])) };
    let ([left, right, top, bottom], more) = (edges(measure, &first), pixels(measure, *range));
    let width = first.width + more;
    let mut wide = Image { width, height: first.height, pixels: Vec::with_capacity(3 * width * first.height) };
    for y in 0..first.height {
        let (before, after) = first.row(y).split_at(3 * right);
        let filling = before.last_chunk::<3>().copied().unwrap_or_default();
        wide.pixels.extend(before.iter().chain(filling.iter().cycle().take(3 * more)).chain(after));
    }
    let mut done = right;
    for (png, offset) in sideways {
        let (shot, shift) = (Image::decode(png)?, pixels(measure, *offset).min(more));
        let new = done.saturating_sub(shift).max(left)..right.min(shot.width);
        for y in (top..bottom.min(shot.height)).filter(|_| !new.is_empty()) {
            wide.pixels[3 * (y * width + new.start + shift)..][..3 * new.len()]
                .copy_from_slice(&shot.row(y)[3 * new.start..3 * new.end]);
        }
        done = right + shift;
    }
    Ok((wide, measure.region[2] + range))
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
    pub fn add(&mut self, Tile { png, sideways, mut measure, rows, is_last }: Tile) -> Result<Vec<u8>> {
        let tile;
        (tile, measure.region[2]) = widened(Image::decode(&png)?, &measure, &sideways)?;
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
