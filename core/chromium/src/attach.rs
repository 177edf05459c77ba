//! Putting the debugger, the content script and the mark on a tab, and taking them off.

use std::rc::Rc;

use bsk_api::{Reason, Result, TabId, capture::Emulation};
use bsk_driver::{
    Block, FrameEvent, Handover, Interception, Page, PageEvent, Pages, Permit, Presence, Reply, Source, Task, parse,
    warning_page,
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    blocked,
    cdp::{self, Channel, received},
    chrome::at_once,
    emulation,
    errors::{self, Refusal},
    hooks,
    interception::{self, auto_attach, changes},
    network,
    target::{Link, Message, Sender, State, Target, Targets},
};

const MARK: &str = include_str!("../probe/mark.css");
/// A page that is stuck must not hold up its own recovery or return.
const ANSWER_MS: u64 = 1000;
const FRAME_TREE_MS: u64 = 600_000;
const POLL_MS: u64 = 10;
const MAX_LIFTS: usize = 5;

received! {
    Injected { frame_id: i64 }
    TopFrame { error_occurred: bool }
    Loading { status: String }
}

impl Pages for Targets {
    fn open(&self, tab: TabId, permit: Permit) -> Box<dyn Page> {
        Box::new(Sender { target: self.get(tab), permit })
    }

    fn attach(&self, tab: TabId, emulation: Option<Emulation>, interception: Interception) -> Reply {
        let target = self.keep(tab);
        let mut state = target.state.write();
        let was_dropped = state.link == Link::Attaching;
        (state.link, state.emulation, state.interception) = (Link::Attaching, emulation, interception);
        drop(state);
        at_once(async move {
            let attached = attach_debugger(&target).await;
            if attached.is_ok() {
                mark(&target);
                listen(&target, None);
                let clock = &target.chrome.clock;
                clock.until(clock.now() + ANSWER_MS, || target.state.read().knows_top).await;
                if was_dropped {
                    clock.spawn(Box::pin(tell_missed_stops(target.clone())));
                }
            }
            // A detachment in the meantime stands.
            if target.state.read().link == Link::Attaching {
                target.state.write().link = if attached.is_ok() { Link::Attached } else { Link::Detached };
            }
            attached
        })
    }

    fn detach(&self, tab: TabId) -> Task {
        let target = self.get(tab);
        interception::abort_parked(&target);
        target.state.set(State::default());
        let detached = target.chrome.tell("debugger.detach", json!([{ "tabId": tab }]));
        Box::pin(async { drop(detached.await) })
    }

    fn release(&self, tab: TabId) -> Task {
        let target = self.get(tab);
        self.all.borrow_mut().remove(&tab);
        interception::forget_channels(&target);
        drop(target.chrome.tell("scripting.removeCSS", mark_of(tab)));
        tell_content(&target, "release")
    }

    /// For a form's answer, `tabs.reload` would open a question of Chrome's that no agent can answer.
    fn revive(&self, tab: TabId, interception: Interception) -> Reply {
        let target = self.keep(tab);
        at_once(async move {
            // If this fails for another reason than an earlier attachment, so does the reload.
            let _ = target.chrome.tell("debugger.attach", json!([{ "tabId": tab }, "1.3"])).await;
            target.state.write().interception = interception;
            changes(Interception::default(), interception, &None).for_each(|each| drop(target.post(&None, each)));
            let reloaded = target.chrome.in_time("Page.reload", target.post(&None, cdp::Reload::default())).await?;
            reloaded.map(drop).map_err(|words| errors::from_api("Page.reload", &words))
        })
    }

    fn intercept(&self, tab: TabId, wanted: Interception) {
        interception::apply(&self.get(tab), wanted);
    }

    fn await_interception(&self, tab: TabId) -> Task<bool> {
        interception::await_effect(&self.get(tab))
    }

    fn drop_leftovers(&self, tab: TabId) -> Task {
        at_once(interception::drop_leftovers(self.get(tab)))
    }

    fn hand_over(&self, tab: TabId, why: Handover) -> Task {
        let target = self.get(tab);
        at_once(async move {
            // The person may have gone on to another document.
            if why == Handover::Paused {
                mark_anew(&target);
                target.chrome.clock.within(ANSWER_MS, inject_content(&target)).await;
            }
            send_to_content(&target, json!({ "op": "rest", "why": why })).await
        })
    }

    fn pick(&self, tab: TabId, id: u64) -> Task<bool> {
        let chrome = self.get(tab).chrome.clone();
        at_once(async move {
            let script = json!([{ "target": { "tabId": tab, "allFrames": true }, "files": ["picker.js"] }]);
            let pick = || chrome.call_raw("tabs.sendMessage", &json!([tab, { "op": "pick", "id": id }]).to_string());
            chrome.tell("scripting.executeScript", script).await.is_ok() && pick().await.as_deref() == Ok("true")
        })
    }

    fn end_pick(&self, tab: TabId) -> Task {
        tell_content(&self.get(tab), "unpick")
    }

    fn explain_block(&self, tab: TabId, host: &str, why: Block) -> Task {
        at_once(blocked::explain(self.get(tab), host.into(), why))
    }

    fn load_blocked(&self, tab: TabId) -> Task {
        at_once(blocked::load(self.get(tab)))
    }

    fn clear_highlights(&self, tab: TabId) -> Task {
        tell_content(&self.get(tab), "unmark")
    }

    fn look_for(&self, tab: TabId, selectors: Vec<String>, texts: Vec<String>) -> Task<Option<Vec<Presence>>> {
        let (target, message) = (self.get(tab), json!({ "op": "check", "selectors": selectors, "texts": texts }));
        at_once(async move {
            let ask = |Injected { frame_id }| {
                target
                    .chrome
                    .call::<Option<Presence>>("tabs.sendMessage", json!([tab, message, { "frameId": frame_id }]))
            };
            let answers = join_all(inject_content(&target).await.ok()?.into_iter().map(ask)).await;
            answers.into_iter().map(|answer| answer.ok().flatten()).collect()
        })
    }
}

async fn attach_debugger(target: &Target) -> Result<()> {
    let (chrome, arguments) = (&target.chrome, json!([{ "tabId": target.tab }, "1.3"]).to_string());
    let deadline = chrome.clock.now() + 2 * ANSWER_MS;
    loop {
        let error = match chrome.in_time("debugger.attach", chrome.call_raw("debugger.attach", &arguments)).await {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(words)) => match Refusal::of(&words) {
                // It is the earlier worker's. Keeping it keeps an open dialog answerable; these make it tell all again.
                Some(Refusal::AlreadyAttached) => {
                    let resets: [Message; 4] = [
                        cdp::AutoAttach::default().into(),
                        cdp::DisableRuntime {}.into(),
                        cdp::DisableFetch {}.into(),
                        cdp::DisableTools {}.into(),
                    ];
                    resets.into_iter().for_each(|message| drop(target.post(&None, message)));
                    return Ok(());
                }
                Some(Refusal::ForeignFrame) if chrome.clock.now() < deadline => {
                    lift_foreign_frames(target).await;
                    continue;
                }
                Some(Refusal::Unattachable) if shows_error_page(target).await => return Err(warning_page()),
                Some(Refusal::Unattachable | Refusal::Policy) => return Err(errors::barred_by_policy(&words)),
                _ => errors::from_api("debugger.attach", &words),
            },
            Err(silence) => silence,
        };
        chrome.tab(target.tab).await?;
        let message = format!("Chrome does not let extensions control this page ({error})");
        return Err(Reason::RestrictedTabUrl.error(message).hint("navigate to another page"));
    }
}

async fn shows_error_page(target: &Target) -> bool {
    let top = target.chrome.call("webNavigation.getFrame", json!([{ "tabId": target.tab, "frameId": 0 }]));
    top.await.is_ok_and(|TopFrame { error_occurred }| error_occurred)
}

/// A navigation may have ended while the debugger was off the page. One to an app link always does.
async fn tell_missed_stops(target: Rc<Target>) {
    // A commit that was missed too must be told first.
    let _ = learn_frames(&target, &None).await;
    if target.chrome.call("tabs.get", json!([target.tab])).await.is_ok_and(|Loading { status }| status == "complete") {
        let frames = target.state.read().frame_ids();
        frames.into_iter().for_each(|frame| target.emit(PageEvent::Frame(frame, FrameEvent::StoppedLoading)));
    }
}

async fn lift_foreign_frames(target: &Target) {
    target.chrome.clock.within(ANSWER_MS, inject_content(target)).await;
    tell_content(target, "lift").await;
    target.chrome.clock.sleep(2 * POLL_MS).await;
}

fn set_up_messages(target: &Target, channel: &Channel) -> Vec<Message> {
    let state = target.state.read();
    let mut messages = vec![
        cdp::EnablePage {}.into(),
        cdp::EnableLifecycle { enabled: true }.into(),
        cdp::InterceptFileChooser { enabled: true }.into(),
        cdp::EnableRuntime {}.into(),
        cdp::AddBinding { name: hooks::BINDING, execution_context_id: None }.into(),
        cdp::AddScript { source: target.chrome.script("hooks"), run_immediately: true }.into(),
        cdp::EnableLog {}.into(),
        network::enable().into(),
        cdp::EnableTools {}.into(),
        auto_attach(state.interception),
    ];
    // An earlier worker may have left service workers either way.
    let unknown =
        Interception { skips_service_workers: !state.interception.skips_service_workers, ..Default::default() };
    messages.extend(changes(unknown, state.interception, channel));
    messages
        .extend(state.emulation.iter().flat_map(|wanted| emulation::messages(wanted, &target.chrome.about, channel)));
    if channel.is_none() {
        // Without this, a page that is out of sight draws no frames, and input to it waits for one.
        messages.push(cdp::EmulateFocus { enabled: true }.into());
    } else {
        messages.push(cdp::RunIfWaiting {}.into());
    }
    messages
}

/// Turns on the events of the tab, or of one of its frames in another process. It is a task of its own, so that a slow
/// page's answer counts whenever it comes.
pub fn listen(target: &Rc<Target>, channel: Channel) {
    let (target, clock) = (target.clone(), target.chrome.clock.clone());
    clock.clone().spawn(Box::pin(async move {
        for _ in 0..MAX_LIFTS {
            let sent = join_all(set_up_messages(&target, &channel).into_iter().map(|each| target.post(&channel, each)));
            let mut answers = vec![learn_frames(&target, &channel).await];
            answers.extend(clock.within(ANSWER_MS, sent).await.into_iter().flatten());
            let is_barred = answers.iter().any(|answer| Refusal::in_answer(answer) == Some(Refusal::ForeignFrame));
            if !is_barred || channel.is_some() || target.state.read().link == Link::Detached {
                return;
            }
            lift_foreign_frames(&target).await;
        }
    }));
}

pub async fn learn_frames(target: &Target, channel: &Channel) -> Result<String, String> {
    let (clock, asked) = (&target.chrome.clock, target.post(channel, cdp::GetFrameTree {}));
    let is_over = || (target.state.read().link == Link::Detached).then(|| Err(String::new()));
    let json = clock.race(clock.now() + FRAME_TREE_MS, asked, is_over).await.ok_or_else(String::new)??;
    let mut trees = Vec::from_iter(parse::<cdp::Frames>("the frames", &json).map(|all| all.frame_tree));
    let mut is_top = channel.is_none();
    while let Some(cdp::FrameTree { frame, child_frames }) = trees.pop() {
        target.state.write().note_frame(&frame.id, frame.parent_id.clone(), None);
        // A busy process still lists a frame that has left it, as it was then. The frame's new process knows better.
        if target.state.read().is_rooted_elsewhere(&frame.id, channel) {
            continue;
        }
        let (url, parent, is_top) = (frame.address(), frame.parent_id, std::mem::take(&mut is_top));
        target.state.write().knows_top |= is_top;
        let known = is_top.then(|| target.state.write().top_loader.replace(frame.loader_id.clone())).flatten();
        if known.is_some_and(|known| known != frame.loader_id) {
            // It arrived while the debugger was off the page. Asking for its stages again has them told again.
            target.state.write().forget_children(&frame.id);
            target
                .emit(PageEvent::Frame(frame.id, FrameEvent::Committed { parent, url, is_top, source: Source::Load }));
            drop(target.post(channel, cdp::EnableLifecycle { enabled: true }));
        } else {
            target.emit(PageEvent::Frame(frame.id, FrameEvent::Found { parent, url, is_top }));
        }
        trees.extend(child_frames);
    }
    Ok(json)
}

fn mark_of(tab: TabId) -> Value {
    json!([{ "target": { "tabId": tab }, "css": MARK }])
}

/// Gives the tab's present document the probe's source, the content script and the mark.
pub fn mark(target: &Rc<Target>) {
    drop(target.chrome.tell("scripts.sendProbe", json!([target.tab])));
    let (own, injected) = (target.clone(), inject_content(target));
    mark_anew(target);
    target.state.write().is_injecting = true;
    target.chrome.clock.spawn(Box::pin(async move {
        let _ = injected.await;
        own.state.write().is_injecting = false;
    }));
}

/// A mark that is inserted twice would have to be removed twice.
fn mark_anew(target: &Target) {
    drop(["scripting.removeCSS", "scripting.insertCSS"].map(|api| target.chrome.tell(api, mark_of(target.tab))));
}

/// Runs `content.js` in every frame that takes a content script, and gives Chrome's numbers for those frames.
pub fn inject_content(target: &Target) -> Reply<Vec<Injected>> {
    let frames = json!({ "tabId": target.tab, "allFrames": true });
    let script = json!([{ "target": frames, "files": ["content.js"], "injectImmediately": true }]);
    target.chrome.call("scripting.executeScript", script)
}

fn tell_content(target: &Target, op: &str) -> Task {
    send_to_content(target, json!({ "op": op }))
}

fn send_to_content(target: &Target, message: Value) -> Task {
    let (clock, told) =
        (target.chrome.clock.clone(), target.chrome.tell("tabs.sendMessage", json!([target.tab, message])));
    Box::pin(async move { drop(clock.within(ANSWER_MS, told).await) })
}
