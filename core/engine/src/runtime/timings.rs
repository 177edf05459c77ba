//! Every duration that the engine decides by, in milliseconds.

/// Time that a step gets even when the command's own has run out. The wait log says when it was used, and why.
#[derive(Debug, Clone, Copy)]
pub struct Grace {
    pub ms: u64,
    pub to: &'static str,
}

pub const ATTEMPT: Grace = Grace { ms: 3000, to: "make one full attempt" };
pub const INPUT: Grace = Grace { ms: 5000, to: "finish the input" };
pub const READ_BACK: Grace = Grace { ms: 1000, to: "read the field back" };
pub const SETTLE: Grace = Grace { ms: REQUESTS + REACTION, to: "see what the input started" };
pub const REPORT: Grace = Grace { ms: 5000, to: "look at the result" };
pub const GLANCE: Grace = Grace { ms: 3000, to: "look at the page" };
pub const CLEAN_UP: Grace = Grace { ms: 2000, to: "clean up" };
pub const LAST_LOOK: Grace = Grace { ms: 1000, to: "look once more" };
pub const STUCK: Grace = Grace { ms: 3000, to: "tell whether the page is stuck" };
pub const STUCK_TOO: Grace = Grace { ms: 500, to: "tell which pages are stuck with it" };
pub const INPUT_TEST: Grace = Grace { ms: 1000, to: "tell whether the tab takes input" };
pub const TAB_MOVE: Grace = Grace { ms: 20_000, to: "finish moving the tab" };
pub const HAND_OVER: Grace = Grace { ms: 2000, to: "hand the tab over" };

/// Between two looks at something that has no event.
pub const POLL: u64 = 10;
/// The longest pause between two looks at a page. Style and other frames change unseen.
pub const SLOW_POLL: u64 = 200;
/// For a page's answer that a command can do without.
pub const BRIEF: u64 = 500;
/// A page that is stuck must not hold up its own recovery or return.
pub const PAGE_ANSWER: u64 = 1000;
/// How long a child frame may take, before the page is shown without it.
pub const FRAME_ANSWER: u64 = 2000;
/// For a discarded or new tab to be ready.
pub const TAB_WAKING: u64 = 15_000;
/// For the browser to tell that a missing tab's session has ended with it.
pub const CLOSING: u64 = 700;

// Videos.

/// How often the browser's recording is moved to the spool.
pub const VIDEO_PIECE: u64 = 2000;
pub const VIDEO_ANSWER: u64 = 3000;
/// For the latest picture to get into the recording.
pub const VIDEO_END: u64 = 300;

// Aiming.

/// An element whose animation ends sooner than this is waited for.
pub const SHORT_ANIMATION: f64 = 2000.0;
/// A scroll this recent may still be going on, and a probe this young may have missed one.
pub const RECENT_MOTION: f64 = 50.0;
/// How far an animation's clock must have run for its step to show.
pub const ANIMATION_STEP: f64 = 15.0;
/// The browser's debugging bar slides in anew after each navigation, and shortens the viewport.
pub const BAR_SLIDE: f64 = 500.0;
/// How old a sighting may be that came with the finding of its element.
pub const FRESH_SIGHTING: u64 = 50;
/// How long a frame may take to say where input landed. One that runs no scripts never does.
pub const VERDICT: u64 = 1000;
/// How long after its acknowledgement an input's last event is waited for, before the page is asked.
pub const INPUT_ENDING: u64 = 50;
/// How often a running action asks whether its tab draws. Most are over before that.
pub const DRAWING_POLL: u64 = 30;
/// How long a page may take to show a state that it sets itself.
pub const TOGGLE_STATE: u64 = 2000;
pub const SELECT_STATE: u64 = 300;
pub const EDITOR_STATE: u64 = 500;
pub const STATE_POLL: u64 = 30;
pub const HOVER: u64 = 200;
/// How long the pointer rests before it drops.
pub const DRAG_REST: u64 = 200;
/// How long a widget may take to show its options.
pub const OPTIONS: u64 = 2000;
pub const FILE_CHOOSER: u64 = 3000;

// Settling.

pub const REQUESTS: u64 = 2000;
pub const REACTION: u64 = 1000;
/// How long after typing a page may begin to answer it. Filters commonly wait for up to 500 ms.
pub const DEBOUNCE: u64 = 650;
/// For the requests that are running when a page has loaded. One of them may be a poll that never ends.
pub const FIRST_REQUESTS: u64 = 1000;
/// How long an app that starts blank may take to draw itself.
pub const FIRST_DRAWING: u64 = 15_000;
/// The same for one that shows a spinner beside other things.
pub const FIRST_SPINNER: u64 = 5000;
/// It is taken to have done so after this long at rest, while it is blank and once it is not.
pub const BLANK_REST: u64 = 1500;
pub const DRAWN_REST: u64 = 1000;
/// How long a page that has shown no reaction may yet show one.
pub const LATE_REACTION: u64 = 400;
/// How long a requested navigation may take to start. Some never do.
pub const NAVIGATION_START: u64 = 500;
/// How long the browser may take to say that an answer is a download, or to show its error page.
pub const NAVIGATION_VERDICT: u64 = 1000;
/// How long an address that the page called on its own is taken for background traffic.
pub const BACKGROUND: u64 = 10_000;

/// No request but streams has been running for this long in a page whose network is idle.
pub const NETWORK_IDLE: u64 = 500;
/// A response that goes on for this long is a stream.
pub const STREAM: u64 = 1500;

// Dialogs, and the browser's own boxes.

/// How long a box may take to appear. For an app link, the browser first asks the system about its program.
pub const BOX_APPEARS: u64 = 1200;
/// How long the browser may drop the input to a page that it has not drawn yet.
pub const FIRST_PAINT: u64 = 700;
/// Dialogs that follow each other faster than this come from a loop.
pub const DIALOG_LOOP: u64 = 500;

// New tabs and the person's focus.

/// How long after an input the browser lets a page open a window.
pub const ACTIVATION: u64 = 5000;
/// A little longer than that, new tabs are held to the site rules.
pub const NEW_TAB_RULES: u64 = 6000;
/// How long a requested window may take to show up. A blocked one never does.
pub const WINDOW_ARRIVAL: u64 = 1000;
/// How far the page's own word of a new window may be behind the browser's.
pub const WINDOW_ANNOUNCEMENT: u64 = 250;
/// How long it may take to learn which page opened a new tab.
pub const OPENER: u64 = 100;
/// How long after its cause a window may be raised.
pub const WINDOW_RAISE: u64 = 1000;

// Files and pictures.

/// How long after a file the next one of the same click is waited for. A later one is only named.
pub const NEXT_DOWNLOAD: u64 = 600;
/// How long after its last request a page may take to write the file that it has chosen in the save picker.
pub const FILE_WRITING: u64 = 5000;
pub const DOWNLOAD_NAME: u64 = 2000;
/// How long a picture may take before the tab is taken to be out of sight.
pub const PAINT: u64 = 400;
pub const TILE_REQUESTS: u64 = 5000;
/// How long a page that is scrolled to its end may take to begin appending.
pub const GROWTH: u64 = 400;
pub const PERSONS_CAPTURE: u64 = 120_000;

// Whole lists.

/// A list has ended when the page has been at rest for this long.
pub const ROWS_REST: u64 = 1500;
/// How long rows are waited for while the page keeps changing or shows a spinner, and while it has a request out.
pub const ROWS_BUSY: u64 = 8000;
pub const ROWS_REQUEST: u64 = 30_000;
pub const ROWS_POLL: u64 = 100;

// Sessions and the person.

pub const STEP_RETRY: u64 = 250;
pub const TAB_CLOSE: u64 = 1500;
pub const SESSION_STOP: u64 = 30_000;
/// How often the reconciler wakes while a session may expire. Waking much later than it meant to shows a sleep.
pub const SLEEP_WATCH: u64 = 20_000;
/// For a question about a site, a scope or a change.
pub const SITE_PROMPT: u64 = 60_000;
/// A request that comes this soon after an input is likely to be its direct result.
pub const DIRECT_REQUEST: u64 = 500;
/// How long after a tab has closed its page may still send something.
pub const LAST_REQUESTS: u64 = 3000;
pub const SECRET_PROMPT: u64 = 120_000;
/// How long after an input a pause still lets the command find out what has come of it.
pub const VERIFYING: u64 = 1000;
/// How far a page's report of a press may be behind its acknowledgement.
pub const PRESS_REPORT: u64 = 3000;
/// For the person to choose an element and write their note.
pub const POINTING: u64 = 300_000;
/// How long completion criteria must hold, unless they say otherwise.
pub const CRITERIA_STABLE: u64 = 1000;
/// How long a screen's question "has my view changed?" is held before it is answered with no.
pub const VIEW_WATCH: u64 = 20_000;
/// Entries of commands wait this long for company before the activity log is written.
pub const ACTIVITY_WRITE: u64 = 1000;
/// A watcher peeks every second, and is logged once in this long.
pub const PEEK_LOG: u64 = 300_000;
/// How long a replayed step waits for its target or its tab, and for the page that it led to when it was recorded.
pub const REPLAY_WAIT: u64 = 5000;
pub const REPLAY_STEP: u64 = 30_000;

// The daemon.

/// A daemon that has just gone is likely to come back soon, perhaps on another port.
pub const EAGER_SEARCH: u64 = 10_000;
pub const EAGER_PAUSE: u64 = 400;
/// Each try costs the browser about 3 ms, all day long. The first command waits for the next one.
pub const IDLE_PAUSE: u64 = 1750;
pub const REFUSED_PAUSE: u64 = 1500;
pub const REMOTE_PAUSE: u64 = 3000;
pub const HANDSHAKE: u64 = 5000;
pub const PAIRING: u64 = 20_000;
