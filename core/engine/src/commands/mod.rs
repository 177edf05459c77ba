//! Every command of the catalog, in a folder for each of its groups.

mod act;
pub mod capture;
mod debug;
mod fetch;
mod navigate;
mod record;
mod see;
pub mod session;

use bsk_api::{Command, Result};

use crate::session::Call;

/// What a command does in the browser.
pub trait Run: Command {
    /// Whether it gets a line in the activity log.
    const IS_LOGGED: bool = true;
    /// Whether the session's secrets are masked in its result.
    const IS_MASKED: bool = true;
    /// Whether it may run while the person is helping, to wait for that.
    const AWAITS_HELP: bool = false;

    /// Whether its reply tells of the person's new offers.
    const TELLS_OFFERS: bool = true;

    async fn run(self, call: &Call) -> Result<Self::Output>;
}
