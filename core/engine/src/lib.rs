//! The extension's engine. It reaches the browser only through a [`bsk_driver::Driver`].
//!
//! Imports run one way: `app`, `commands`, `action`, `session`, `page`, `runtime`.

mod action;
mod app;
mod commands;
mod page;
mod runtime;
mod session;

pub use app::Engine;
