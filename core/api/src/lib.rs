//! Every browser command, defined once: its parameters, its result and the result's text form. Nothing here does I/O.

#[macro_use]
mod define;

pub mod act;
pub mod activity;
pub mod address;
pub mod capture;
mod catalog;
mod error;
pub mod extract;
pub mod help;
mod local;
pub mod navigate;
pub mod network;
pub mod page_tool;
mod reason;
pub mod record;
mod render;
pub mod report;
pub mod route;
pub mod see;
pub mod session;
pub mod tab;
mod target;
pub mod text;
pub mod trace;
mod values;
pub mod video;
pub mod vitals;

pub use catalog::{Class, Command, Reply, Request, Route, Spec};
pub use error::{EffectState, Error, Notice, Result, Wait};
pub use local::{Files, Local, RowFormat, SessionRole, Tool};
pub use reason::{Code, Reason};
pub use render::{Render, Shows};
pub use target::{Target, TargetArgs};
pub use values::{Millis, Modifiers, Point, Ref, SessionId, TabId, WindowId};
