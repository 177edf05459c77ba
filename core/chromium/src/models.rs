//! The text that an editor's or a terminal's library holds, which only the page's own world can reach.

use bsk_api::Result;
use bsk_driver::{page_changed, probe::Handle};

use crate::{
    cdp::{self, Argument},
    target::{Sender, World, WorldKind},
};

const SOURCE: &str = include_str!("../probe/models.js");
const GROUP: &str = "bsk-models";

async fn object(sender: &Sender, world: &World, expression: String) -> Result<String> {
    let unique_context_id = Some(world.unique_id.clone());
    let script = cdp::Evaluate { expression, unique_context_id, object_group: Some(GROUP), ..Default::default() };
    sender.send(&world.channel, script).await?.result.object_id.ok_or_else(page_changed)
}

async fn read(sender: &Sender, world: &World, field: Handle, is_whole: bool) -> Result<Option<String>> {
    let page = sender.target.state.read().context(&world.frame, WorldKind::Page).map(|own| own.world.clone());
    let Some(page) = page else { return Ok(None) };
    let object_id = object(sender, world, format!("bsk.held({field})")).await?;
    let backend_node_id = sender.send(&world.channel, cdp::DescribeNode { object_id }).await?.node.backend_node_id;
    let resolve = cdp::ResolveNode { backend_node_id, execution_context_id: page.id, object_group: Some(GROUP) };
    let field = sender.send(&world.channel, resolve).await?.object.object_id.unwrap_or_default();
    let ask = async |objects: Option<String>| {
        let function_declaration =
            format!("function (objects) {{ {SOURCE}\nreturn modelText.call(this, {is_whole}, objects) }}");
        let arguments = Vec::from_iter(objects.map(|object_id| Argument { object_id }));
        let call = cdp::CallWith {
            object_id: field.clone(),
            function_declaration,
            arguments,
            return_by_value: true,
            silent: true,
        };
        sender.send(&world.channel, call).await.map(|answer| answer.result.value)
    };
    let mut text = ask(None).await?;
    // A bundled library is in no global variable. Searching the heap takes up to seconds, and is done once for a field.
    if text.is_none() {
        let prototype_object_id = object(sender, &page, "Object.prototype".into()).await?;
        let all = sender.send(&world.channel, cdp::QueryObjects { prototype_object_id, object_group: GROUP }).await?;
        text = ask(all.objects.object_id).await?;
    }
    Ok(text.and_then(|json| serde_json::from_str(json.get()).ok()))
}

pub async fn model_text(sender: &Sender, world: &World, field: Handle, is_whole: bool) -> Result<Option<String>> {
    let text = read(sender, world, field, is_whole).await;
    drop(sender.tell(&world.channel, cdp::ReleaseGroup { object_group: GROUP }));
    text
}
