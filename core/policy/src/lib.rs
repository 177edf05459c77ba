//! Who may do what. This is plain data without I/O or a clock.
//!
//! Callers record wishes here (borrow this tab, stop that session). [`Policy::plan`] then compares the wishes with a
//! snapshot of the browser and names the next step. Recovery after a restart is the same loop.

pub mod barrier;
pub mod browser;
mod offer;
mod origin;
mod outgoing;
mod pause;
pub mod placement;
mod policy;
mod request;
pub mod scope;
mod session;
mod settings;
pub mod sites;
mod tabs;
pub mod urls;

pub use crate::{
    offer::{Offer, Point},
    outgoing::{Carrier, Outgoing},
    pause::{Pause, Resumed},
    policy::{Logged, Milestone, Policy, Purpose, Record, Ruling, Run, Sender, Step},
    request::{Answer, Ask, Change, LoanTerms, Request, Ticket, Verdict},
    scope::Scope,
    session::{Ending, Idled, Options, Session},
    settings::Settings,
};
