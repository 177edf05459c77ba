//! Room for a file that is too large for the worker's memory.

use crate::clock::Reply;

/// Numbered pieces of a file, on disk. They outlast the worker.
pub trait Spool {
    fn put(&self, file: &str, index: u32, bytes: &[u8]) -> Reply;
    fn get(&self, file: &str, index: u32) -> Reply<Vec<u8>>;
    /// Deletes all other files.
    fn keep_only(&self, files: Vec<String>) -> Reply;
}
