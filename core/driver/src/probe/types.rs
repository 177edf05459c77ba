//! What the probe is told and what it reports. Lengths are in CSS pixels, and times in milliseconds.

use std::collections::BTreeMap;

use bsk_api::trace::Op;
use bsk_dom::facts::{Facts, SelectOption, Undrawn};
use serde::{Deserialize, Serialize};

/// The probe's name for an element. It lasts for a command.
pub type Handle = u32;
/// A field's clues, name and value.
pub type FieldReport = (String, String, String);

/// What goes to the probe, or comes from it, in JavaScript's spelling.
macro_rules! shared {
    ($derive:ident: $($item:item)*) => {$(
        #[derive(Debug, $derive)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

shared! { Serialize:
    #[derive(Clone, Default)]
    pub struct WalkOptions {
        /// Elements to find the nodes of.
        pub picked: Vec<Handle>,
        /// For reading: addresses, class names, the places of boxes, and the blocks inside rich editors.
        pub content: bool,
        /// In place of the whole document.
        pub within: Option<Within>,
        pub boxes: bool,
        /// The `name` attributes of fields.
        pub names: bool,
        /// A CSS selector whose matches are picked too.
        pub matching: Option<String>,
        /// The agent is shown the result, so what has happened until now counts as told.
        pub is_look: bool,
        /// The parts of long lists that may be left out, unless they have changed.
        pub parts: Vec<u32>,
    }

    /// The first items of a long list are left out, if they end `above` this place in the scroller of `BeginList`. The walk
    /// then reports on that scroller, in place of the page's.
    #[derive(Clone, Copy)]
    pub struct Within { pub root: Option<Handle>, pub above: Option<f64> }

    pub struct ApiCall {
        pub url: String,
        pub method: String,
        pub headers: Vec<(String, String)>,
        pub body: Option<String>,
        /// Whether cookies go to another origin too.
        pub has_cookies: bool,
        /// Of the response's body, in bytes.
        pub limit: u64,
    }

    #[derive(Clone)]
    #[serde(untagged)]
    pub enum Query { Ref(u32), Css(String) }

    /// The later stages' questions, asked in the same message to save a round trip.
    #[derive(Clone)]
    pub struct Ahead {
        /// If there are any, the field is read, and it is the field that is inspected.
        pub kinds: Vec<Kind>,
        pub wish: Wish,
        pub focus: Option<FocusAhead>,
    }

    /// Focuses a writable text field at once, if its sighting leaves nothing to judge.
    #[derive(Clone, Copy)]
    pub struct FocusAhead {
        pub selection: Selection,
        /// For how many milliseconds nothing may have moved it.
        pub still_for: f64,
    }

    #[derive(Clone, Copy)]
    pub struct Wish {
        pub purpose: Purpose,
        /// From the element's top left.
        pub at: Option<[f64; 2]>,
        /// Scroll to it first.
        pub align: Option<Align>,
        /// Follow it for two frames first.
        pub follow: bool,
        /// Scroll until a point is found. If none is, every scroller is put back.
        pub scroll: bool,
    }

    /// `Look` takes any point over the element, and stops no input. `Drop` does not watch for input at all.
    #[derive(Clone, Copy, PartialEq)]
    pub enum Purpose { Pointer, Hover, Keys, Look, Drop }

    #[derive(Clone, Copy)]
    pub enum Align { Start, Center, End, Nearest }

    #[derive(Clone, Copy, PartialEq)]
    pub enum Selection { All, End, Keep }
}

shared! { Deserialize:
    pub struct Found {
        pub total: usize,
        pub visible: usize,
        /// The first few visible ones, or else the first few hidden ones.
        pub handles: Vec<Handle>,
        pub field: Option<Field>,
        pub sighting: Option<Sighting>,
        pub focused: Option<Focused>,
    }

    #[derive(Clone, Default)]
    pub struct Sighting {
        /// It is in the page, and shows the same record as when it was found.
        pub is_same: bool,
        pub is_visible: bool,
        /// It has no size of its own, but stands in something that is drawn, as an editor's hidden field does.
        pub is_in_drawn_holder: bool,
        pub is_disabled: bool,
        pub motion: Motion,
        /// Where it was at the first of two frames, and at the second.
        pub followed: Option<[Glimpse; 2]>,
        /// Where input would reach it.
        pub point: Option<[f64; 2]>,
        /// What lies over it.
        pub cover: Option<Handle>,
        /// In the top frame: how far the point is above the viewport's end.
        pub room_below: Option<f64>,
        /// Since the document's response began.
        pub document_age: f64,
        /// What a person would call it. It is never a field's value.
        #[serde(default)]
        pub caption: String,
    }

    /// What may be moving an element or something around it.
    #[derive(Clone, Copy, Default)]
    pub struct Motion {
        pub is_animated: bool,
        /// When the first of those animations ends, unless they are all endless.
        pub animation_left: Option<f64>,
        /// A script has restyled it in the latest frames.
        pub is_restyled: bool,
        pub scrolled_ago: Option<f64>,
        /// For how long the probe has been there to see any of this.
        pub watched_for: f64,
    }

    #[derive(Clone, Copy, Default)]
    pub struct Glimpse {
        /// Not its edges, since a button that pulses for ever stays where it is.
        pub centre: [f64; 2],
        /// Counts the frames that were drawn while a script was restyling something.
        pub frames: u32,
        /// The time of its first animation.
        pub clock: Option<f64>,
    }

    #[derive(Default)]
    pub struct Landing {
        pub verdict: Verdict,
        pub dropped: bool,
        /// The element was pressed, and slipped away before the release.
        pub lost: bool,
        /// The field after the input, if it was asked for and the input ran its course.
        pub field: Option<Field>,
    }

    /// `Partial` is for several presses of which a later one would have landed elsewhere.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub enum Verdict { #[default] None, Hit, Miss, Partial }

    /// A reaction is a change since the action began, to a node that was not changing before it.
    #[derive(Clone, Copy, Default)]
    pub struct FrameReport {
        /// Their count before the frame, and after it.
        pub reactions: [u32; 2],
        /// One of them was to an inline style.
        pub is_restyled: bool,
        /// When the first animation ends that may be showing something.
        pub animation_left: Option<f64>,
        pub scrolls: u32,
        /// The left and top offsets of what scrolled last, and its range.
        pub scrolled: Option<[i64; 3]>,
    }

    /// `Picker` is a date, time, range or colour. `Surface` draws its own text, and takes input by a hidden field.
    #[derive(Clone, Copy, Default, PartialEq, Serialize)]
    pub enum Kind { Line, Lines, Picker, Editor, Surface, Select, Toggle, Slider, File, #[default] Other }

    #[derive(Clone, Default)]
    pub struct Field {
        pub handle: Handle,
        pub kind: Kind,
        /// The target, when that is only a part of this editor.
        pub part: Option<Handle>,
        /// The editor around a target that is no field.
        pub editor: Option<Handle>,
        pub name: String,
        /// An input's type, or else the role or the tag.
        pub sort: String,
        pub connected: bool,
        pub focused: bool,
        pub value: String,
        /// An editor's text without its layout.
        pub content: String,
        pub undrawn: Undrawn,
        /// What it is called, in every way that may show it to hold a secret.
        pub clues: String,
        pub disabled: bool,
        pub readonly: bool,
        /// It may answer typing with suggestions.
        pub suggests: bool,
        /// A click on it is likely to open a list of options. It is known only where a select was asked for.
        pub opens_list: bool,
        pub checked: Option<bool>,
        /// A slider's least, present and greatest value.
        pub range: Option<[f64; 3]>,
        pub multiple: bool, pub takes_folder: bool,
        pub options: Vec<SelectOption>,
        pub has_more_options: bool,
    }

    #[derive(Clone, Copy, Default)]
    pub struct Exposure {
        /// A script could read a secret.
        pub is_held: bool,
        /// A picture could show one.
        pub is_shown: bool,
        /// The field with the focus has one, and all of that is selected.
        pub is_focused: bool, pub is_selected: bool,
    }

    /// `Lost` means that it took the focus, and the page's own script moved that away.
    pub enum Focused { Has, Lost, Refused }

    /// An editor's text before a part, in it and after it.
    pub struct Split { pub before: String, pub own: String, pub after: String }

    pub struct Clipped {
        /// The page dealt with the event itself.
        pub handled: bool,
        pub content: BTreeMap<String, String>,
    }

    /// A download that the page asked for by script or by a link. It has a size if the page made the file itself.
    /// A link that `is_held_back` has not been followed.
    pub struct PageDownload {
        pub name: String, pub url: String, pub size: Option<u64>, pub mime_type: String, pub is_held_back: bool,
    }

    /// `url` is where it came from in the end, and `disposition` its `Content-Disposition`.
    pub struct FetchedFile { pub status: u16, pub url: String, pub mime_type: String, pub disposition: String, pub size: u64 }

    pub struct ApiResponse { pub status: u16, pub url: String, pub headers: Vec<(String, String)>, pub size: u64 }

    /// Times count from the start of the navigation, and are 0 for what has not happened.
    pub struct Performance {
        pub first_byte: f64,
        pub first_paint: f64,
        pub content_loaded: f64,
        pub loaded: f64,
        pub largest_paint: Option<Span>,
        /// Those that no input has caused. Their amounts are their scores.
        pub shifts: Vec<Span>,
        /// The slowest.
        pub interactions: Vec<Span>,
        pub interaction_count: usize,
        pub long_tasks: Vec<Span>,
        /// What ran in slow frames. Their names are those of their functions and callers.
        pub scripts: Vec<Span>,
    }

    /// `amount` is how long it took, and `name` names its element.
    pub struct Span { pub start: f64, pub amount: f64, pub name: String, pub url: String }

    /// The scrollers of a list: `top` and `height` are the place in the viewport where it shows its rows.
    #[derive(Clone, Copy)]
    pub struct ListView {
        pub offset: f64, pub total: f64, pub top: f64, pub height: f64, pub left: f64, pub width: f64, pub total_width: f64,
    }

    /// `size` is that of the whole, in bytes.
    pub struct Markup { pub html: String, pub size: usize, pub inputs: Vec<InputTag> }

    /// An input whose value the markup shows.
    pub struct InputTag { pub tag: String, pub clues: String, pub hidden: bool }

    /// `ratio` is the image pixels in a CSS pixel, and `x` and `y` are how far the page is scrolled.
    #[derive(Clone, Copy)]
    pub struct Viewport { pub width: f64, pub height: f64, pub ratio: f64, pub x: f64, pub y: f64 }

    /// The largest frames and panes that scroll by themselves, and how far the page does, unless it is locked.
    pub struct Scrollers { pub viewport: Viewport, pub page_range: f64, pub is_page_locked: bool, pub is_pdf: bool, pub panes: Vec<Pane> }

    /// Only its own document knows the range of a frame.
    #[derive(Clone)]
    pub struct Pane {
        pub handle: Handle, pub width: f64, pub height: f64, pub range: f64, pub is_in_modal: bool, pub frame: Option<String>,
    }

    /// The page at one moment of a long screenshot.
    #[derive(Clone, Copy)]
    pub struct Measure {
        pub viewport: Viewport,
        pub is_page: bool,
        /// Where in the window the scroller shows its content.
        pub region: [f64; 4],
        /// The room that fixed footers take.
        pub footer: f64,
        pub offset: f64,
        pub total: f64,
        pub left: f64,
        pub total_width: f64,
        /// The page changed in answer to the scroll.
        pub reacted: bool,
    }

    /// Something that the person did while they were recorded.
    #[serde(tag = "what")]
    pub enum Recorded {
        /// The last two clicks were a double click.
        DoubleClick,
        /// The typing of the last step goes on.
        Edit { field: Field },
        Step {
            #[cfg_attr(test, ts(type = "'click' | 'hover' | 'press' | 'fill' | 'select'"))]
            op: Op,
            /// The page before it could react, with the element picked.
            facts: Box<Facts>,
            field: Option<Field>,
            key: Option<String>,
            modifiers: Vec<String>,
            checked: Option<bool>,
        },
    }
}
