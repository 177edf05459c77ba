//! The inside of the daemon: it listens, authenticates and routes. It knows no command and holds no session, so it may
//! die at any moment.

mod browser;
mod caller;
pub mod ipc;
pub mod loopback;
pub mod pairings;
mod recent;
mod router;
mod server;
mod system;
pub mod tls;

pub use crate::{
    router::Config,
    server::{Listeners, serve},
    system::{bind, random_token},
};
