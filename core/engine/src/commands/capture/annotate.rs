//! Ref labels, drawn on the picture so that the page is not touched.

use bsk_api::Ref;
use bsk_dom::Doc;

use super::image::Image;

const INK: [u8; 3] = [255, 255, 255];
const PAINT: [u8; 3] = [200, 20, 90];
pub const MAX_LABELS: usize = 300;

/// The digits and `e`, five columns by seven rows, a row in each byte.
const GLYPHS: [[u8; 7]; 11] = [
    [14, 17, 17, 17, 17, 17, 14],
    [4, 12, 4, 4, 4, 4, 14],
    [14, 17, 1, 2, 4, 8, 31],
    [30, 1, 1, 14, 1, 1, 30],
    [2, 6, 10, 18, 31, 2, 2],
    [31, 16, 30, 1, 1, 17, 14],
    [6, 8, 16, 30, 17, 17, 14],
    [31, 1, 2, 4, 8, 8, 8],
    [14, 17, 17, 14, 17, 17, 14],
    [14, 17, 17, 15, 1, 2, 12],
    [0, 0, 14, 17, 31, 16, 14],
];

pub struct Label {
    reference: Ref,
    /// In CSS pixels of the top frame's viewport.
    bounds: [f64; 4],
    pub legend: String,
}

/// The controls that show inside `view`, a box in the top frame whose corner is this document's origin.
pub fn labels(doc: &Doc, view: [f64; 4]) -> Vec<Label> {
    let mut found = Vec::new();
    for node in doc.modal().or(doc.root()).into_iter().flat_map(|root| root.subtree()).filter(|node| node.is_shown()) {
        let shown = if node.is_seen() { Some(node) } else { node.nodes(&node.extra().labels).next() };
        let Some([x, y, width, height]) = shown.and_then(|shown| shown.extra().bounds) else { continue };
        let bounds = [view[0] + x, view[1] + y, width, height];
        if x + width <= 0.0 || y + height <= 0.0 || x >= view[2] || y >= view[3] {
            continue;
        }
        if let Some(Ok(inner)) = node.frame() {
            found.extend(labels(inner, bounds));
        } else if node.control_role().is_some()
            || (node.behaviour(false).is_some() && node.lineage().all(|outer| outer.control_role().is_none()))
        {
            found.push(Label { reference: node.reference(), bounds, legend: node.mention() });
        }
    }

    found
}

impl Label {
    pub fn touches(&self, [x, y, width, height]: [f64; 4]) -> bool {
        let [left, top, across, down] = self.bounds;
        left < x + width && left + across > x && top < y + height && top + down > y
    }

    /// `ratio` is the image pixels in a CSS pixel.
    pub fn draw(&self, image: &mut Image, ratio: f64) {
        let [left, top, width, height] = self.bounds.map(|length| (length * ratio).round().clamp(-1e6, 1e6) as i64);
        let (line, dot) = (ratio.round().max(1.0) as i64, (1.5 * ratio).round().max(1.0) as i64);
        for (x, y, across, down) in [
            (left, top, width, line),
            (left, top + height - line, width, line),
            (left, top, line, height),
            (left + width - line, top, line, height),
        ] {
            image.fill(x, y, across, down, PAINT);
        }
        let glyphs: Vec<_> =
            self.reference.to_string().chars().skip(1).map(|c| GLYPHS[c.to_digit(10).unwrap_or(10) as usize]).collect();
        let (x, y) = (left.max(0), (top - 9 * dot).max(0));
        image.fill(x, y, (6 * glyphs.len() as i64 + 1) * dot, 9 * dot, PAINT);
        for (place, glyph) in (0..).zip(glyphs) {
            for (row, bits) in (0..).zip(glyph) {
                for column in (0..5).filter(|column| bits & (16 >> column) != 0) {
                    image.fill(x + (6 * place + column + 1) * dot, y + (row + 1) * dot, dot, dot, INK);
                }
            }
        }
    }
}
