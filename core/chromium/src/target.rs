//! The debugger's view of one tab: its processes and script contexts, and the sending of messages to them.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap, HashSet},
    iter,
    rc::Rc,
};

use bsk_api::{TabId, capture::Emulation};
use bsk_driver::{
    DocumentId, Event, FrameId, Interception, NEVER, PageEvent, Permit, Reply, Task, Token, Watched, parsed,
};
use futures_util::TryFutureExt;
use serde_json::json;

use crate::{
    cdp::{Channel, Command},
    chrome::{Chrome, at_once},
    errors::{self, Refusal},
};

const MAX_RESENDS: usize = 3;

pub struct Targets {
    chrome: Rc<Chrome>,
    pub all: RefCell<HashMap<TabId, Rc<Target>>>,
}

pub struct Target {
    pub tab: TabId,
    pub chrome: Rc<Chrome>,
    pub state: Watched<State>,
    pub scales: Cell<Scales>,
}

/// Input is given in CSS pixels. Chrome counts in others once a site is zoomed or a page is shown small.
#[derive(Clone, Copy)]
pub struct Scales {
    pub place: f64,
    pub wheel: f64,
}

impl Default for Scales {
    fn default() -> Self {
        Scales { place: 1.0, wheel: 1.0 }
    }
}

#[derive(Default)]
pub struct State {
    pub link: Link,
    pub knows_top: bool,
    /// For a video, or only to keep it drawing.
    pub is_filmed: bool,
    /// The content script is on its way to a new document.
    pub is_injecting: bool,
    pub emulation: Option<Emulation>,
    pub interception: Interception,
    /// By the ids of their requests.
    pub parked: HashMap<String, Parked>,
    pub service_workers: Vec<Channel>,
    /// The loader of the latest reload of each frame.
    pub reloads: HashMap<FrameId, String>,
    /// The loader of the top frame's document. It outlasts a drop, and so shows whether a commit was missed.
    pub top_loader: Option<String>,
    /// Each frame's parent, and its channel if it is the root of another process.
    frames: BTreeMap<FrameId, (Option<FrameId>, Channel)>,
    pub contexts: Vec<Context>,
}

/// A request that waits for the person. See `interception.rs`.
pub struct Parked {
    pub url: String,
    pub channel: Channel,
    pub stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Failing,
    Parked,
    Released,
    Sent,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Link {
    #[default]
    Detached,
    Attaching,
    Attached,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum WorldKind {
    #[default]
    Page,
    ContentScript,
    /// An isolated world that stands in where Chrome lets no content script run.
    Fallback,
}

/// A place to run a script, in one document.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct World {
    pub frame: FrameId,
    pub channel: Channel,
    pub id: i64,
    pub unique_id: String,
}

#[derive(Default)]
pub struct Context {
    pub world: World,
    pub kind: WorldKind,
    pub origin: String,
    pub has_probe: bool,
    pub is_bound: bool,
    /// Of a page's own context: the hooks came before its scripts, or DevTools has been asked for the listeners since.
    pub knows_listeners: bool,
    /// The child frames whose elements the probe knows.
    pub introduced: HashSet<FrameId>,
}

/// A command whose reply is of no interest.
#[derive(Clone)]
pub struct Message {
    method: &'static str,
    params: String,
}

impl<C: Command> From<C> for Message {
    fn from(command: C) -> Message {
        Message { method: C::METHOD, params: serde_json::to_string(&command).unwrap_or_default() }
    }
}

/// A token for something that only one channel knows.
pub fn pack(id: &str, channel: &Channel) -> Token {
    Token(format!("{id} {}", channel.as_deref().unwrap_or_default()))
}

pub fn unpack(token: &str) -> (String, Channel) {
    let (id, channel) = token.rsplit_once(' ').unwrap_or_default();
    (id.into(), (!channel.is_empty()).then(|| channel.into()))
}

impl World {
    pub fn document(&self) -> DocumentId {
        let Token(token) = pack(&format!("{} {}", self.id, self.unique_id), &self.channel);
        DocumentId { frame: self.frame.clone(), token }
    }

    pub fn of(document: &DocumentId) -> World {
        let (ids, channel) = unpack(&document.token);
        let (id, unique_id) = ids.split_once(' ').unwrap_or_default();
        World { frame: document.frame.clone(), channel, id: id.parse().unwrap_or(0), unique_id: unique_id.into() }
    }
}

impl State {
    /// Events of one frame come in any order, so whichever is first makes the entry.
    pub fn note_frame(&mut self, frame: &str, parent: Option<FrameId>, channel: Channel) {
        let known = self.frames.entry(frame.into()).or_default();
        *known = (parent.or(known.0.take()), channel.or(known.1.take()));
    }

    pub fn forget_children(&mut self, frame: &str) {
        let children = self.frames.iter().filter(|(_, (parent, _))| parent.as_deref() == Some(frame));
        Vec::from_iter(children.map(|(child, _)| child.clone())).iter().for_each(|child| self.forget_frame(child));
    }

    pub fn forget_frame(&mut self, frame: &str) {
        self.frames.remove(frame);
        self.reloads.remove(frame);
        self.forget_children(frame);
    }

    pub fn channel_of(&self, frame: &str) -> Channel {
        let lineage = iter::successors(self.frames.get(frame), |(parent, _)| self.frames.get(parent.as_ref()?));
        lineage.take(self.frames.len()).find_map(|(_, channel)| channel.clone())
    }

    pub fn is_rooted_elsewhere(&self, frame: &str, channel: &Channel) -> bool {
        self.frames.get(frame).is_some_and(|(_, own)| own.is_some() && own != channel)
    }

    pub fn frame_ids(&self) -> Vec<FrameId> {
        self.frames.keys().cloned().collect()
    }

    pub fn channels(&self) -> Vec<Channel> {
        iter::once(None).chain(self.frames.values().filter_map(|(_, channel)| channel.clone()).map(Some)).collect()
    }

    pub fn close_channel(&mut self, closed: &Channel) {
        self.contexts.retain(|context| context.world.channel != *closed);
        self.service_workers.retain(|channel| channel != closed);
        self.frames.values_mut().filter(|(_, channel)| channel == closed).for_each(|(_, channel)| *channel = None);
    }

    pub fn context(&self, frame: &str, kind: WorldKind) -> Option<&Context> {
        self.contexts.iter().find(|context| context.world.frame == frame && context.kind == kind)
    }

    pub fn context_mut(&mut self, world: &World) -> Option<&mut Context> {
        self.contexts.iter_mut().find(|context| context.world == *world)
    }
}

impl Targets {
    pub fn new(chrome: Rc<Chrome>) -> Targets {
        Targets { chrome, all: RefCell::default() }
    }

    /// A tab that is not attached gets a target that nothing keeps.
    pub fn get(&self, tab: TabId) -> Rc<Target> {
        let fresh =
            || Rc::new(Target { tab, chrome: self.chrome.clone(), state: Watched::default(), scales: Cell::default() });
        self.all.borrow().get(&tab).cloned().unwrap_or_else(fresh)
    }

    pub fn keep(&self, tab: TabId) -> Rc<Target> {
        let target = self.get(tab);
        self.all.borrow_mut().insert(tab, target.clone());
        target
    }
}

impl Target {
    pub fn emit(&self, event: PageEvent) {
        self.chrome.emit(Event::Page(self.tab, event));
    }

    /// A message without a permit, for setting the tab up and for letting it go.
    pub fn post(&self, channel: &Channel, message: impl Into<Message>) -> Task<Result<String, String>> {
        self.post_message(channel, &message.into())
    }

    fn post_message(&self, channel: &Channel, Message { method, params }: &Message) -> Task<Result<String, String>> {
        let session = channel.as_ref().map(|channel| format!(",\"sessionId\":{}", json!(channel))).unwrap_or_default();
        let arguments = format!("[{{\"tabId\":{}{session}}},\"{method}\",{params}]", self.tab);
        self.chrome.call_raw("debugger.sendCommand", &arguments)
    }

    /// Chrome throws the debugger off a page that gets a frame of another extension.
    pub fn on_dropped(&self) {
        if self.state.read().link == Link::Attached {
            let mut state = self.state.write();
            (state.link, state.is_filmed) = (Link::Attaching, false);
            state.channels().iter().for_each(|channel| state.close_channel(channel));
            drop(state);
            self.emit(PageEvent::Dropped);
        }
    }
}

/// Sends for a command. Every message asks the permit first.
#[derive(Clone)]
pub struct Sender {
    pub target: Rc<Target>,
    pub permit: Permit,
}

impl Sender {
    /// For work of several messages.
    pub fn begin<T: 'static>(&self, work: impl AsyncFnOnce(Sender) -> T + 'static) -> Task<T> {
        let sender = self.clone();
        at_once(async { work(sender).await })
    }

    fn send_raw(&self, channel: &Channel, message: Message) -> Reply<String> {
        let channel = channel.clone();
        self.begin(async move |Sender { target, permit }| {
            let mut resends = 0..MAX_RESENDS;
            loop {
                permit()?;
                let answer = target.post_message(&channel, &message).await;
                let is_undelivered =
                    matches!(Refusal::in_answer(&answer), Some(Refusal::ForeignFrame | Refusal::NotAttached));
                if !is_undelivered || resends.next().is_none() {
                    return answer.map_err(|words| errors::from_devtools(message.method, &words));
                }
                target.on_dropped();
                target.chrome.clock.until(NEVER, || target.state.read().link != Link::Attaching).await;
            }
        })
    }

    pub fn send<C: Command>(&self, channel: &Channel, command: C) -> Reply<C::Reply> {
        parsed(C::METHOD, self.send_raw(channel, command.into()))
    }

    pub fn tell(&self, channel: &Channel, message: impl Into<Message>) -> Reply {
        Box::pin(self.send_raw(channel, message.into()).map_ok(drop))
    }
}
