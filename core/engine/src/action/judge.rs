//! Whether an element can take input now, judged from what the probe saw of it.

use bsk_driver::probe::{Glimpse, Handle, Motion, Purpose, Sighting, Wish};

use crate::runtime::timings;

/// A smaller step between two frames is no movement.
const STILL_PX: f64 = 0.3;
/// The most that the debugging bar takes from the viewport.
const BAR_PX: f64 = 64.0;

#[derive(Debug)]
pub enum Judgement {
    Ready([f64; 2]),
    /// It takes another look to tell.
    Again {
        wish: Wish,
        after_ms: u64,
    },
    Hidden,
    Disabled,
    Moving,
    OffScreen,
    Covered(Handle),
}

/// `earlier` is where the element was, for as long as it has had no chance to move from there.
pub fn judge(seen: &Sighting, wish: Wish, earlier: &mut Option<Glimpse>) -> Judgement {
    let again =
        |follow, scroll, after_ms| Judgement::Again { wish: Wish { align: None, follow, scroll, ..wish }, after_ms };
    if !seen.is_same {
        return Judgement::Moving;
    }
    if !(seen.is_visible || wish.purpose == Purpose::Keys && seen.is_in_drawn_holder) {
        return Judgement::Hidden;
    }
    // Scrolling is asked for only once it has been found at rest.
    match seen.followed {
        _ if wish.scroll => {}
        _ if seen.motion.animation_left.is_some_and(|left| left < timings::SHORT_ANIMATION) => {
            return Judgement::Moving;
        }
        // Following it costs two frames, so that is done only when something may be moving it.
        None if may_be_moving(&seen.motion) => return again(true, false, 0),
        Some(glimpses) if !has_rested(glimpses, &seen.motion, earlier) => return Judgement::Moving,
        _ => {}
    }
    if seen.is_disabled && matches!(wish.purpose, Purpose::Pointer | Purpose::Keys) {
        return Judgement::Disabled;
    }
    let bar_left = timings::BAR_SLIDE - seen.document_age;
    let may_be_cut_off = bar_left > 0.0 && seen.room_below.is_some_and(|room| room <= BAR_PX);
    match seen.point {
        None if !wish.scroll => again(false, true, 0),
        None => seen.cover.map_or(Judgement::OffScreen, Judgement::Covered),
        Some(_) if may_be_cut_off && wish.purpose != Purpose::Keys => again(false, false, bar_left.ceil() as u64),
        Some(point) => Judgement::Ready(point),
    }
}

fn may_be_moving(motion: &Motion) -> bool {
    let is_scrolled = motion.scrolled_ago.is_some_and(|ago| ago < timings::RECENT_MOTION);
    motion.is_animated || motion.is_restyled || is_scrolled || motion.watched_for <= timings::RECENT_MOTION
}

fn has_rested([first, after]: [Glimpse; 2], motion: &Motion, earlier: &mut Option<Glimpse>) -> bool {
    let before = earlier.take().unwrap_or(first);
    let has_moved = (after.centre[0] - before.centre[0]).hypot(after.centre[1] - before.centre[1]) >= STILL_PX;
    // A script's step needs a frame, and a new animation's clock stands still until its first one.
    let is_too_soon = (motion.is_restyled && after.frames == before.frames)
        || after.clock.zip(before.clock).is_some_and(|(now, then)| (now - then).abs() < timings::ANIMATION_STEP);
    *earlier = (is_too_soon && !has_moved).then_some(before);
    !has_moved && !is_too_soon
}
