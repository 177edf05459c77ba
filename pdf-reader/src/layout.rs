//! From placed glyphs to lines of text. The order of drawing is kept, since it is the order of reading in most files.

use unicode_bidi::ParagraphBidiInfo;

// Distances in ems.
const WORD_GAP: f64 = 0.17;
const COLUMN_GAP: f64 = 1.2;
const PARAGRAPH_GAP: f64 = 1.9;
/// A line with more glyphs than this is prose, and takes in no cell that was drawn apart from it.
const MAX_CELL_GLYPHS: usize = 30;

/// Its place is measured along the direction of writing and across it.
#[derive(Debug, Clone)]
pub struct Glyph {
    pub text: String,
    pub start: f64,
    pub end: f64,
    pub baseline: f64,
    pub size: f64,
    /// The direction of writing, in degrees.
    pub turn: i32,
}

impl Glyph {
    fn is_level_with(&self, other: &Glyph, ems: f64) -> bool {
        self.turn == other.turn && (self.baseline - other.baseline).abs() < ems * self.size.max(other.size)
    }

    /// Text is made bold or outlined by drawing it twice.
    fn repeats(&self, other: &Glyph) -> bool {
        self.text == other.text && (self.start - other.start).abs() < 0.1 * self.size && self.is_level_with(other, 0.1)
    }
}

pub fn text(glyphs: &[Glyph]) -> String {
    let mut lines: Vec<Vec<&[Glyph]>> = Vec::new();
    for run in glyphs.chunk_by(|one, next| one.is_level_with(next, 0.6)) {
        // A form's values and some tables are drawn after their labels, or column by column.
        let takes = |line: &&mut Vec<&[Glyph]>| {
            let is_cell = |cell: &[Glyph]| cell.len() <= MAX_CELL_GLYPHS;
            is_cell(run) && line.iter().all(|own| is_cell(own)) && line[0][0].is_level_with(&run[0], 0.35)
        };
        match lines.iter_mut().rev().take(200).find(takes) {
            Some(line) => line.push(run),
            None => lines.push(vec![run]),
        }
    }
    let (mut out, mut above) = (String::new(), None::<&Glyph>);
    for line in &lines {
        let (text, first) = (line_text(line), &line[0][0]);
        if !text.is_empty() {
            out.extend(above.map(|above| if above.is_level_with(first, PARAGRAPH_GAP) { "\n" } else { "\n\n" }));
            out += &text;
            above = Some(first);
        }
    }
    out
}

fn line_text(runs: &[&[Glyph]]) -> String {
    let mut glyphs: Vec<_> = runs.iter().copied().flatten().collect();
    glyphs.sort_by(|one, other| one.start.total_cmp(&other.start));
    glyphs.dedup_by(|next, one| next.repeats(one));
    let (mut out, mut before) = (String::new(), None::<&Glyph>);
    for glyph in glyphs {
        if let Some(before) = before {
            let size = glyph.size.max(before.size);
            let (gap, rise) = ((glyph.start - before.end) / size, (before.baseline - glyph.baseline) / size);
            let is_figure = |own: &Glyph| own.text.starts_with(char::is_numeric);
            let has_space = out.ends_with(' ') || glyph.text.starts_with(' ');
            out += match () {
                () if gap > COLUMN_GAP => " | ",
                () if has_space => "",
                () if gap > WORD_GAP => " ",
                () if rise.abs() < 0.1 => "",
                () if glyph.size < before.size && is_figure(glyph) => {
                    if rise > 0.0 {
                        "^"
                    } else {
                        "_"
                    }
                }
                () if is_figure(glyph) && is_figure(before) => " ",
                () => "",
            };
        }
        out += &glyph.text;
        before = Some(glyph);
    }
    let line = Vec::from_iter(out.split_whitespace()).join(" ");
    // Glyphs stand from left to right, also those of Arabic and Hebrew.
    ParagraphBidiInfo::new(&line, None).reorder_line(0..line.len()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes each piece of text with its left edge, its baseline and its size.
    fn lay_out(pieces: &[(&str, f64, f64, f64)]) -> String {
        let glyphs = |&(text, left, baseline, size): &(&str, f64, f64, f64)| {
            let place = |(index, c): (usize, char)| {
                let start = left + index as f64 * size / 2.0;
                Glyph { text: c.into(), start, end: start + size / 2.0, baseline, size, turn: 0 }
            };
            Vec::from_iter(text.chars().enumerate().map(place))
        };
        text(&Vec::from_iter(pieces.iter().flat_map(glyphs)))
    }

    #[test]
    fn gaps_part_words_cells_and_paragraphs() {
        let pieces = [("To", 0., 10., 10.), ("be", 13., 10., 10.), ("7", 90., 10., 10.), ("or", 0., 22., 10.)];
        assert_eq!(lay_out(&[&pieces[..], &[("not", 0., 50., 10.)]].concat()), "To be | 7\nor\n\nnot");
    }

    #[test]
    fn raised_figures_stay_apart() {
        assert_eq!(lay_out(&[("$19", 0., 10., 10.), ("99", 15., 6., 6.)]), "$19^99");
    }

    #[test]
    fn values_join_their_labels_and_columns_of_prose_do_not() {
        let form = [("Name", 0., 10., 10.), ("Town", 0., 22., 10.), ("Ada", 90., 10., 10.), ("Oslo", 90., 22., 10.)];
        assert_eq!(lay_out(&form), "Name | Ada\nTown | Oslo");
        let long = "a".repeat(40);
        let columns = [(&*long, 0., 10., 10.), (&long, 0., 22., 10.), ("end.", 300., 10., 10.)];
        assert_eq!(lay_out(&columns), format!("{long}\n{long}\nend."));
    }

    #[test]
    fn text_that_is_drawn_twice_or_from_the_right_reads_once_and_in_order() {
        assert_eq!(lay_out(&[("Bold", 0., 10., 10.), ("Bold", 0.3, 10., 10.)]), "Bold");
        assert_eq!(lay_out(&[("םולש", 0., 10., 10.)]), "שלום");
    }
}
