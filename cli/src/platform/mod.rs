//! Files, folders, the environment, processes and signals. Nothing here knows a command.

pub mod background;
mod draft;
mod environment;
mod files;
mod home;
pub mod input;
mod sandbox;
mod signals;

pub use self::{draft::*, environment::*, files::*, home::*, sandbox::*, signals::*};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
