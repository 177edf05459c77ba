//! Finding the elements that listen for presses. No script of ours can see that, but DevTools can.
//!
//! Listeners are asked for in the page's own world. DevTools is not told to look into shadow roots: when Chrome reports
//! those of one world to another, it mixes up their objects, and may crash.

use bsk_api::Result;
use futures_util::future::join_all;

use crate::{
    cdp,
    probe::ask_about,
    target::{Context, Sender, World, WorldKind},
};

/// Each element with a listener costs two messages, once, and one in a shadow root costs four.
const MAX_LISTENERS: usize = 2000;
const MAX_IN_SHADOWS: usize = 200;
const PRESSES: [&str; 4] = ["click", "dblclick", "mousedown", "pointerdown"];

/// Gives a function that names one new element with such a listener at each call. It reaches open roots only.
const SHADOW_SEARCH: &str = "((listenersOf, presses, seen, queue) => () => {
  const roots = queue.length ? [] : [document];
  for (const root of roots) for (const each of root.querySelectorAll('*')) {
    if (each.shadowRoot) roots.push(each.shadowRoot);
    if (root === document || seen.has(each) || each.matches('a[href],button,input,select,textarea,slot')) continue;
    if (presses.some((type) => listenersOf(each)[type])) seen.add(each), queue.push(each);
  }
  return queue.pop();
})";

/// An object of the page's own world, which is made once for each document.
async fn page_object(
    sender: &Sender,
    world: &World,
    slot: fn(&mut Context) -> &mut Option<String>,
    script: cdp::Evaluate,
) -> Result<Option<String>> {
    let state = &sender.target.state;
    let known = state.write().context_mut(world).and_then(|context| slot(context).clone());
    let own = state.read().context(&world.frame, WorldKind::Page).map(|own| own.world.unique_id.clone());
    if known.is_some() || own.is_none() {
        return Ok(known);
    }
    let made = sender.send(&world.channel, cdp::Evaluate { unique_context_id: own, ..script }).await?.result.object_id;
    state.write().context_mut(world).into_iter().for_each(|context| *slot(context) = made.clone());
    Ok(made)
}

/// Tells the probe of those that it does not know. Says whether there were any.
async fn introduce(sender: &Sender, world: &World, mut nodes: Vec<i64>) -> bool {
    if let Some(context) = sender.target.state.write().context_mut(world) {
        nodes.retain(|node| context.listeners.insert(*node));
    }
    join_all(nodes.iter().map(|&node| ask_about(sender, world, node, "listens(this)"))).await;
    !nodes.is_empty()
}

pub async fn seek(sender: &Sender, world: &World) -> Result<bool> {
    let script = cdp::Evaluate { expression: "document".into(), ..Default::default() };
    let Some(object_id) = page_object(sender, world, |own| &mut own.document_object, script).await? else {
        return Ok(false);
    };
    let Ok(found) = sender.send(&world.channel, cdp::GetEventListeners { object_id, depth: -1 }).await else {
        return (sender.permit)().map(|()| false);
    };
    let presses = found.listeners.iter().filter(|listener| PRESSES.contains(&&*listener.r#type));
    Ok(introduce(sender, world, presses.filter_map(|listener| listener.backend_node_id).take(MAX_LISTENERS).collect())
        .await)
}

pub async fn seek_in_shadows(sender: &Sender, world: &World) -> Result<bool> {
    let expression = format!("{SHADOW_SEARCH}(getEventListeners, {PRESSES:?}, new WeakSet(), [])");
    let script = cdp::Evaluate { expression, include_command_line_api: Some(true), ..Default::default() };
    let Some(search) = page_object(sender, world, |own| &mut own.shadow_search, script).await? else {
        return Ok(false);
    };
    let next = async || {
        let (object_id, function_declaration) = (search.clone(), "function () { return this() }".into());
        let call = cdp::CallOn { object_id, function_declaration, await_promise: false, return_by_value: false };
        let object_id = sender.send(&world.channel, call).await.ok()?.result.object_id?;
        let described = sender.send(&world.channel, cdp::DescribeNode { object_id: object_id.clone() });
        drop(sender.tell(&world.channel, cdp::ReleaseObject { object_id }));
        Some(described.await.ok()?.node.backend_node_id)
    };
    let mut nodes = Vec::new();
    while let Some(node) = if nodes.len() < MAX_IN_SHADOWS { next().await } else { None } {
        nodes.push(node);
    }
    (sender.permit)()?;
    Ok(introduce(sender, world, nodes).await)
}
