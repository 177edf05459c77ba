//! What a page draws: each glyph with its text and its place.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, InterpreterWarning, SoftMask, TransformExt,
    font::{self, GlyphRun},
    hayro_cmap::{BfString, WritingMode},
    hayro_syntax::{
        object::{self, Dict},
        page::Page,
    },
    interpret_page,
    kurbo::{BezPath, Rect, Vec2},
};
use unicode_normalization::UnicodeNormalization;

use crate::layout::Glyph;

const UNITS_PER_EM: f64 = 1000.0;

#[derive(Default)]
pub struct Drawn {
    pub glyphs: Vec<Glyph>,
    pub has_pictures: bool,
    /// Its content or one of its fonts could not be read.
    pub is_damaged: bool,
    /// For each open stretch of marked content, the text that stands for its glyphs and has not been used yet.
    replacements: Vec<Option<String>>,
}

pub fn of<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Drawn {
    let lacks_font = Arc::new(AtomicBool::new(false));
    let flag = lacks_font.clone();
    let warning_sink = Arc::new(move |warning| {
        _ = flag.fetch_or(matches!(warning, InterpreterWarning::UnsupportedFont), Ordering::Relaxed)
    });
    let (width, height) = page.render_dimensions();
    let (transform, bounds) =
        (page.initial_transform(true).to_kurbo(), Rect::new(0.0, 0.0, width.into(), height.into()));
    let settings = InterpreterSettings { warning_sink, ..InterpreterSettings::default() };
    let mut drawn = Drawn::default();
    interpret_page(page, &mut Context::new(transform, bounds, cache, page.xref(), settings), &mut drawn);
    let has_lost_content = page.raw().contains_key(b"Contents".as_slice()) && page.page_stream().is_none();
    Drawn { is_damaged: has_lost_content || lacks_font.load(Ordering::Relaxed), ..drawn }
}

/// Fonts share one glyph between a Han character and its radical, and draw some letters as one.
fn plain(text: &str) -> String {
    let is_variant = |c: char| matches!(c, '\u{2e80}'..='\u{2fdf}' | '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}');
    text.chars().flat_map(|c| if is_variant(c) { Vec::from_iter(c.nfkc()) } else { vec![c] }).collect()
}

/// None for a string in PDF's own 8-bit encoding that is not ASCII. The glyphs then speak for themselves.
fn text_string(bytes: &[u8]) -> Option<String> {
    match bytes.strip_prefix(b"\xfe\xff") {
        Some(wide) => {
            char::decode_utf16(wide.as_chunks().0.iter().copied().map(u16::from_be_bytes)).map(Result::ok).collect()
        }
        None => str::from_utf8(bytes).ok().map(|text| text.trim_start_matches('\u{feff}').into()),
    }
}

impl<'a> Device<'a> for Drawn {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        for glyph in run.glyphs() {
            let replacement = self.replacements.iter_mut().flatten().next().map(std::mem::take);
            let text = replacement.unwrap_or_else(|| match glyph.as_unicode() {
                Some(BfString::Char(c)) => c.into(),
                Some(BfString::String(text)) => text,
                None => char::REPLACEMENT_CHARACTER.into(),
            });
            let advance = match &**glyph {
                font::Glyph::Outline(outline) => outline.advance_width(),
                font::Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let [a, b, c, d, x, y] = (props.transform * glyph.transform()).as_coeffs();
            let (along, up) = (Vec2::new(a, b), Vec2::new(c, d));
            let size = up.length() * UNITS_PER_EM;
            let (direction, width) = match advance.filter(|_| !is_vertical) {
                Some(advance) => (along.normalize(), along.length() * f64::from(advance)),
                None if is_vertical => (-up.normalize(), size),
                None => (along.normalize(), size / 2.0),
            };
            let place = Vec2::new(x, y);
            let (start, baseline) = (place.dot(direction), direction.cross(place));
            if size > 0.0 && start.is_finite() && baseline.is_finite() {
                let turn = direction.atan2().to_degrees().round() as i32;
                self.glyphs.push(Glyph { text: plain(&text), start, end: start + width, baseline, size, turn });
            }
        }
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        let actual = properties.and_then(|properties| properties.get::<object::String>(b"ActualText".as_slice()));
        self.replacements.push(actual.and_then(|text| text_string(text.as_bytes())));
    }

    fn end_marked_content(&mut self) {
        self.replacements.pop();
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {
        self.has_pictures = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.has_pictures = true;
    }

    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_text_is_exact_or_is_not_used() {
        let strings: [&[u8]; 4] = [b"ffi", b"\xfe\xff\xd5\x5c", b"\xef\xbb\xbf\xc3\xa9", b"\x80"];
        assert_eq!(strings.map(text_string), [Some("ffi".into()), Some("한".into()), Some("é".into()), None]);
    }
}
