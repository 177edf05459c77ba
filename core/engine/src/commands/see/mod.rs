//! The commands that read a page.

mod evaluate;
mod html;
mod logs;
mod observe;

pub use self::observe::{first_look, glance};
