//! Sandboxes that leave `bsk` no way to its daemon.

use std::{
    io::ErrorKind,
    net::{Ipv4Addr, TcpListener},
};

use bsk_api::{Error, Reason};

pub const WAYS_OUT_OF_SANDBOX: &str = "ask your host for leave to run `bsk` outside the sandbox, or use the MCP server \
    `bsk mcp`, which hosts run outside it; another port or BSK_HOME does not help";

/// The error to give in place of any other, if this process may not use sockets.
pub fn sockets_denied() -> Option<Error> {
    let denial = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).err()?;
    let error = Reason::SocketsDenied.error(format!("a sandbox denies sockets to this process ({denial})"));
    (denial.kind() == ErrorKind::PermissionDenied).then(|| error.hint(WAYS_OUT_OF_SANDBOX))
}
