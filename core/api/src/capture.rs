//! Pictures, PDFs, and the device that a tab poses as.

use std::path::PathBuf;

pub use crate::local::Format;
use crate::{Files, Local, Millis, Render, TabId, TargetArgs, Tool};

pub const JPEG_QUALITY: u8 = 80;

words! {
    pub enum Extent { Follow = "follow", Current = "current" }
    pub enum Connection { Offline = "offline", Slow3g = "slow-3g", Fast3g = "fast-3g", Fast4g = "4g", Normal = "normal" }
    pub enum ColorScheme { Light = "light", Dark = "dark" }
}

params! {
    pub struct Screenshot {
        #[command(flatten)]
        pub on: TargetArgs,
        /// Scroll through the whole page and capture all of it (the timeout is then 2m)
        #[serde(default)]
        #[arg(long)]
        pub full_page: bool,
        /// Keep up with appended content, or stop at the starting height [default: follow]
        #[arg(long, requires = "full_page")]
        pub scope: Option<Extent>,
        /// Label the controls with their refs, and print a legend
        #[serde(default)]
        #[arg(long, conflicts_with = "full_page")]
        pub annotate: bool,
        /// For watching a session: the viewport as it is, without waiting for its running command or keeping it from expiring
        #[serde(default)]
        #[arg(long, conflicts_with_all = ["full_page", "annotate", "target", "reference", "selector"])]
        pub peek: bool,
        /// [default: jpeg if --out ends in .jpg or .jpeg, or else png]
        #[arg(long)]
        pub format: Option<Format>,
        /// For a model to look at: in CSS pixels, and at most 1568 on a side
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub fit: bool,
        /// Where to save it [default: a new file in the temporary folder]
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
    }

    pub struct Pdf {
        /// Where to save it [default: a new file in the temporary folder]
        #[serde(default, skip_serializing)]
        #[arg(long)]
        pub out: Option<PathBuf>,
    }

    pub struct Emulate {
        /// iphone-14, iphone-14-pro-max, iphone-se, pixel-7, galaxy-s23, ipad-mini or galaxy-tab-s8
        #[arg(long)]
        pub device: Option<String>,
        /// The viewport's width in CSS pixels
        #[arg(long)]
        pub width: Option<u32>,
        /// The viewport's height in CSS pixels
        #[arg(long)]
        pub height: Option<u32>,
        /// The device pixel ratio
        #[arg(long)]
        pub dpr: Option<f64>,
        /// Lay the page out as a phone does
        #[serde(default)]
        #[arg(long, conflicts_with = "no_mobile")]
        pub mobile: bool,
        /// Lay the page out as a desktop does
        #[serde(default)]
        #[arg(long)]
        pub no_mobile: bool,
        /// The user agent
        #[arg(long)]
        pub ua: Option<String>,
        /// The Accept-Language header
        #[arg(long)]
        pub accept_language: Option<String>,
        /// Report a touch screen
        #[serde(default)]
        #[arg(long, conflicts_with = "no_touch")]
        pub touch: bool,
        /// Report no touch screen
        #[serde(default)]
        #[arg(long)]
        pub no_touch: bool,
        /// 1 to 16
        #[arg(long)]
        pub max_touch_points: Option<u8>,
        /// How fast the network is
        #[arg(long)]
        pub network: Option<Connection>,
        /// The same as --network offline
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        #[arg(long, conflicts_with = "network")]
        pub offline: bool,
        /// The colour scheme that the person prefers
        #[arg(long, alias = "colour-scheme")]
        pub color_scheme: Option<ColorScheme>,
        /// Such as Asia/Tokyo
        #[arg(long, alias = "time-zone")]
        pub timezone: Option<String>,
        /// Such as de-DE; it is also the default of --accept-language
        #[arg(long)]
        pub locale: Option<String>,
        /// End all emulation in this tab
        #[serde(default)]
        #[arg(long)]
        pub off: bool,
    }
}

impl Local for Screenshot {
    const TOOL: Option<Tool> = Some(Tool::Screenshot);

    fn missing(&self) -> Option<&'static str> {
        // Clap does not ask for a flag that conflicts with a given one.
        (self.scope.is_some() && !self.full_page && !self.annotate).then_some("full_page")
    }

    fn files(&mut self) -> Files<'_> {
        let ending = self.out.as_ref().and_then(|out| out.extension()).map(|own| own.to_ascii_lowercase());
        let is_named_jpeg = ending.is_some_and(|own| own == "jpg" || own == "jpeg");
        let format = self.format.unwrap_or(if is_named_jpeg { Format::Jpeg } else { Format::Png });
        // A picture that is yet to be shrunk comes without loss.
        self.format = Some(format).filter(|own| *own == Format::Jpeg && !self.fit);
        Files::ReceivePicture { out: self.out.as_deref(), fit: self.fit, format }
    }

    fn timeout(&self) -> Option<Millis> {
        self.full_page.then_some(Millis(120_000))
    }

    fn is_peek(&self) -> bool {
        self.peek
    }

    fn needs(&self, _: bool) -> (u16, u16) {
        (0, if self.full_page { 3 } else { 0 })
    }
}

impl Local for Pdf {
    const TOOL: Option<Tool> = Some(Tool::Screenshot);

    fn files(&mut self) -> Files<'_> {
        Files::Receive { out: self.out.as_deref(), extension: "pdf" }
    }
}

impl Local for Emulate {}

data! {
    pub struct Picture {
        pub tab_id: TabId,
        pub width: u32,
        pub height: u32,
        pub format: String,
        #[serde(default)]
        pub path: String,
        pub byte_size: u64,
        /// Multiply image pixels by this to get the CSS pixels that `click --at` takes.
        pub scale: f64,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub legend: Vec<String>,
        /// What a long screenshot lacks.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub gap: Option<String>,
        /// With `--fit`: where the picture is in its full size, if fitting has made it too small to read.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub original: Option<String>,
        /// For `bsk` alone: bytes that replace the file's first ones. A PNG starts with a height that is known last.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[cfg_attr(feature = "cli", schemars(skip))]
        pub head: Vec<u8>,
    }

    pub struct Printed {
        pub tab_id: TabId,
        #[serde(default)]
        pub path: String,
        pub byte_size: u64,
    }

    /// News of a long transfer.
    pub struct Progress {
        pub done: u64,
        /// It is 0 while that is not known.
        pub total: u64,
        /// They count the rows of a list, and not of pixels.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub is_rows: bool,
    }

    #[derive(Default, PartialEq)]
    pub struct Emulation {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub width: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub height: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub dpr: Option<f64>,
        pub mobile: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub ua: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub accept_language: Option<String>,
        pub touch: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub max_touch_points: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub network: Option<Connection>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub color_scheme: Option<ColorScheme>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub timezone: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub locale: Option<String>,
    }

    pub struct Emulated {
        pub tab_id: TabId,
        pub cleared: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub applied: Option<Emulation>,
    }
}

impl Render for Picture {
    fn text(&self, _: &str) -> String {
        self.legend.iter().fold(self.path.clone(), |out, line| out + "\n" + line)
    }

    fn shortfall(&self) -> Option<String> {
        self.gap.clone()
    }

    fn remark(&self) -> Option<String> {
        let Picture { width, height, scale, original, .. } = self;
        let whole = original.as_ref().map(|path| format!("; it is shrunk a lot, and {path} has it in full size"));
        let scale = (scale * 1000.0).round() / 1000.0;
        Some(format!("{width}x{height} px; `at` takes pixels times {scale}{}", whole.unwrap_or_default()))
    }
}

impl Render for Printed {
    fn text(&self, _: &str) -> String {
        self.path.clone()
    }
}

impl Render for Emulated {
    fn text(&self, command: &str) -> String {
        let applied = self.applied.as_ref().and_then(|applied| serde_json::to_string(applied).ok());
        format!("{command} ok tab={} {}", self.tab_id, applied.as_deref().unwrap_or("cleared"))
    }
}
