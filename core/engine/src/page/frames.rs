//! A tab's frames, how far each has loaded, and their script contexts.

use std::collections::{BTreeMap, HashSet};

use bsk_api::navigate::WaitUntil;
use serde::Deserialize;

/// The name of the isolated world that stands in where Chrome lets no content script run.
pub const FALLBACK_WORLD: &str = "bsk";
/// How long a requested navigation may take to start. Some never do, such as one to `mailto:`.
const START_MS: u64 = 500;

/// The DevTools session of a frame in another process. The tab's own has none.
pub type Channel = Option<String>;

#[derive(Default)]
pub struct Frames {
    pub top: String,
    frames: BTreeMap<String, Frame>,
    contexts: Vec<Context>,
}

#[derive(Debug, Default)]
pub struct Frame {
    pub parent: Option<String>,
    pub url: String,
    /// Set when the frame is the root of another process.
    pub channel: Channel,
    pub stage: Option<WaitUntil>,
    /// Navigations that arrived, within a document or to a new one.
    pub commits: u64,
    pub documents: u64,
    pub pending: Option<Pending>,
    /// The pending navigation goes back or forward to another document.
    pub is_traversing: bool,
    /// When a navigation was last asked for.
    pub asked_at: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pending {
    Requested,
    Started,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WorldKind {
    Page,
    ContentScript,
    Fallback,
}

#[derive(Debug)]
pub struct Context {
    pub world: World,
    pub kind: WorldKind,
    pub origin: String,
    pub has_probe: bool,
    /// The child frames whose elements the probe knows.
    pub owners: HashSet<String>,
    /// The nodes whose click listeners the probe knows.
    pub listeners: HashSet<i64>,
    pub document: Option<String>,
}

/// A place to run a script. It names one document, so a script never lands in a later one.
#[derive(Debug, Clone, PartialEq)]
pub struct World {
    pub frame: String,
    pub channel: Channel,
    pub id: i64,
    pub unique_id: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameInfo {
    pub id: String,
    pub parent_id: Option<String>,
    pub url: String,
    #[serde(default)]
    pub url_fragment: String,
    pub unreachable_url: Option<String>,
    #[serde(default)]
    pub loader_id: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTree {
    pub frame: FrameInfo,
    #[serde(default)]
    pub child_frames: Vec<FrameTree>,
}

impl FrameInfo {
    /// An error page goes by the URL that failed.
    pub fn address(&self) -> String {
        self.unreachable_url.clone().unwrap_or_else(|| format!("{}{}", self.url, self.url_fragment))
    }
}

impl Frame {
    /// When to give up on the pending navigation if it has not started, or `u64::MAX` if it has.
    pub fn pending_until(&self) -> Option<u64> {
        self.pending.map(|pending| if pending == Pending::Started { u64::MAX } else { self.asked_at + START_MS })
    }

    pub fn is_navigating(&self, now: u64) -> bool {
        self.pending_until().is_some_and(|until| now < until)
    }

    pub fn asked(&mut self, now: u64, pending: Pending) {
        self.asked_at = now;
        if self.pending != Some(Pending::Started) {
            self.pending = Some(pending);
        }
    }

    pub fn moved_within_document(&mut self, url: String) {
        (self.url, self.commits) = (url, self.commits + 1);
        // A page may rewrite its URL while it is on its way to another.
        self.pending = self.pending.filter(|pending| *pending == Pending::Started);
    }

    pub fn stopped_loading(&mut self, now: u64) {
        self.pending = self.pending.filter(|pending| *pending == Pending::Requested);
        // A page from the back-forward cache stops loading before it is said to have arrived.
        if std::mem::take(&mut self.is_traversing) {
            self.asked(now, Pending::Requested);
        }
        self.stage = self.stage.max(Some(WaitUntil::Load));
    }
}

impl Frames {
    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.frames.get(id)
    }

    pub fn top(&self) -> Option<&Frame> {
        self.get(&self.top)
    }

    /// Events of one frame come in any order, so whichever is first makes the entry.
    pub fn entry(&mut self, id: &str) -> &mut Frame {
        self.frames.entry(id.into()).or_default()
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &Frame)> {
        self.frames.iter()
    }

    pub fn children(&self, parent: &str) -> Vec<String> {
        self.all().filter(|(_, frame)| frame.parent.as_deref() == Some(parent)).map(|(id, _)| id.clone()).collect()
    }

    /// The frame, its parent, and so on up to the top.
    pub fn lineage(&self, id: &str) -> Vec<String> {
        let parent = |id: &String| self.get(id)?.parent.clone();
        std::iter::successors(Some(id.to_string()), parent).take(self.frames.len().max(1)).collect()
    }

    pub fn channel_of(&self, id: &str) -> Channel {
        self.lineage(id).iter().find_map(|id| self.get(id)?.channel.clone())
    }

    pub fn channels(&self) -> Vec<Channel> {
        std::iter::once(None).chain(self.frames.values().filter_map(|frame| frame.channel.clone()).map(Some)).collect()
    }

    pub fn learn(&mut self, tree: &FrameTree) {
        let frame = self.entry(&tree.frame.id);
        frame.url = tree.frame.address();
        frame.parent = tree.frame.parent_id.clone().or(frame.parent.take());
        tree.child_frames.iter().for_each(|child| self.learn(child));
    }

    /// `restored` is for a document that comes back whole from the back-forward cache.
    pub fn committed(&mut self, info: &FrameInfo, restored: bool) {
        self.children(&info.id).iter().for_each(|child| self.remove(child));
        let frame = self.entry(&info.id);
        (frame.url, frame.pending, frame.is_traversing) = (info.address(), None, false);
        (frame.commits, frame.documents) = (frame.commits + 1, frame.documents + 1);
        frame.parent = info.parent_id.clone().or(frame.parent.take());
        frame.stage = Some(if restored { WaitUntil::NetworkIdle } else { WaitUntil::Commit });
    }

    pub fn remove(&mut self, id: &str) {
        self.frames.remove(id);
        self.children(id).iter().for_each(|child| self.remove(child));
    }

    pub fn channel_closed(&mut self, channel: &Channel) {
        self.drop_contexts(|world| world.channel == *channel);
        self.frames.values_mut().filter(|frame| frame.channel == *channel).for_each(|frame| frame.channel = None);
    }

    pub fn add_context(&mut self, world: World, kind: WorldKind, origin: String) {
        self.contexts.retain(|old| old.world.frame != world.frame || old.kind != kind);
        let (owners, listeners) = Default::default();
        self.contexts.push(Context { world, kind, origin, has_probe: false, owners, listeners, document: None });
    }

    pub fn drop_contexts(&mut self, is_gone: impl Fn(&World) -> bool) {
        self.contexts.retain(|context| !is_gone(&context.world));
    }

    pub fn context(&self, frame: &str, kind: WorldKind) -> Option<&Context> {
        self.contexts.iter().find(|context| context.world.frame == frame && context.kind == kind)
    }

    /// The world that has the frame's probe, or else the best one for it.
    pub fn probe_context(&self, frame: &str) -> Option<&Context> {
        let fallback = self.context(frame, WorldKind::Fallback);
        fallback.or_else(|| self.context(frame, WorldKind::ContentScript))
    }

    pub fn context_mut(&mut self, world: &World) -> Option<&mut Context> {
        self.contexts.iter_mut().find(|context| context.world == *world)
    }

    pub fn probed(&self) -> Vec<World> {
        self.contexts.iter().filter(|context| context.has_probe).map(|context| context.world.clone()).collect()
    }
}
