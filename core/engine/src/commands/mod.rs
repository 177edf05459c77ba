//! The commands that are neither input nor pictures.

mod dialog;
pub mod emulate;
mod evaluate;
mod help;
mod logs;
mod navigate;
mod see;
mod session;
mod tabs;
mod wait;
