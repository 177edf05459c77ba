//! Who may do what. This is plain data without I/O or a clock.
//!
//! Callers record wishes here (borrow this tab, stop that session). [`Policy::plan`] then compares the wishes with a
//! snapshot of the browser and names the next step. Recovery after a restart is the same loop.

pub mod browser;
mod offer;
mod origin;
mod pause;
pub mod placement;
mod policy;
mod request;
pub mod scope;
mod session;
mod settings;
pub mod sites;
mod tabs;

pub use crate::{
    offer::{Offer, Point},
    pause::{Pause, Resumed},
    policy::{Logged, Milestone, Policy, Purpose, Record, Run, Step},
    request::{Ask, LoanTerms, Request, Ticket, Verdict},
    session::{Ending, Idled, Options, Session},
    settings::Settings,
};
