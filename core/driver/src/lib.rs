//! What the engine needs from a browser, in the engine's own terms.
//!
//! Every method does its first step when it is called, not when its reply is awaited. So calls made in a row reach the
//! browser in that order, and a reply that is of no interest can be dropped.

mod boxes;
mod browser;
mod clock;
mod event;
mod json;
mod keyboard;
mod page;
mod pdf;
pub mod probe;
mod spool;
mod watched;

use std::rc::Rc;

pub use bsk_dom::{DocumentId, FrameId};

pub use crate::{
    boxes::*, browser::*, clock::*, event::*, json::*, keyboard::*, page::*, pdf::*, spool::*, watched::Watched,
};

pub struct Driver {
    pub about: About,
    pub clock: Rc<dyn Clock>,
    pub socket: Rc<dyn Socket>,
    pub extension: Rc<dyn Extension>,
    pub tabs: Rc<dyn Tabs>,
    pub pages: Rc<dyn Pages>,
    pub pdf_reader: Rc<dyn PdfReader>,
    pub spool: Rc<dyn Spool>,
}
