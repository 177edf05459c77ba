//! The addresses that a browser announces to the daemon.

use crate::SessionId;

pub fn session(id: SessionId) -> String {
    format!("session:{id}")
}

/// Takes a browser's id or its label.
pub fn browser(name: &str) -> String {
    format!("browser:{}", name.trim().to_lowercase())
}
