//! From DevTools events to the driver's. Those about processes and script contexts stay here.

use std::rc::Rc;

use bsk_api::{navigate::WaitUntil, see::ConsoleKind};
use bsk_driver::{BoxKind, BoxState, BrowserBox, Course, FrameEvent, PageEvent, Source, Token, well_formed};
use serde_json::{Result, from_str, value::RawValue};

use crate::{
    attach,
    cdp::{self, Channel, Frame, received},
    console::{Exception, Place, RemoteObject},
    hooks::{self, is_app_link},
    interception, network, page_tools,
    probe::{FALLBACK_WORLD, FIELDS_BINDING, RECORD_BINDING, SIGNAL_BINDING},
    target::{Context, Link, Target, World, WorldKind},
};

received! {
    InFrame { frame_id: String }
    Attached { parent_frame_id: Option<String> }
    Detached { #[serde(default)] reason: String }
    Requested { disposition: String, url: String }
    Started { url: String, loader_id: String, navigation_type: String }
    Located { url: String }
    Named { name: String }
    Committed { frame: Frame, #[serde(default)] r#type: String }
    DialogOpening { r#type: String, message: String, #[serde(default)] default_prompt: String }
    DialogClosed { result: bool }
    Download { suggested_filename: String, url: String }
    Chooser { frame_id: String, backend_node_id: Option<i64> }
    WindowOpen { url: String, window_features: Vec<String> }
    Drag { data: Box<RawValue> }
    Binding { name: String, payload: String, execution_context_id: i64 }

    ConsoleCall { r#type: String, timestamp: f64, args: Vec<RemoteObject> }
    ExceptionThrown { timestamp: f64, exception_details: Exception }
    EntryAdded { entry: LogEntry }
    LogEntry { level: String, text: String, timestamp: f64, #[serde(flatten)] place: Place }

    ContextCreated { context: Description }
    Description { id: i64, unique_id: String, origin: String, name: String, aux_data: AuxData }
    AuxData { frame_id: String, is_default: bool }
    ContextDestroyed { execution_context_unique_id: String }
    Session { session_id: String, target_info: Option<TargetInfo> }
    TargetInfo { target_id: String, #[serde(default)] r#type: String, parent_frame_id: Option<String> }
}

pub fn handle(target: &Rc<Target>, channel: Channel, method: &str, json: &str) -> Result<()> {
    // After a restart, events of the earlier worker's attachment come before this one has asked for any.
    let is_unasked = target.state.read().link == Link::Detached;
    let event = match method {
        "Fetch.requestPaused" => return from_str(json).map(|paused| interception::on_paused(target, &channel, paused)),
        "Page.javascriptDialogOpening" => {
            let DialogOpening { r#type: kind, message, default_prompt: default_text } = from_str(json)?;
            PageEvent::DialogOpened { kind, message, default_text }
        }
        "Page.javascriptDialogClosed" => PageEvent::DialogClosed { accepted: from_str::<DialogClosed>(json)?.result },
        "Runtime.bindingCalled" if is_unasked => match from_str::<Binding>(json)? {
            call if call.name == hooks::BINDING && hooks::is_persons_press(&call.payload) => {
                hooks::event_of(&call.payload)?
            }
            _ => return Ok(()),
        },
        _ if is_unasked => return Ok(()),
        "Inspector.targetCrashed" if channel.is_none() => PageEvent::Crashed,
        "Page.frameNavigated" => return from_str(json).map(|event| commit(target, &channel, event)),
        "Page.downloadWillBegin" => {
            let Download { suggested_filename: name, url } = from_str(json)?;
            PageEvent::DownloadStarted { name, url }
        }
        "Page.fileChooserOpened" => {
            let Chooser { frame_id: frame, backend_node_id } = from_str(json)?;
            PageEvent::FileChooserOpened { frame, input: backend_node_id.map(|node| Token(node.to_string())) }
        }
        "Page.windowOpen" => {
            let WindowOpen { url, window_features } = from_str(json)?;
            PageEvent::WindowRequested { url, linked: !window_features.iter().any(|feature| feature == "noopener") }
        }
        "Input.dragIntercepted" => PageEvent::DragStarted(Token(from_str::<Drag>(json)?.data.get().into())),
        "Runtime.bindingCalled" => match from_str::<Binding>(json)? {
            call if call.name == SIGNAL_BINDING && call.payload == "hit" => PageEvent::Hit,
            call if call.name == SIGNAL_BINDING => PageEvent::Stirred,
            call if call.name == FIELDS_BINDING => PageEvent::Fields(from_str(&call.payload)?),
            call if call.name == hooks::BINDING && call.payload == hooks::CAME_EARLY => {
                let is_its = |world: &World| world.id == call.execution_context_id && world.channel == channel;
                let contexts = &mut target.state.write().contexts;
                contexts.iter_mut().filter(|own| is_its(&own.world)).for_each(|own| own.knows_listeners = true);
                return Ok(());
            }
            call if call.name == hooks::BINDING => hooks::event_of(&call.payload)?,
            call if call.name == RECORD_BINDING => PageEvent::Recorded(from_str(&well_formed(&call.payload))?),
            _ => return Ok(()),
        },
        "Runtime.consoleAPICalled" => {
            let ConsoleCall { r#type: level, timestamp, args } = from_str(json)?;
            let text = Vec::from_iter(args.iter().map(RemoteObject::text)).join(" ");
            let entry = from_str::<Place>(json)?.entry(ConsoleKind::Console, level, &text);
            PageEvent::Console { date: timestamp as u64, entry }
        }
        "Runtime.exceptionThrown" => {
            let ExceptionThrown { timestamp, exception_details: thrown } = from_str(json)?;
            let entry = thrown.place.entry(ConsoleKind::Exception, "error".into(), &thrown.text());
            PageEvent::Console { date: timestamp as u64, entry }
        }
        "Log.entryAdded" => {
            let LogEntry { level, text, timestamp, place } = from_str::<EntryAdded>(json)?.entry;
            PageEvent::Console { date: timestamp as u64, entry: place.entry(ConsoleKind::Log, level, &text) }
        }
        _ if method.starts_with("Network.") => return network::handle(target, &channel, method, json),
        _ if method.starts_with("WebMCP.") => return page_tools::handle(target, &channel, method, json),
        _ if method.starts_with("Page.") => return on_frame(target, method, json),
        _ => return on_context(target, channel, method, json),
    };
    target.emit(event);
    Ok(())
}

fn on_frame(target: &Target, method: &str, json: &str) -> Result<()> {
    let Ok(InFrame { frame_id: frame }) = from_str(json) else { return Ok(()) };
    let event = match method {
        "Page.frameAttached" => {
            let parent = from_str::<Attached>(json)?.parent_frame_id;
            target.state.write().note_frame(&frame, parent.clone(), None);
            FrameEvent::Added { parent }
        }
        // A swap only moves the frame to another process.
        "Page.frameDetached" if from_str::<Detached>(json)?.reason != "swap" => {
            target.state.write().forget_frame(&frame);
            FrameEvent::Removed
        }
        "Page.frameRequestedNavigation" => match from_str(json)? {
            Requested { disposition, .. } if disposition == "currentTab" => FrameEvent::NavigationRequested,
            Requested { disposition, url } => {
                disposition.starts_with("new").then(|| target.emit(PageEvent::WindowRequested { url, linked: false }));
                return Ok(());
            }
        },
        "Page.frameStartedNavigating" => {
            let Started { url, loader_id, navigation_type } = from_str(json)?;
            // Chrome hides the address of another extension's frame, and all that comes of it.
            if url.is_empty() {
                return Ok(());
            }
            if is_app_link(&url) {
                target
                    .emit(PageEvent::Box(BrowserBox { kind: BoxKind::AppLink, detail: url.clone() }, BoxState::Opened));
            }
            if navigation_type.starts_with("reload") {
                target.state.write().reloads.insert(frame.clone(), loader_id);
            }
            let course = match navigation_type.as_str() {
                "sameDocument" | "historySameDocument" => Course::WithinDocument,
                "historyDifferentDocument" => Course::History,
                _ => Course::NewDocument,
            };
            FrameEvent::NavigationStarted { url, course }
        }
        "Page.navigatedWithinDocument" => FrameEvent::MovedWithinDocument { url: from_str::<Located>(json)?.url },
        "Page.frameStoppedLoading" => FrameEvent::StoppedLoading,
        "Page.lifecycleEvent" => FrameEvent::Reached(match from_str::<Named>(json)?.name.as_str() {
            "commit" => WaitUntil::Commit,
            "DOMContentLoaded" => WaitUntil::DomContentLoaded,
            "load" => WaitUntil::Load,
            "networkIdle" => WaitUntil::NetworkIdle,
            _ => return Ok(()),
        }),
        _ => return Ok(()),
    };
    target.emit(PageEvent::Frame(frame, event));
    Ok(())
}

fn commit(target: &Rc<Target>, channel: &Channel, Committed { frame, r#type }: Committed) {
    let (url, is_top, mut state) =
        (frame.address(), channel.is_none() && frame.parent_id.is_none(), target.state.write());
    state.forget_children(&frame.id);
    state.note_frame(&frame.id, frame.parent_id.clone(), None);
    if is_top {
        (state.knows_top, state.top_loader) = (true, Some(frame.loader_id.clone()));
    }
    let source = match r#type.as_str() {
        "BackForwardCacheRestore" => Source::Restore,
        _ if state.reloads.get(&frame.id) == Some(&frame.loader_id) => Source::Reload,
        _ => Source::Load,
    };
    drop(state);
    target.emit(PageEvent::Frame(frame.id, FrameEvent::Committed { parent: frame.parent_id, url, is_top, source }));
    if is_top && source == Source::Restore {
        // A page that comes back does not register its tools again.
        drop((target.post(&None, cdp::DisableTools {}), target.post(&None, cdp::EnableTools {})));
        let own = target.clone();
        target.chrome.clock.spawn(Box::pin(async move { drop(attach::learn_frames(&own, &None).await) }));
    }
}

fn on_context(target: &Rc<Target>, channel: Channel, method: &str, json: &str) -> Result<()> {
    let forget = |is_gone: &dyn Fn(&Context) -> bool| target.state.write().contexts.retain(|each| !is_gone(each));
    match method {
        "Runtime.executionContextCreated" => {
            let Description { id, unique_id, origin, name, aux_data } = from_str::<ContextCreated>(json)?.context;
            let kind = match aux_data.is_default {
                true => WorldKind::Page,
                false if origin == target.chrome.about.origin => WorldKind::ContentScript,
                false if name == FALLBACK_WORLD => WorldKind::Fallback,
                false => return Ok(()),
            };
            let world = World { frame: aux_data.frame_id, channel, id, unique_id };
            forget(&|old| old.world.frame == world.frame && old.kind == kind);
            target.state.write().contexts.push(Context { world, kind, origin, ..Context::default() });
        }
        "Runtime.executionContextDestroyed" => {
            let ContextDestroyed { execution_context_unique_id: gone } = from_str(json)?;
            forget(&|context| context.world.unique_id == gone);
        }
        "Runtime.executionContextsCleared" => forget(&|context| context.world.channel == channel),
        "Target.attachedToTarget" => {
            let Session { session_id, target_info: Some(info) } = from_str(json)? else { return Ok(()) };
            if info.r#type.ends_with("worker") {
                interception::on_worker(target, Some(session_id), info.r#type == "service_worker");
                return Ok(());
            }
            target.state.write().note_frame(&info.target_id, info.parent_frame_id.clone(), Some(session_id.clone()));
            target.emit(PageEvent::Frame(info.target_id, FrameEvent::Added { parent: info.parent_frame_id }));
            interception::save_channels(target);
            attach::listen(target, Some(session_id));
        }
        "Target.detachedFromTarget" => target.state.write().close_channel(&Some(from_str::<Session>(json)?.session_id)),
        _ => {}
    }
    Ok(())
}
