//! Which elements listen for presses. No script can see that, but DevTools can.

use bsk_api::Result;
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;

use crate::{
    chrome::{Ignored, parse},
    page::{
        frames::{World, WorldKind},
        logs::RemoteObject,
    },
    tab::Tab,
};

/// Each element with a listener costs two messages, once.
const MAX_LISTENERS: usize = 2000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Listeners {
    #[default]
    Unneeded,
    /// Look for them before the walk.
    First,
    /// Few are likely to be new, so look while the walk is being read, and walk again if one is.
    Alongside,
}

#[derive(Deserialize)]
struct Evaluated {
    result: RemoteObject,
}

#[derive(Deserialize)]
struct Found {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    #[serde(rename = "type")]
    kind: String,
    backend_node_id: Option<i64>,
}

impl Tab<'_> {
    /// The page's own handle on its document, once it has been asked for.
    pub(super) fn known_document(&self, world: &World) -> Option<String> {
        self.page.borrow_mut().frames.context_mut(world)?.document.clone()
    }

    /// Listeners are asked for in the page's own world, and not in shadow roots: when Chrome reports those of one
    /// world to another, it mixes up their objects, and the page may crash.
    pub(super) async fn fetch_document(&self, world: &World) -> Result<()> {
        let own =
            self.page.borrow().frames.context(&world.frame, WorldKind::Page).map(|own| own.world.unique_id.clone());
        let Some(own) = own else { return Ok(()) };
        let params = json!({ "expression": "document", "uniqueContextId": own });
        let Evaluated { result } = self.send_to(&world.channel, "Runtime.evaluate", params).await?;
        if let Some(context) = self.page.borrow_mut().frames.context_mut(world) {
            context.document = result.object_id;
        }
        Ok(())
    }

    /// Asks at once. When awaited, it tells the probe of the new ones, and says whether there were any.
    pub(super) fn find_listeners(&self, world: &World) -> impl Future<Output = Result<bool>> {
        let ask = |document| {
            self.send_raw(&world.channel, "DOMDebugger.getEventListeners", json!({ "objectId": document, "depth": -1 }))
        };
        let asked = self.known_document(world).map(ask);
        async move {
            let Some(asked) = asked else { return Ok(false) };
            let Ok(Found { listeners }) = asked.await.and_then(|answer| parse("the listeners", &answer)) else {
                return self.check().map(|()| false);
            };
            let presses = listeners.iter().filter(|listener| {
                matches!(listener.kind.as_str(), "click" | "dblclick" | "mousedown" | "pointerdown")
            });
            let mut new: Vec<_> = presses.filter_map(|listener| listener.backend_node_id).take(MAX_LISTENERS).collect();
            if let Some(context) = self.page.borrow_mut().frames.context_mut(world) {
                new.retain(|node| context.listeners.insert(*node));
            }
            join_all(new.iter().map(|&node| self.probe_node::<Ignored>(world, node, "listens", json!([])))).await;
            Ok(!new.is_empty())
        }
    }
}
