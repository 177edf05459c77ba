//! Applies DevTools events to a page, and answers those that need an answer.

use std::rc::Rc;

use bsk_api::{
    TabId,
    navigate::WaitUntil,
    report::{Answer, Dialog, Handled},
    see::ConsoleKind,
    text,
};
use serde::Deserialize;
use serde_json::{Value, from_str, json};

use super::{
    Attachment, Happening, Page,
    frames::{Channel, FALLBACK_WORLD, FrameInfo, Pending, World, WorldKind},
    logs::{Exception, Place, RemoteObject, Response},
};
use crate::{
    Engine,
    mask::{FIELDS_BINDING, FieldReport},
    record::Seen,
};

/// The fields of the many events that have only a few plain ones.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Plain {
    frame_id: String,
    parent_frame_id: Option<String>,
    session_id: Channel,
    loader_id: String,
    request_id: String,
    execution_context_unique_id: String,
    backend_node_id: Option<i64>,
    name: String,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    suggested_filename: String,
    error_text: Option<String>,
    #[serde(rename = "type")]
    kind: String,
    message: String,
    default_prompt: String,
    payload: String,
    result: bool,
    window_features: Vec<String>,
    frame: Option<FrameInfo>,
    context: Option<ContextInfo>,
    target_info: Option<TargetInfo>,
    response: Option<Response>,
    data: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextInfo {
    id: i64,
    unique_id: String,
    origin: String,
    name: String,
    aux_data: AuxData,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AuxData {
    frame_id: String,
    is_default: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    parent_frame_id: Option<String>,
}

/// What the engine has to do about an event.
#[derive(Debug, PartialEq)]
pub enum Reaction {
    None,
    /// A frame in another process needs its events turned on.
    Listen(Channel),
    NewDocument {
        restored: bool,
        reloaded: bool,
    },
    Dialog(Dialog),
    DialogClosed {
        accepted: bool,
    },
    Fields(Vec<FieldReport>),
}

impl Page {
    /// `origin` is the extension's.
    pub fn track(
        &mut self,
        now: u64,
        origin: &str,
        channel: Channel,
        method: &str,
        json: &str,
    ) -> serde_json::Result<Reaction> {
        match method {
            "Network.requestWillBeSent" => {
                self.logs.request_sent(now, from_str(json)?, &self.frames.top, self.acting > 0)
            }
            "Network.responseReceived" | "Network.loadingFinished" | "Network.loadingFailed" => {
                let event: Plain = from_str(json)?;
                match event.response {
                    Some(response) => self.logs.responded(&event.request_id, response),
                    None => self.logs.finished(&event.request_id, event.error_text),
                }
            }
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded" => self.track_message(json)?,
            "Fetch.requestPaused" => {
                let paused = crate::act::Paused::parse(channel, json)?;
                self.paused.iter_mut().for_each(|held| held.push(paused.clone()));
            }
            "Inspector.targetCrashed" if channel.is_none() => self.crashed = true,
            _ if method.starts_with("Network.") => {}
            _ => return Ok(self.track_plain(now, origin, channel, method, from_str(json)?)),
        }
        Ok(Reaction::None)
    }

    fn track_message(&mut self, json: &str) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Message<'a> {
            #[serde(rename = "type")]
            level: Option<String>,
            timestamp: Option<f64>,
            #[serde(default)]
            args: Vec<RemoteObject>,
            #[serde(borrow)]
            exception_details: Option<&'a serde_json::value::RawValue>,
            #[serde(borrow)]
            entry: Option<&'a serde_json::value::RawValue>,
        }
        #[derive(Deserialize)]
        struct Entry {
            level: String,
            text: String,
            timestamp: f64,
        }
        let message: Message = from_str(json)?;
        let mut time = message.timestamp.unwrap_or_default();
        let (kind, level, text, place) = if let Some(details) = message.exception_details {
            (ConsoleKind::Exception, "error".into(), from_str::<Exception>(details.get())?.text(), details.get())
        } else if let Some(entry) = message.entry {
            let Entry { level, text, timestamp } = from_str(entry.get())?;
            time = timestamp;
            (ConsoleKind::Log, level, text, entry.get())
        } else {
            let text = message.args.iter().map(RemoteObject::text).collect::<Vec<_>>().join(" ");
            (ConsoleKind::Console, message.level.unwrap_or_default(), text, json)
        };
        if time >= self.logs.fresh_from as f64 {
            self.logs.log(kind, &level, &text, &from_str::<Place>(place)?);
        }
        Ok(())
    }

    fn track_plain(&mut self, now: u64, origin: &str, channel: Channel, method: &str, event: Plain) -> Reaction {
        let (frames, id) = (&mut self.frames, &event.frame_id);
        match method {
            "Page.frameAttached" => frames.entry(id).parent = event.parent_frame_id,
            // A swap only moves the frame to another process.
            "Page.frameDetached" if event.reason != "swap" => frames.remove(id),
            "Page.frameRequestedNavigation" if event.disposition == "currentTab" => {
                frames.entry(id).asked(now, Pending::Requested)
            }
            "Page.frameRequestedNavigation" if event.disposition.starts_with("new") => {
                self.announce_window(now, event.url, false)
            }
            "Page.frameStartedNavigating" => {
                let stays = event.navigation_type.to_lowercase().ends_with("samedocument");
                frames.entry(id).is_traversing = event.navigation_type == "historyDifferentDocument";
                if *id == frames.top && event.navigation_type.starts_with("reload") {
                    self.reload_loader = event.loader_id;
                }
                // A page announces its own navigations before they start.
                let is_persons = *id == frames.top && frames.entry(id).pending.is_none();
                frames.entry(id).asked(now, if stays { Pending::Requested } else { Pending::Started });
                if is_persons {
                    self.record(|| Seen::Went(event.url));
                }
            }
            "Runtime.bindingCalled" if event.name == crate::record::BINDING => {
                self.record(|| Seen::Input(event.payload))
            }
            "Runtime.bindingCalled" if event.name == crate::probe::HIT_BINDING => self.hits += 1,
            "Runtime.bindingCalled" if event.name == FIELDS_BINDING => {
                return Reaction::Fields(from_str(&event.payload).unwrap_or_default());
            }
            "Page.frameStoppedLoading" => frames.entry(id).stopped_loading(now),
            "Page.navigatedWithinDocument" => {
                frames.entry(id).moved_within_document(event.url.clone());
                if *id == frames.top {
                    self.url.clone_from(&event.url);
                    // Whether the new history entry keeps a form's data depends on how it was made.
                    self.logs.page_method.take_if(|method| method != "GET");
                    self.record(|| Seen::Arrived(event.url));
                }
            }
            "Page.lifecycleEvent" => {
                let stage = match event.name.as_str() {
                    "commit" => WaitUntil::Commit,
                    "DOMContentLoaded" => WaitUntil::DomContentLoaded,
                    "load" => WaitUntil::Load,
                    "networkIdle" => WaitUntil::NetworkIdle,
                    _ => return Reaction::None,
                };
                let frame = frames.entry(id);
                frame.stage = frame.stage.max(Some(stage));
            }
            "Page.frameNavigated" => {
                let (Some(info), restored) = (event.frame, event.kind == "BackForwardCacheRestore") else {
                    return Reaction::None;
                };
                let is_from_history = frames.entry(&info.id).is_traversing;
                frames.committed(&info, restored);
                if channel.is_none() && info.parent_id.is_none() {
                    self.is_from_history = is_from_history;
                    (self.url, frames.top, self.crashed) = (info.address(), info.id, false);
                    self.notes.scripted = restored && self.notes.ever_scripted;
                    self.notes.dialog = None;
                    self.memory.listing = None;
                    let url = self.url.clone();
                    self.record(|| Seen::Arrived(url));
                    self.logs.left_document(restored || self.url.starts_with("about:"));
                    return Reaction::NewDocument { restored, reloaded: info.loader_id == self.reload_loader };
                }
            }
            "Runtime.executionContextCreated" => {
                let Some(context) = event.context else { return Reaction::None };
                let kind = match context.aux_data.is_default {
                    true => WorldKind::Page,
                    false if context.origin == origin => WorldKind::ContentScript,
                    false if context.name == FALLBACK_WORLD => WorldKind::Fallback,
                    false => return Reaction::None,
                };
                let world =
                    World { frame: context.aux_data.frame_id, channel, id: context.id, unique_id: context.unique_id };
                frames.add_context(world, kind, context.origin);
            }
            "Runtime.executionContextDestroyed" => {
                frames.drop_contexts(|world| world.unique_id == event.execution_context_unique_id)
            }
            "Runtime.executionContextsCleared" => frames.drop_contexts(|world| world.channel == channel),
            "Target.attachedToTarget" => {
                let Some(target) = event.target_info else { return Reaction::None };
                let frame = frames.entry(&target.target_id);
                (frame.channel, frame.parent) =
                    (event.session_id.clone(), target.parent_frame_id.or(frame.parent.take()));
                return Reaction::Listen(event.session_id);
            }
            "Target.detachedFromTarget" if event.session_id.is_some() => frames.channel_closed(&event.session_id),
            "Page.javascriptDialogOpening" => {
                self.notes.dialog_default = text::clip(&event.default_prompt, 10_000).into();
                let message = text::clip(&event.message, 1000).into();
                return Reaction::Dialog(Dialog { kind: event.kind, message, handled: Handled::Pending });
            }
            "Page.javascriptDialogClosed" => {
                self.record(|| Seen::Answered(if event.result { Answer::Accept } else { Answer::Dismiss }));
                self.notes.dialog = None;
                return Reaction::DialogClosed { accepted: event.result };
            }
            "Page.downloadWillBegin" => {
                self.happened(Happening::Download(text::clip(&event.suggested_filename, 200).into()))
            }
            "Page.fileChooserOpened" => {
                self.happened(Happening::FileChooser { frame: event.frame_id, node: event.backend_node_id })
            }
            "Input.dragIntercepted" => self.happened(Happening::DragStarted(event.data)),
            "Page.windowOpen" => {
                let linked = !event.window_features.iter().any(|feature| feature == "noopener");
                self.announce_window(now, event.url, linked);
            }
            _ => {}
        }
        Reaction::None
    }
}

impl Engine {
    pub(crate) fn on_page_event(
        self: &Rc<Self>,
        tab: TabId,
        channel: Channel,
        method: &str,
        json: &str,
    ) -> serde_json::Result<()> {
        let Some(page) = self.pages.borrow().get(&tab).cloned() else { return Ok(()) };
        let guard = page.borrow().reload_guard.filter(|_| method == "Fetch.requestPaused");
        if let Some(guard) = guard {
            return self.judge_reload(tab, guard, json);
        }
        // After a restart, events of the earlier worker's attachment come before this one has asked for any.
        if page.borrow().attachment == Attachment::Detached && !method.starts_with("Page.javascriptDialog") {
            return Ok(());
        }
        let reaction = page.borrow_mut().track(self.now(), &self.about.origin, channel, method, json)?;
        match reaction {
            Reaction::None => {}
            Reaction::Listen(channel) => self.spawn(async move |engine| engine.listen(tab, channel).await),
            Reaction::NewDocument { restored, reloaded } => {
                // A service worker may have answered the reload. Another document may be a form's, which came just before it.
                if reloaded {
                    self.end_reload_guard(tab);
                }
                self.dress(tab);
                if page.borrow().notes.ever_scripted {
                    self.save_notes();
                }
                if restored {
                    self.spawn(async move |engine| _ = engine.learn_frames(tab, None).await);
                }
            }
            Reaction::Dialog(mut dialog) => {
                if page.borrow().acting > 0 {
                    self.hand_focus_back(tab, tab);
                }
                let answer = self.policy().answer_dialog(tab, &dialog.kind, page.borrow().dialog_answer);
                match answer {
                    Some(answer) => {
                        dialog.handled = if answer == Answer::Accept { Handled::Accepted } else { Handled::Dismissed };
                        let params = json!({ "accept": answer == Answer::Accept, "promptText": page.borrow().notes.dialog_default });
                        drop(self.cdp(tab, &None, "Page.handleJavaScriptDialog", params));
                    }
                    None => {
                        page.borrow_mut().notes.dialog = Some(dialog.clone());
                        self.save_notes();
                    }
                }
                page.borrow_mut().happened(Happening::Dialog(dialog));
            }
            Reaction::DialogClosed { accepted } => {
                self.save_notes();
                // A dismissed leave-page dialog calls the reload off.
                if !accepted {
                    self.end_reload_guard(tab);
                }
            }
            Reaction::Fields(fields) => {
                let session = self.policy().holder(tab).map(|session| session.id);
                session.into_iter().for_each(|session| self.learn_secrets(session, &fields));
            }
        }
        Ok(())
    }
}
