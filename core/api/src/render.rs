//! What the caller's side must know of a result.

/// The text form of a result.
pub trait Render {
    fn text(&self, command: &str) -> String;

    /// Set when the command exits with 0 by contract but did not do its job. It goes to stderr and stops a batch.
    fn shortfall(&self) -> Option<String> {
        None
    }
}
