//! Where a prompt goes. Over a window, it would fall behind that at the person's first click in the page.

use serde::{Deserialize, Serialize};

/// A narrower window would get a site's layout for phones.
const MIN_WINDOW_WIDTH: i32 = 760;
const MARGIN: i32 = 16;
/// Keeps the prompt off the address bar, which shows the person where they are.
const TOOLBAR: i32 = 96;

/// A part of the screen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub left: i32,
    pub top: i32,
    pub width: i32,
    pub height: i32,
}

#[derive(Debug, PartialEq)]
pub struct Placement {
    pub prompt: Bounds,
    /// Where the window must go to make room.
    pub window: Option<Bounds>,
}

impl Bounds {
    fn right(self) -> i32 {
        self.left + self.width
    }

    fn bottom(self) -> i32 {
        self.top + self.height
    }

    fn overlap(self, other: Bounds) -> i64 {
        let across = self.right().min(other.right()) - self.left.max(other.left);
        let down = self.bottom().min(other.bottom()) - self.top.max(other.top);
        i64::from(across.max(0)) * i64::from(down.max(0))
    }
}

/// Beside the window if there is room on its screen, or if the window `may_yield` some. Otherwise in that corner of the
/// window where it hides the least of the `boxes`.
pub fn place(
    [width, height]: [i32; 2],
    window: Bounds,
    screens: &[Bounds],
    may_yield: bool,
    boxes: &[Bounds],
) -> Placement {
    let at = |left, top| Bounds { left, top, width, height };
    if let Some(screen) = screens.iter().copied().max_by_key(|screen| screen.overlap(window)) {
        let top = window.top.min(screen.bottom() - height).max(screen.top);
        let fits = |left: &i32| *left >= screen.left && left + width <= screen.right();
        if let Some(left) = [window.right(), window.left - width].into_iter().find(fits) {
            return Placement { prompt: at(left, top), window: None };
        }
        let narrowed = window.width.min(screen.width - width);
        if may_yield && narrowed >= MIN_WINDOW_WIDTH.min(window.width) {
            let left = screen.right() - width;
            let window = Bounds { left: left - narrowed, width: narrowed, ..window };
            return Placement { prompt: at(left, top), window: Some(window) };
        }
    }
    let lefts = [window.right() - width - MARGIN, window.left + MARGIN];
    let tops = [window.top + TOOLBAR, window.bottom() - height - MARGIN];
    let corners = tops.into_iter().flat_map(|top| lefts.map(|left| at(left, top.max(window.top))));
    let hidden = |corner: &Bounds| boxes.iter().map(|each| corner.overlap(*each)).sum::<i64>();
    Placement { prompt: corners.min_by_key(hidden).unwrap_or_default(), window: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strip(left: i32, width: i32) -> Bounds {
        Bounds { left, top: 0, width, height: 900 }
    }

    #[test]
    fn a_prompt_goes_beside_the_window_and_only_an_agent_window_makes_room() {
        let screens = [strip(-1920, 1920), strip(0, 1440)];
        for (window, may_yield, prompt_left, moved) in [
            (strip(0, 1000), true, 1000, None),
            (strip(440, 1000), false, 40, None),
            (strip(0, 1440), true, 1040, Some(strip(0, 1040))),
            (strip(200, 1000), true, 1040, Some(strip(40, 1000))),
            (strip(-1920, 1920), true, -400, Some(strip(-1920, 1520))),
            (strip(0, 1440), false, 1024, None),
        ] {
            let placed = place([400, 440], window, &screens, may_yield, &[]);
            assert_eq!((placed.prompt.left, placed.window), (prompt_left, moved), "{window:?}");
        }
    }

    #[test]
    fn on_a_small_screen_it_keeps_clear_of_what_the_person_needs() {
        let placed = place([400, 440], strip(0, 1024), &[strip(0, 1024)], true, &[strip(700, 200)]);
        assert_eq!((placed.prompt.left, placed.window), (MARGIN, None));
    }
}
