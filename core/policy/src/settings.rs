use serde::{Deserialize, Serialize};

use crate::Scope;

/// What the person has set in the popup.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub version: u32,
    pub confirm_borrow: bool,
    pub allow_help: bool,
    /// No Agent Window and no prompt takes the focus, whatever a command asks for.
    pub keep_in_background: bool,
    /// Every new session needs a purpose and a scope, and the person's approval of them.
    pub guarded: bool,
    /// A session that keeps within one of these is approved. Two are never joined, since the person has not seen that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remembered_scopes: Vec<Scope>,
    pub connect: bool,
    pub label: String,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            version: 1,
            confirm_borrow: true,
            allow_help: true,
            keep_in_background: false,
            guarded: false,
            remembered_scopes: Vec::new(),
            connect: true,
            label: String::new(),
        }
    }
}
