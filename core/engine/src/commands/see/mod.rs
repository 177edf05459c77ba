//! The commands that read a page.

mod evaluate;
mod extract;
mod html;
pub mod logs;
mod observe;
mod read;

pub use self::observe::{first_look, glance};
