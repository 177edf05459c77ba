//! Finding the elements that listened for presses before `hooks.js` came to their document. Only DevTools can see that,
//! and in a large app its list is a megabyte, so it is asked once.
//!
//! Listeners are asked for in the page's own world. DevTools is not told to look into shadow roots: when Chrome reports
//! those of one world to another, it mixes up their objects, and may crash.

use bsk_api::Result;
use futures_util::future::join_all;

use crate::{
    cdp,
    probe::ask_about,
    target::{Sender, World, WorldKind},
};

/// Each element with a listener costs two messages, and so does each shadow root.
const MAX_LISTENERS: usize = 2000;
const MAX_ROOTS: usize = 300;
const PRESSES: [&str; 4] = ["click", "dblclick", "mousedown", "pointerdown"];
const GROUP: &str = "bsk-listeners";

/// The document, and the open shadow roots that have more than buttons and links in them. Those that are drawn come first.
const ROOTS: &str = "((roots) => {
  for (const root of roots) for (const each of root.querySelectorAll('*')) if (each.shadowRoot) roots.push(each.shadowRoot);
  const inner = roots.slice(1).filter((root) => root.querySelector(':not(style,slot,button,button *,a,a *,svg *)'));
  return [document, ...[true, false].flatMap((drawn) => inner.filter((root) => root.host?.checkVisibility() === drawn))];
})([document])";

async fn listening_nodes(sender: &Sender, page: World) -> Result<Vec<i64>> {
    let (channel, unique_context_id, mut asked) = (&page.channel, Some(page.unique_id), Vec::new());
    let search =
        cdp::Evaluate { expression: ROOTS.into(), unique_context_id, object_group: Some(GROUP), ..Default::default() };
    let roots = sender.send(channel, search).await?.result.object_id.unwrap_or_default();
    while asked.len() <= MAX_ROOTS {
        let (object_id, function_declaration) = (roots.clone(), "function () { return this.shift() }".into());
        let next = cdp::CallOn { object_id, function_declaration, await_promise: false, return_by_value: false };
        let answer = sender.send(channel, next).await.ok().filter(|answer| answer.exception_details.is_none());
        let Some(object_id) = answer.and_then(|answer| answer.result.object_id) else { break };
        asked.push(sender.send(channel, cdp::GetEventListeners { object_id, depth: -1 }));
    }
    let found = join_all(asked).await.into_iter().flatten().flat_map(|found| found.listeners);
    drop(sender.tell(channel, cdp::ReleaseGroup { object_group: GROUP }));
    let mut nodes =
        Vec::from_iter(found.filter(|own| PRESSES.contains(&&*own.r#type)).flat_map(|own| own.backend_node_id));
    nodes.dedup();
    Ok(nodes)
}

/// Tells the probe in `world` of them.
pub async fn seek(sender: &Sender, world: &World) -> Result<()> {
    let state = &sender.target.state;
    let unknown = state
        .read()
        .context(&world.frame, WorldKind::Page)
        .filter(|own| !own.knows_listeners)
        .map(|own| own.world.clone());
    let Some(page) = unknown else { return Ok(()) };
    let nodes = listening_nodes(sender, page.clone()).await?;
    join_all(nodes.iter().take(MAX_LISTENERS).map(|&node| ask_about(sender, world, node, "listens(this)"))).await;
    (sender.permit)()?;
    state.write().context_mut(&page).into_iter().for_each(|own| own.knows_listeners = true);
    Ok(())
}
