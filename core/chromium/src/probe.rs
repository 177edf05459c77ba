//! Putting the probe into a frame, and calling it.
//!
//! It runs in the extension's isolated world, where the page can neither see it nor replace its built-ins.

use bsk_api::{Reason, Result, text};
use bsk_driver::{FrameId, NEVER, Reply, page_changed, probe::Call, refused};
use futures_util::future::join_all;

use crate::{
    attach::inject_content,
    cdp::{self, Channel},
    target::{Sender, World, WorldKind},
};

pub const FALLBACK_WORLD: &str = "bsk";
/// The functions through which the probe sends events.
pub const SIGNAL_BINDING: &str = "bskSignal";
pub const FIELDS_BINDING: &str = "bskFields";
pub const RECORD_BINDING: &str = "bskRecord";

/// How long a frame may take to show its content script's world, before one is made for it.
const WORLD_MS: u64 = 1500;
const MAX_INJECTIONS: usize = 3;

fn run(sender: &Sender, world: &World, expression: String) -> Reply<String> {
    let unique_context_id = world.unique_id.clone();
    let script =
        cdp::EvaluateToText { expression, unique_context_id, await_promise: true, return_by_value: true, silent: true };
    let answer = sender.send(&world.channel, script);
    Box::pin(async {
        let cdp::Evaluated { result, exception_details } = answer.await?;
        exception_details.map_or(Ok(result.value), |thrown| Err(refused("the probe", &text::clip(&thrown.text(), 200))))
    })
}

pub fn ask(sender: &Sender, world: &World, Call { name, arguments }: Call) -> Reply<String> {
    let (first, rest) = name.split_at(1);
    run(sender, world, format!("bsk.{}{rest}({arguments})", first.to_lowercase()))
}

/// Calls `bsk.<invocation>`, in which `this` is a node that DevTools named. Gives the reply as JSON.
pub async fn ask_about(sender: &Sender, world: &World, backend_node_id: i64, invocation: &str) -> Result<String> {
    let resolve = cdp::ResolveNode { backend_node_id, execution_context_id: world.id, object_group: None };
    let object_id = sender.send(&world.channel, resolve).await?.object.object_id.unwrap_or_default();
    let function_declaration = format!("function () {{ return bsk.{invocation} }}");
    let call =
        cdp::CallOn { object_id: object_id.clone(), function_declaration, await_promise: false, return_by_value: true };
    let answer = sender.send(&world.channel, call);
    drop(sender.tell(&world.channel, cdp::ReleaseObject { object_id }));
    Ok(answer.await?.result.text())
}

pub fn ping(sender: &Sender, channel: &Channel) -> Reply {
    sender.tell(channel, cdp::Evaluate { expression: "0".into(), ..Default::default() })
}

/// The frame's isolated world, with the probe in it.
pub async fn install(sender: &Sender, frame: &str, owner: &str) -> Result<World> {
    let find = |kind| sender.target.state.read().context(frame, kind).map(|own| (own.world.clone(), own.has_probe));
    // Chrome gives a frame's later documents the fallback world too, so that it is there does not say that it is needed.
    let usual = || find(WorldKind::Fallback).filter(|(_, has_probe)| *has_probe).or(find(WorldKind::ContentScript));
    if usual().is_none() {
        make_world(sender, frame, || usual().is_some()).await?;
    }
    let (world, has_probe) = usual().or(find(WorldKind::Fallback)).ok_or_else(page_changed)?;
    // Bindings end when the debugger is thrown off, and that may happen while the probe is on its way.
    if sender.target.state.write().context_mut(&world).is_some_and(|own| !std::mem::replace(&mut own.is_bound, true)) {
        for name in [SIGNAL_BINDING, FIELDS_BINDING] {
            drop(sender.tell(&world.channel, cdp::AddBinding { name, execution_context_id: Some(world.id) }));
        }
    }
    if !has_probe {
        let start = format!("if (globalThis.bsk?.owner !== '{owner}') bskProbe('{owner}')");
        // A top document has usually been sent the source as it came.
        let if_sent = format!("if (!Object.hasOwn(globalThis, 'bskProbe')) 'unsent'; else {start}");
        if run(sender, &world, if_sent).await? == "unsent" {
            run(sender, &world, format!("{};\n{start}", sender.target.chrome.script("probe"))).await?;
        }
        sender.target.state.write().context_mut(&world).ok_or_else(page_changed)?.has_probe = true;
    }
    Ok(world)
}

/// Only a content script's world can look into closed shadow roots, so that is tried first.
async fn make_world(sender: &Sender, frame: &str, is_there: impl Fn() -> bool) -> Result<()> {
    let (target, clock) = (&sender.target, &sender.target.chrome.clock);
    let (channel, end) = (target.state.read().channel_of(frame), clock.now() + WORLD_MS);
    for _ in 0..MAX_INJECTIONS {
        if target.state.read().is_injecting {
            clock.until(end, || is_there() || !target.state.read().is_injecting).await;
        } else {
            clock.race(end, async { drop(inject_content(target).await) }, || is_there().then_some(())).await;
        }
        if !is_there() {
            // Its announcement may be behind the injection's answer, but is ahead of this one.
            clock.race(NEVER, ping(sender, &channel), || is_there().then_some(Ok(()))).await.transpose()?;
        }
        // Right after a navigation, an injection may still go to the document before.
        let is_web =
            target.state.read().context(frame, WorldKind::Page).is_some_and(|own| own.origin.starts_with("http"));
        if is_there() || !is_web || clock.now() >= end {
            break;
        }
    }
    if !is_there() {
        let made = sender.tell(&channel, cdp::CreateWorld { frame_id: frame.into(), world_name: FALLBACK_WORLD }).await;
        made.map_err(|error| if error.reason() == Reason::BrowserError { page_changed() } else { error })?;
    }
    let has_fallback = || target.state.read().context(frame, WorldKind::Fallback).is_some();
    clock.until(clock.now() + WORLD_MS, || is_there() || has_fallback()).await;
    Ok(())
}

pub async fn introduce_frames(sender: &Sender, world: &World, mut children: Vec<FrameId>) {
    if let Some(context) = sender.target.state.write().context_mut(world) {
        context.introduced.retain(|known| children.contains(known));
        children.retain(|child| !context.introduced.contains(child));
    }
    let introduce = async |child: FrameId| {
        let owner = sender.send(&world.channel, cdp::GetFrameOwner { frame_id: child.clone() }).await.ok()?;
        let invocation = format!("ownsFrame(this, {})", serde_json::json!(child));
        ask_about(sender, world, owner.backend_node_id, &invocation).await.ok()?;
        Some(sender.target.state.write().context_mut(world)?.introduced.insert(child))
    };
    join_all(children.into_iter().map(introduce)).await;
}
