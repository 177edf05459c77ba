//! The probe: the scripts that a driver puts into a page. They report facts and do as they are told, and the engine
//! decides. The one exception is the guard that stops a stray event, which cannot wait for a reply.
//!
//! `./x gen` writes this table out as TypeScript, against which `tsc` checks the scripts.

#[cfg(test)]
mod declarations;
mod types;

use std::collections::BTreeMap;

use bsk_dom::{FrameId, facts::Facts};
use serde::de::DeserializeOwned;

pub use self::types::*;
use crate::keyboard::ClipboardUse;

pub trait Question {
    type Reply: DeserializeOwned;
    const NAME: &str;
    fn call(&self) -> Call;
}

/// A question as it travels. The arguments are JSON, never code.
#[derive(Debug, Clone)]
pub struct Call {
    pub name: &'static str,
    pub arguments: String,
}

macro_rules! questions {
    ($($(#[doc = $doc:literal])* $name:ident { $($field:ident: $type:ty),* } -> $reply:ty;)*) => {
        $(
            $(#[doc = $doc])*
            pub struct $name { $(pub $field: $type),* }

            impl Question for $name {
                type Reply = $reply;
                const NAME: &str = stringify!($name);
                fn call(&self) -> Call {
                    let arguments: &[String] = &[$(serde_json::to_string(&self.$field).unwrap_or_default()),*];
                    Call { name: Self::NAME, arguments: arguments.join(",") }
                }
            }
        )*

        #[cfg(test)]
        fn declare(out: &mut declarations::Declarations) {$(
            let parameters = vec![$((stringify!($field), out.name::<$type>())),*];
            out.function::<$reply>(stringify!($name), parameters);
        )*}
    };
}

questions! {
    Walk { options: WalkOptions } -> Facts;
    /// Ties refs to the latest walk's nodes.
    Bind { pairs: Vec<(usize, u32)> } -> ();
    HoldWalked { index: usize } -> Handle;
    /// The element that the person has pointed at, if it is in this document.
    HoldPointed { id: u64 } -> Option<Handle>;
    /// None for a selector that is not CSS. If just one match is visible, `ahead` is answered for it too.
    Find { query: Query, ahead: Option<Ahead> } -> Option<Found>;
    /// Without a handle, the document's. `limit` is in characters.
    ReadMarkup { handle: Option<Handle>, limit: usize } -> Markup;
    /// Has new and changed fields told as an event.
    ReportFields {} -> ();
    /// Keeps a field drawn as dots, and counts it as holding a secret whatever the page makes of that.
    SealField { handle: Handle } -> ();
    /// Looks for these values in fields, and for the `distinct` ones everywhere.
    SeekSecrets { values: Vec<String>, distinct: Vec<String> } -> Exposure;

    /// If it finds a point, it starts watching where input lands.
    Inspect { handle: Handle, wish: Wish } -> Sighting;
    /// The same for the element that holds a frame, at a point inside that frame.
    InspectFrame { frame: FrameId, point: [f64; 2], wish: Wish } -> Sighting;
    /// Starts watching for input that has no target.
    ArmAny {} -> ();
    /// Answers from inside the event's dispatch, before a navigation can take the document away.
    Landed {} -> Landing;
    /// Ends the watch once this many buttons were released or texts inserted, and then reads a field.
    Finished { endings: u8, read_back: Option<Handle> } -> Landing;
    /// Has `Finished` answer now. After a click, the browser holds its answer back until the next frame.
    Hurry {} -> ();
    /// Ends the watch, and lets the page's first reaction run.
    Disarm {} -> Landing;
    /// Ends a watch for which no input came.
    StandDown {} -> ();
    /// Says whether the page would see the key of `Stroke::test`. A plug-in or a list of the browser's may have the focus.
    ExpectTestKey {} -> bool;
    SawTestKey {} -> bool;
    /// Whether input that was not the agent's has come after this date.
    TouchedSince { date: u64 } -> bool;
    /// Scrolls an element into view and gives its box, or nothing if it is not drawn.
    Reveal { handle: Handle, align: Option<Align> } -> Option<[f64; 4]>;
    /// Carries a box out of a child frame.
    BoxThrough { frame: FrameId, inner: [f64; 4] } -> Option<[f64; 4]>;

    /// Until `EndAction`, changes count as reactions. Starting a watch does this too.
    BeginAction {} -> ();
    EndAction {} -> ();
    /// No if the page has time for its timers, and yet gets no frame.
    IsDrawing {} -> bool;
    /// Answers after the next frame. The action stays open for `ms`. If it `is_local`, with no answer from outside the page
    /// to be shown, the frame that has followed a click may do.
    WatchFrame { ms: u64, is_local: bool } -> FrameReport;
    /// Answers at the next change, or with false after `ms`.
    Changed { ms: u64, only_reactions: bool } -> bool;
    /// The milliseconds since a node last changed that does not do so all the time. It is 0 while the page says it is busy.
    StillFor {} -> u64;
    NextFrame {} -> ();
    /// Lets the tasks and zero timers run that the page has queued.
    NextTurn {} -> ();

    /// The field of one of these kinds that an element stands for, or else the element. Without one, the focused one.
    ReadField { handle: Option<Handle>, kinds: Vec<Kind> } -> Field;
    /// Reads a field once the page has had its turn to correct it.
    ReadBack { handle: Handle } -> Field;
    Focus { handle: Handle, selection: Selection } -> Focused;
    /// Says whether the element is without the focus now.
    Blur { handle: Handle } -> bool;
    /// The child frame that has the focus.
    FocusedFrame {} -> Option<FrameId>;
    /// None if the editor has put the selection elsewhere.
    SelectPart { editor: Handle, part: Handle, selection: Selection } -> Option<Split>;
    /// What an input would make of a value, tried on a copy.
    TryValue { handle: Handle, value: String } -> String;
    SetValue { handle: Handle, value: String } -> ();
    /// Puts all but the end of a text in the place of the selection. Gives the end, which is left for real input.
    InsertLines { handle: Handle, text: String } -> String;
    /// Takes indexes into the field's options.
    Choose { handle: Handle, chosen: Vec<usize> } -> ();
    /// Plays the event on the focused element, with this clipboard in place of the system's.
    ClipboardEvent { how: ClipboardUse, content: Clipboard } -> Clipped;

    AddPart { base64: String } -> ();
    DropParts {} -> ();
    /// Cuts the parts into files, each a name, a type and a size, for an input or a drop. Says whether they were taken.
    GiveFiles { handle: Handle, files: Vec<(String, String, u64)>, is_drop: bool } -> bool;
    BeginDownload { ms: u64 } -> ();
    /// The next one that the page asks for. Its bytes can be read until this is asked again.
    CaughtDownload {} -> Option<PageDownload>;
    /// Gives Base64.
    ReadDownload { start: u64, length: usize } -> String;
    EndDownload {} -> ();
    /// Keeps the file for `ReadDownload`, unless it is over the limit. None if the page may not read it.
    FetchFile { url: String, limit: u64 } -> Option<FetchedFile>;
    /// Sends a request as the page would. `AwaitCall` gives its response, with the body kept for `ReadDownload`.
    BeginCall { request: ApiCall } -> ();
    /// None if the page got no response that it may read.
    AwaitCall {} -> Option<ApiResponse>;
    /// What a frame or an object shows.
    EmbeddedAddress { handle: Handle } -> Option<String>;

    /// Finds what scrolls an element of a list. This and the next give none when that has left the page.
    BeginList { sample: Handle } -> Option<ListView>;
    /// Scrolls, and answers when the page has stopped drawing.
    ScrollList { offset: Option<f64>, left: Option<f64> } -> Option<ListView>;
    EndList {} -> ();

    ReadPerformance {} -> Performance;

    ReadViewport {} -> Viewport;
    /// Hides the mark of a controlled tab for `ms` at most.
    HideMark { ms: u64 } -> Viewport;
    ShowMark {} -> ();
    /// Hides only the agent's pointer, for `ms`.
    HidePointer { ms: u64 } -> Viewport;
    Highlight { handle: Handle, ms: u64 } -> ();
    ListScrollers { within: Option<Handle> } -> Scrollers;
    /// Without a pane, the page itself is scrolled.
    BeginCapture { pane: Option<Handle> } -> Measure;
    /// Scrolls, and gives the page a frame to see it and its images time to load.
    ScrollCapture { top: f64, left: f64 } -> Measure;
    /// Shows fixed headers in the first tile only, and fixed footers in the last.
    PrepareTile { is_first: bool, is_last: bool } -> Measure;
    /// Scrolls to a tile between the first and the last, and prepares it, without a wait. None if something in it needs one.
    RushTile { top: f64 } -> Option<Measure>;
    /// Whether the page has done nothing about that, so that a picture taken meanwhile is as good as a later one.
    StayedStill {} -> bool;
    /// Answers when the content gets longer, or after `ms`.
    Grown { ms: u64 } -> ();
    EndCapture {} -> ();
}

/// By media type.
pub type Clipboard = BTreeMap<String, String>;
