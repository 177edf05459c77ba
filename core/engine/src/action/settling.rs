//! When an action is over, as a state machine without I/O.
//!
//! It waits for a navigation, then for the action's requests, then for a frame in which the page no longer reacts, and
//! goes round again if any of these started something new. Its inputs are the time, the page's trackers and the probe's
//! answers. A probe that did not answer never counts as quiet.

use std::collections::BTreeMap;

use bsk_api::navigate::WaitUntil;
use bsk_driver::probe::FrameReport;

use super::Before;
use crate::{
    page::{frames::Frames, requests::Requests},
    runtime::timings,
};

/// A slide that a script drives starts so slowly that a frame or two may show no step.
const SLIDE_FRAMES: u32 = 4;

/// How the note starts that says where the page has scrolled to.
pub const SCROLLED: &str = "scrolled to";

/// The page at one moment.
pub struct View<'a> {
    pub now: u64,
    pub frames: &'a Frames,
    pub requests: &'a Requests,
    /// A dialog, a download or a new window has come of the action.
    pub is_eventful: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Until then, or until the step is another.
    Wait {
        what: &'static str,
        until: u64,
    },
    /// Ask these of the watched frames about their next drawing, and pass the answers to [`Settling::on_frame`].
    WatchFrames {
        which: Vec<usize>,
        ms: u64,
    },
    /// Wait a little for a first reaction, and pass the answer to [`Settling::on_late_reaction`].
    Linger {
        until: u64,
    },
    Done {
        notes: Vec<String>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Answer {
    Report(FrameReport),
    /// Its document changed under the question.
    Changed,
    /// It was removed, or is off limits.
    Gone,
    Silent,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    Navigation,
    Load,
    Requests,
    Reaction { end: u64 },
    Linger { end: u64 },
    Review,
}

/// What one frame has shown in this round.
#[derive(Debug, Clone, Copy, Default)]
struct Watched {
    reactions: Option<u32>,
    still_frames: u32,
    is_done: bool,
    is_unanswered: bool,
}

#[derive(Debug, Clone)]
pub struct Settling {
    before: Before,
    deadline: u64,
    /// Otherwise only navigations are waited for.
    is_thorough: bool,
    may_linger: bool,
    /// Set when the lingering begins. A request that shows nothing, such as one for statistics, only interrupts it.
    linger_end: Option<u64>,
    phase: Phase,
    /// The top frame's documents that have been waited for.
    documents: u64,
    requests_end: u64,
    /// The count of requests when this round's had all ended, if they did in time.
    requests_ended: Option<u64>,
    frames: Vec<Watched>,
    /// By frame, the innermost first.
    scrolled: BTreeMap<usize, [i64; 3]>,
}

impl Settling {
    /// `frames` is how many are watched.
    pub fn new(before: Before, now: u64, deadline: u64, frames: usize, is_thorough: bool, may_linger: bool) -> Self {
        let (documents, requests_end, frames) =
            (before.documents, now + timings::REQUESTS, vec![Watched::default(); frames]);
        let (phase, requests_ended, scrolled) = (Phase::Navigation, None, BTreeMap::new());
        Settling {
            before,
            deadline,
            is_thorough,
            may_linger,
            linger_end: None,
            phase,
            documents,
            requests_end,
            requests_ended,
            frames,
            scrolled,
        }
    }

    pub fn step(&mut self, view: &View) -> Step {
        loop {
            if let Some(step) = self.advance(view) {
                return step;
            }
        }
    }

    /// Gives none when it has only gone on to another phase.
    fn advance(&mut self, view: &View) -> Option<Step> {
        let (&View { now, frames, requests, .. }, deadline) = (view, self.deadline);
        let (navigating, is_new) = (frames.navigating_until(now), frames.documents() != self.documents);
        let wait =
            |what, until: u64| (now < until.min(deadline)).then(|| Step::Wait { what, until: until.min(deadline) });
        let loading = |stage, end: u64| match navigating {
            Some(until) => Some(wait("the navigation to get its answer", until.min(end))),
            None => (is_new && !frames.has_reached(stage)).then(|| wait("the new page to load", end)),
        };
        self.phase = match self.phase {
            Phase::Navigation => match loading(WaitUntil::DomContentLoaded, deadline) {
                Some(step) => {
                    let notes = vec!["a navigation is still under way; see `bsk wait-for-navigation`".into()];
                    return step.or(Some(Step::Done { notes }));
                }
                None if is_new => {
                    (self.requests_end, self.may_linger) = (now + timings::REQUESTS, false);
                    Phase::Load
                }
                None => Phase::Requests,
            },
            Phase::Load => {
                if let Some(step) = loading(WaitUntil::Load, self.requests_end).flatten() {
                    return Some(step);
                }
                self.documents = frames.documents();
                Phase::Requests
            }
            Phase::Requests => {
                let busy = self.busy_until(view);
                if let Some(step) = busy.and_then(|until| wait("the action's requests", until.min(self.requests_end))) {
                    return Some(step);
                }
                if !self.is_thorough {
                    return Some(Step::Done { notes: Vec::new() });
                }
                self.requests_ended = busy.is_none().then_some(requests.started);
                self.frames.fill(Watched::default());
                Phase::Reaction { end: now + timings::REACTION }
            }
            Phase::Reaction { .. } if (is_new || navigating.is_some()) && now < deadline => Phase::Navigation,
            Phase::Reaction { end } => {
                let which: Vec<_> = (0..self.frames.len()).filter(|&index| !self.frames[index].is_done).collect();
                if !which.is_empty() && now < end {
                    return Some(Step::WatchFrames { which, ms: end - now });
                }
                let may_have_reacted = self.frames.iter().any(|frame| frame.is_unanswered || frame.reactions > Some(0));
                self.may_linger &= !may_have_reacted && self.linger_end.is_none_or(|end| now < end);
                match self.may_linger && self.is_still(view) {
                    true => Phase::Linger { end: *self.linger_end.get_or_insert(now + timings::LATE_REACTION) },
                    false => Phase::Review,
                }
            }
            Phase::Linger { end } if self.is_still(view) => return Some(Step::Linger { until: end }),
            Phase::Linger { .. } => Phase::Navigation,
            Phase::Review => {
                let has_more = |ended| self.busy_until(view).is_some() || requests.is_loading_since(ended);
                let has_more = now < self.requests_end && self.requests_ended.is_some_and(has_more);
                if now >= deadline || !(is_new || navigating.is_some() || has_more) {
                    return Some(Step::Done { notes: self.notes(view) });
                }
                Phase::Navigation
            }
        };
        None
    }

    pub fn on_frame(&mut self, now: u64, index: usize, answer: Answer) {
        let (Phase::Reaction { end }, frame) = (self.phase, &mut self.frames[index]) else { return };
        frame.is_unanswered = matches!(answer, Answer::Changed | Answer::Silent);
        let Answer::Report(FrameReport { reactions: [before, after], is_restyled, animation_left, scrolled, .. }) =
            answer
        else {
            return (frame.is_done, frame.reactions, frame.still_frames) =
                (!matches!(answer, Answer::Changed), None, 0);
        };
        frame.still_frames =
            if frame.reactions.replace(after).unwrap_or(before) == after { frame.still_frames + 1 } else { 0 };
        let is_appearing = animation_left.is_some_and(|left| left < end.saturating_sub(now) as f64);
        frame.is_done = frame.still_frames >= if is_restyled { SLIDE_FRAMES } else { 1 } && !is_appearing;
        // What has no range was a list that has closed since.
        self.scrolled.extend(scrolled.filter(|offsets| *offsets != [0; 3]).map(|offsets| (index, offsets)));
    }

    pub fn on_late_reaction(&mut self, has_come: bool) {
        self.may_linger &= has_come;
        self.phase = if has_come { Phase::Navigation } else { Phase::Review };
    }

    /// Until when the frames and requests that the action started are to be waited for.
    fn busy_until(&self, view: &View) -> Option<u64> {
        let asked = || view.frames.all().filter(|frame| frame.asked_at >= self.before.at);
        let is_loading = asked().any(|frame| frame.stage == Some(WaitUntil::Commit))
            || (self.is_thorough && view.requests.is_loading_since(self.before.requests));
        asked()
            .filter_map(|frame| frame.navigating_until(view.now))
            .chain(is_loading.then_some(self.requests_end))
            .max()
    }

    fn is_still(&self, view: &View) -> bool {
        let is_leaving = view.frames.navigating_until(view.now).is_some() || view.frames.documents() != self.documents;
        !view.requests.is_loading_since(self.before.requests) && !view.is_eventful && !is_leaving
    }

    fn notes(&self, view: &View) -> Vec<String> {
        let scrolled = self.scrolled.values().next().map(|[left, top, range]| match left {
            0 => format!("{SCROLLED} y={top} of {range}"),
            _ => format!("{SCROLLED} x={left} y={top} of {range}"),
        });
        let busy = self.frames.iter().any(|frame| frame.is_unanswered).then(|| "the page is busy".into());
        let running = view.requests.is_loading_since(self.before.requests).then(|| "a request is still running".into());
        [busy, running, scrolled].into_iter().flatten().collect()
    }
}
