//! The extension's engine. It reaches the browser only through [`Host`], and a tab only through a grant from the policy.

mod act;
mod activity;
mod blank;
mod call;
mod capture;
mod chrome;
mod commands;
mod dispatch;
mod engine;
mod events;
mod host;
mod keeper;
mod link;
mod locate;
mod mask;
mod observe;
mod page;
mod pairing;
mod probe;
mod record;
mod sites;
mod store;
mod tab;
mod ui;
mod zoom;

pub use engine::Engine;
pub use host::{About, Host, SocketEvent, Task};
