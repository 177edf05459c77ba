//! The real `bsk` in a temporary home, with its real daemon or with a stand-in that the test speaks for.
#![cfg(unix)]

mod batch;
mod calls;
mod daemon;
mod files;
mod mcp;
mod skill;
mod support;
