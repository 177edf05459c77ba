//! The page model. It takes the raw facts of a page and gives them meaning, and it knows no browser.

mod control;
pub mod describe;
pub mod diff;
pub mod facts;
mod lines;
pub mod markdown;
pub mod mask;
mod names;
pub mod outline;
mod partial;
#[cfg(test)]
mod proptests;
mod roles;
pub mod rows;
pub mod search;
mod tree;
pub mod view;

pub use crate::{
    control::FOCUSED,
    lines::Line,
    tree::{Doc, DocumentId, FrameId, Node},
};
