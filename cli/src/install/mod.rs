//! What `bsk` puts on this machine: the extension, the skill, and its own later releases.

pub mod extension;
pub mod mcp;
pub mod release;
pub mod skill;
pub mod swap;
