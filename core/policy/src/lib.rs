//! Who may do what. This is plain data without I/O or a clock.
//!
//! Callers record wishes here (borrow this tab, stop that session). [`Policy::plan`] then compares the wishes with a
//! snapshot of the browser and names the next step. Recovery after a restart is the same loop.

pub mod browser;
mod origin;
mod policy;
mod request;
pub mod scope;
mod session;
mod settings;
pub mod sites;
mod tabs;

pub use crate::{
    policy::{Policy, Purpose, Run, Step},
    request::{Ask, Request, Ticket, Verdict},
    session::{Ending, Lapse, Options, Pause, Session},
    settings::Settings,
};
