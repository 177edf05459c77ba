use proptest::{collection::vec, prelude::*};

use super::*;
use crate::rows::Key;

const HEIGHT: f64 = 20.0;

/// The rows from `first` on, in a list that is scrolled to the first of them. An empty text is a row without data.
fn window(texts: &[&str], first: usize, is_numbered: bool) -> (Window, f64) {
    let row = |(nth, text): (usize, &&str)| Row {
        cells: text.split(' ').enumerate().map(|(column, cell)| (Key::text(column), cell.into())).collect(),
        index: is_numbered.then_some(first + nth + 1),
        place: Some((nth as f64 * HEIGHT, HEIGHT)),
        content: if text.is_empty() { Content::Blank } else { Content::Record },
    };
    (Window { rows: texts.iter().enumerate().map(row).collect(), ..Window::default() }, first as f64 * HEIGHT)
}

/// The first cell of each new row, and `…` if the next has no data yet.
fn join(sequence: &mut Sequence, (window, offset): (Window, f64), trust: Trust) -> Option<String> {
    let Joined::Rows { rows, is_waiting } = sequence.join(window, offset, trust) else { return None };
    Some(rows.iter().map(|row| &*row[0]).chain(is_waiting.then_some("…")).collect())
}

fn after(texts: &[&str], is_numbered: bool) -> Sequence {
    let mut sequence = Sequence::default();
    join(&mut sequence, window(texts, 0, is_numbered), Trust::Fresh);
    sequence
}

proptest! {
    #[test]
    fn every_record_comes_once_and_in_order_however_many_are_equal(
        texts in vec(prop::sample::select(&["a", "b"][..]), 1..80),
        steps in vec(1..=8usize, 80),
        is_numbered: bool,
    ) {
        let (mut sequence, mut taken, mut first) = (Sequence::default(), String::new(), 0);
        for step in steps {
            let drawn = &texts[first..texts.len().min(first + 8)];
            taken += &join(&mut sequence, window(drawn, first, is_numbered), Trust::Fresh).unwrap();
            first = (first + step).min(texts.len() - 1);
        }
        prop_assert_eq!(taken, texts.concat());
    }
}

#[test]
fn a_window_that_has_skipped_rows_is_refused_even_if_it_starts_like_the_last_row() {
    for is_numbered in [false, true] {
        let mut sequence = after(&["a", "b", "c"], is_numbered);
        assert_eq!(join(&mut sequence, window(&["c", "d"], 5, is_numbered), Trust::AtRest), None);
        assert_eq!(join(&mut sequence, window(&["c", "d"], 5, is_numbered), Trust::Blind).unwrap(), "cd");
    }
}

#[test]
fn rows_are_known_again_when_their_places_shift_or_their_prices_tick() {
    let mut sequence = after(&["a 1", "b 1", "c 1"], false);
    assert_eq!(join(&mut sequence, window(&["b 1", "c 1", "d 1"], 9, false), Trust::Fresh).unwrap(), "d");
    assert_eq!(join(&mut sequence, window(&["c 2", "d 2", "e 2"], 10, false), Trust::Fresh).unwrap(), "e");
}

#[test]
fn a_row_without_data_is_waited_for_and_never_written() {
    let mut sequence = Sequence::default();
    assert_eq!(join(&mut sequence, window(&["a", "", "c"], 0, true), Trust::Fresh).unwrap(), "a…");
    assert_eq!(join(&mut sequence, window(&["a", "b", "c", "", "e"], 0, true), Trust::Fresh).unwrap(), "bc…");
    assert_eq!(join(&mut sequence, window(&["c", "", "e"], 2, true), Trust::AtRest).unwrap(), "e");
    // From then on it is taken for a spacer.
    assert_eq!(join(&mut sequence, window(&["e", "", "g"], 4, true), Trust::Fresh).unwrap(), "g");
}

#[test]
fn a_longer_list_is_told_from_a_next_page() {
    let follows = |texts: &[&str]| after(&["a", "b", "c"], false).follows_on(&window(texts, 0, false).0, 0.0);
    assert_eq!(
        [follows(&["a", "b", "c"]), follows(&["a", "b", "c", "c"]), follows(&["c", "d", "e"])],
        [Some(0), Some(1), None]
    );
}
