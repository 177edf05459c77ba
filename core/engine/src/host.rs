use std::pin::Pin;

pub type Task<T = ()> = Pin<Box<dyn Future<Output = T>>>;

/// All that the engine needs of its surroundings.
pub trait Host {
    fn about(&self) -> About;

    /// Milliseconds since the Unix epoch.
    fn now(&self) -> u64;

    fn random(&self, bytes: &mut [u8]);

    /// Dropping the task clears its timer.
    fn sleep(&self, ms: u64) -> Task;

    fn spawn(&self, task: Task);

    /// Calls `chrome.<api>` with a JSON array of arguments, at once: calls made in a row reach the browser in that
    /// order. The task gives the result as JSON, or Chrome's error message.
    fn call(&self, api: &str, arguments: &str) -> Task<Result<String, String>>;

    /// The body of any answer, or nothing when there was no answer.
    fn fetch(&self, method: &str, url: &str) -> Task<Option<String>>;

    /// Opens the one WebSocket, in place of an earlier one. Its events go to [`crate::Engine::on_socket`].
    fn open_socket(&self, url: &str);

    fn send(&self, bytes: &[u8]);

    /// No event follows.
    fn close_socket(&self);
}

#[derive(Debug, Clone, Default)]
pub struct About {
    /// `chrome-extension://<id>`
    pub origin: String,
    pub extension_version: String,
    pub user_agent: String,
}

#[derive(Debug)]
pub enum SocketEvent {
    Opened,
    Message(Vec<u8>),
    Closed,
}

impl About {
    /// The browser's name and version.
    pub(crate) fn browser(&self) -> (&'static str, &str) {
        let version = |token| self.user_agent.split_once(token).and_then(|(_, rest)| rest.split(' ').next());
        let known = [("Edge", "Edg/"), ("Opera", "OPR/"), ("Chrome", "Chrome/")];
        known.into_iter().find_map(|(name, token)| Some((name, version(token)?))).unwrap_or(("Chromium", ""))
    }

    pub(crate) fn is_headless(&self) -> bool {
        self.user_agent.contains("Headless")
    }

    pub(crate) fn is_mac(&self) -> bool {
        self.user_agent.contains("Macintosh")
    }
}
