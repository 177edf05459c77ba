use serde::{Deserialize, Serialize};

/// What the person has set in the popup.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub version: u32,
    pub confirm_borrow: bool,
    pub allow_help: bool,
    /// No Agent Window and no prompt takes the focus, whatever a command asks for.
    pub keep_in_background: bool,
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
            connect: true,
            label: String::new(),
        }
    }
}
