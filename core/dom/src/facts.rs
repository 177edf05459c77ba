//! The raw facts that `walk.js` reports.
//!
//! Nodes come in document order as four numbers each: the parent's index, the index of its tag or text in `strings`,
//! its flags, and the index of its entry in `extras`. A missing parent or entry is -1. Further roots after the first
//! are hidden elements that name others.

use std::collections::BTreeMap;

use serde::Deserialize;

pub mod flag {
    pub const TEXT: u32 = 1;
    pub const BLOCK: u32 = 1 << 1;
    /// Clipped, too small, or out of reach. A screen reader still gets it.
    pub const UNSEEN: u32 = 1 << 2;
    pub const HIDDEN: u32 = 1 << 3;
    pub const ON_SCREEN: u32 = 1 << 4;
    /// It stands to the right of its previous sibling.
    pub const BESIDE: u32 = 1 << 5;
    /// The pointer turns into a hand here, and does not over the parent.
    pub const POINTER: u32 = 1 << 6;
    pub const HANDLER: u32 = 1 << 7;
    /// A text whose white space is kept.
    pub const PRE: u32 = 1 << 8;
    pub const FOCUSED: u32 = 1 << 9;
    pub const CHECKED: u32 = 1 << 10;
    pub const MIXED: u32 = 1 << 11;
    pub const DISABLED: u32 = 1 << 12;
    pub const INVALID: u32 = 1 << 13;
    pub const EDITABLE: u32 = 1 << 14;
    pub const HOVER: u32 = 1 << 15;
    pub const HREF: u32 = 1 << 16;
    /// An inline box, which a name sets off with spaces.
    pub const SPACED: u32 = 1 << 17;
    /// Transparent.
    pub const FADED: u32 = 1 << 18;
    /// A text whose white space is kept, in a monospaced font.
    pub const CODE: u32 = 1 << 19;

    pub const BOLD: u32 = 1 << 20;
    pub const STRUCK: u32 = 1 << 21;
    /// It is built like the sibling before or after it.
    pub const ALIKE: u32 = 1 << 22;
    /// A text that keeps changing by itself.
    pub const TICKING: u32 = 1 << 23;
    /// It can be pointed at although a modal is open.
    pub const ON_TOP: u32 = 1 << 24;
    /// The pointer turns into a grabbing hand here, and does not over the parent.
    pub const GRAB: u32 = 1 << 25;
    pub const INERT: u32 = 1 << 26;
    /// It has a `tabindex`.
    pub const FOCUSABLE: u32 = 1 << 27;
    /// Those that a walk may report.
    pub const REPORTED: u32 = (1 << 28) - 1;

    // Derived here, for the node and all below it.
    pub const HAS_TEXT: u32 = 1 << 28;
    pub const HAS_GRID: u32 = 1 << 29;
    /// Text that is not code.
    pub const HAS_PROSE: u32 = 1 << 31;
    // Derived here, for what is below it only.
    pub const HOLDS_CONTROL: u32 = 1 << 30;
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default)]
pub struct Facts {
    pub(crate) nodes: Vec<i32>,
    pub(crate) strings: Vec<String>,
    #[cfg_attr(feature = "ts", ts(type = "Partial<Extra>[]"))]
    pub(crate) extras: Vec<Extra>,
    /// The index, left, top and height of each box but the plain cells of tables, in the viewport. Only with `content`.
    pub(crate) places: Vec<(usize, f64, f64, f64)>,
    pub(crate) modal: Option<usize>,
    pub(crate) picked: Vec<Option<usize>>,
    /// The offset, the window's height and the page's.
    pub scroll: [i64; 3],
    pub gaps: Vec<Gap>,
    pub title: String,
    /// The toasts and alerts that have shown since the last look, or without a look since the action began.
    pub notices: Vec<String>,
    /// Stands for the classes and styles of what is on the screen.
    pub styling: u32,
    /// The page says or shows that it is at work.
    #[serde(rename = "isBusy")]
    pub is_busy: bool,
    /// Its metadata say that it is an article. Only with `content`.
    #[serde(rename = "isArticle")]
    pub(crate) is_article: bool,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default)]
pub struct Extra {
    #[serde(rename = "a")]
    pub(crate) attributes: BTreeMap<String, String>,
    #[serde(rename = "ref")]
    pub(crate) reference: Option<u32>,
    pub(crate) value: Option<String>,
    pub(crate) clues: String,
    /// The class or id of a control without text.
    pub class: Option<String>,
    /// Stands for a link's address, or for an attribute such as `data-id`.
    pub(crate) key: Option<u32>,
    /// Its value was entered, and did not come with the page.
    #[serde(rename = "isTyped")]
    pub(crate) is_typed: bool,
    pub(crate) marked: Option<Marked>,
    pub(crate) shift: Option<Shift>,
    /// The number before an item of a list, as it is shown.
    pub(crate) marker: Option<String>,
    pub(crate) terminal: Option<Terminal>,
    /// A swatch's, as `#rrggbb`.
    pub(crate) color: Option<String>,
    /// Stands for a control's colours.
    pub(crate) look: Option<u32>,
    /// Stands for what a canvas shows. It is 0 if that cannot be read.
    pub paint: Option<u32>,
    /// Why the browser finds the value invalid.
    pub problem: Option<String>,
    pub options: Vec<SelectOption>,
    pub labels: Vec<usize>,
    /// The targets of `aria-labelledby`.
    pub by: Vec<usize>,
    #[serde(rename = "for")]
    pub control: Option<usize>,
    pub(crate) frame: Option<String>,
    /// How far it is scrolled, and how far it can be.
    pub scroll: Option<[i64; 2]>,
    pub undrawn: Undrawn,
    #[serde(rename = "box")]
    pub bounds: Option<[f64; 4]>,
    pub(crate) parts: Vec<Part>,
}

/// Some rows of a long list. They keep their id for as long as they have not changed.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Part {
    pub(crate) id: u32,
    /// The index that its first node has, or would have.
    pub(crate) start: usize,
    /// Its nodes are left out.
    pub(crate) is_kept: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(
    feature = "ts",
    derive(ts_rs::TS),
    ts(type = "[label: string, value: string, selected: boolean, disabled: boolean]")
)]
pub struct SelectOption {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

/// A state that shows by style: where a drawn switch stands, or a class such as `active`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Marked {
    On,
    Off,
    Chosen,
}

/// How a piece of a line is set off from the rest. `Apart` is by its size or by a margin.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Shift {
    Raised,
    Lowered,
    Apart,
}

/// The value of a terminal that is painted on a canvas is not known, unless its library tells it.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Terminal {
    Drawn,
    Painted,
}

/// What `undrawn.js` measured: the blank room around the drawn rows, and the height of one.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(default)]
pub struct Undrawn {
    pub(crate) above: f64,
    pub(crate) below: f64,
    pub(crate) row: f64,
    /// Marks that stand for folded or undrawn text.
    pub(crate) placeholders: usize,
}

/// Something that the walk left out.
#[derive(Debug, Clone, Copy, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    Text,
    Size,
    Depth,
    Pdf,
    Loading,
    Options,
}

impl Gap {
    pub fn is_pdf(self) -> bool {
        matches!(self, Gap::Pdf)
    }
    pub fn explain(self) -> &'static str {
        match self {
            Gap::Text => "text is cut after 100,000 characters in one node, or 6 million in the page",
            Gap::Size => "the page is cut after a million nodes",
            Gap::Depth => "what is nested over 400 levels deep is shown as text, without its controls",
            Gap::Pdf => "this is a PDF; `bsk read` gives its text, and `bsk download` saves it",
            Gap::Loading => "the page is still loading",
            Gap::Options => "a select has over 5,000 options, and only those are listed and can be chosen",
        }
    }
}
