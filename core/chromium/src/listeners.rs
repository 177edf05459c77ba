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

/// Each element with a listener costs two messages, once, and so does each shadow root.
const MAX_LISTENERS: usize = 2000;
const MAX_ROOTS: usize = 100;
const PRESSES: [&str; 4] = ["click", "dblclick", "mousedown", "pointerdown"];

/// A function that gives one open shadow root at each call: those that are drawn, and new or grown since it gave them.
const SHADOW_SEARCH: &str = "((sizes, queue) => () => {
  const roots = queue.length ? [] : [document];
  for (const root of roots) {
    const all = root.querySelectorAll('*');
    for (const each of all) if (each.shadowRoot) roots.push(each.shadowRoot);
    if (root === document || sizes.get(root) === all.length || !root.host.checkVisibility()) continue;
    sizes.set(root, all.length);
    if (root.querySelector(':not(style,slot,button,button *,a,a *,svg *)')) queue.push(root);
  }
  return queue.pop();
})(new WeakMap(), [])";

/// An object of the page's own world, which is made once for each document.
async fn page_object(
    sender: &Sender,
    world: &World,
    slot: fn(&mut Context) -> &mut Option<String>,
    expression: &str,
) -> Result<Option<String>> {
    let state = &sender.target.state;
    let known = state.write().context_mut(world).and_then(|context| slot(context).clone());
    let own = state.read().context(&world.frame, WorldKind::Page).map(|own| own.world.unique_id.clone());
    if known.is_some() || own.is_none() {
        return Ok(known);
    }
    let script = cdp::Evaluate { expression: expression.into(), unique_context_id: own, ..Default::default() };
    let made = sender.send(&world.channel, script).await?.result.object_id;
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

/// The nodes in a document or a shadow root that listen for presses.
async fn listening(sender: &Sender, world: &World, object_id: String) -> Vec<i64> {
    let found = sender.send(&world.channel, cdp::GetEventListeners { object_id, depth: -1 }).await;
    let presses = found.into_iter().flat_map(|found| found.listeners).filter(|own| PRESSES.contains(&&*own.r#type));
    presses.filter_map(|listener| listener.backend_node_id).take(MAX_LISTENERS).collect()
}

pub async fn seek(sender: &Sender, world: &World) -> Result<bool> {
    let Some(document) = page_object(sender, world, |own| &mut own.document_object, "document").await? else {
        return Ok(false);
    };
    let nodes = listening(sender, world, document).await;
    (sender.permit)()?;
    Ok(introduce(sender, world, nodes).await)
}

pub async fn seek_in_shadows(sender: &Sender, world: &World) -> Result<bool> {
    let Some(search) = page_object(sender, world, |own| &mut own.shadow_search, SHADOW_SEARCH).await? else {
        return Ok(false);
    };
    let mut nodes = Vec::new();
    for _ in 0..MAX_ROOTS {
        let (object_id, function_declaration) = (search.clone(), "function () { return this() }".into());
        let next = cdp::CallOn { object_id, function_declaration, await_promise: false, return_by_value: false };
        let answer = sender.send(&world.channel, next).await.ok().filter(|answer| answer.exception_details.is_none());
        let Some(object_id) = answer.and_then(|answer| answer.result.object_id) else { break };
        nodes.append(&mut listening(sender, world, object_id.clone()).await);
        drop(sender.tell(&world.channel, cdp::ReleaseObject { object_id }));
    }
    (sender.permit)()?;
    Ok(introduce(sender, world, nodes).await)
}
