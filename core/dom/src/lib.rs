//! The page model. It takes the raw facts of a page and gives them meaning, and it knows no browser.

mod abridge;
pub mod choices;
mod control;
pub mod describe;
pub mod diff;
mod emphasis;
pub mod facts;
mod flow;
mod invisible;
mod kinds;
mod lines;
pub mod markdown;
pub mod mask;
mod names;
pub mod outline;
mod partial;
pub mod parts;
pub mod pdfs;
mod pieces;
#[cfg(test)]
mod proptests;
mod records;
pub mod report;
mod roles;
pub mod rows;
pub mod search;
pub mod skim;
pub mod targets;
mod tree;
pub mod view;

pub use crate::{
    control::FOCUSED,
    lines::Line,
    tree::{Doc, DocumentId, FrameId, Known, Node},
};
