//! WebMCP: the tools that a page offers.

use bsk_driver::{PageEvent, PageTool, Reply, Token};
use futures_util::TryFutureExt;
use serde_json::{Result, from_str, value::RawValue};

use crate::{
    cdp::{self, Channel, received},
    console::RemoteObject,
    target::{Sender, Target, pack, unpack},
};

received! {
    Listed { tools: Vec<Tool> }
    Tool {
        name: String, frame_id: String, #[serde(default)] description: String, input_schema: Option<Box<RawValue>>,
        backend_node_id: Option<i64>, annotations: Option<Annotations>, #[serde(default)] tool_id: String
    }
    Annotations { #[serde(default)] autosubmit: bool }
    Responded {
        invocation_id: String, status: String, output: Option<Box<RawValue>>, #[serde(default)] error_text: String,
        exception: Option<RemoteObject>
    }
}

pub fn handle(target: &Target, channel: &Channel, method: &str, json: &str) -> Result<()> {
    let added = |tool: Tool| {
        PageEvent::ToolAdded(PageTool {
            token: pack(&tool.tool_id, channel),
            frame: tool.frame_id,
            name: tool.name,
            description: tool.description,
            input_schema: tool.input_schema.map(|json| json.get().into()),
            awaits_submit: tool.backend_node_id.is_some() && !tool.annotations.is_some_and(|own| own.autosubmit),
        })
    };
    let removed = |tool: Tool| PageEvent::ToolRemoved { frame: tool.frame_id, name: tool.name };
    match method {
        "WebMCP.toolsAdded" => from_str::<Listed>(json)?.tools.into_iter().for_each(|tool| target.emit(added(tool))),
        "WebMCP.toolsRemoved" => {
            from_str::<Listed>(json)?.tools.into_iter().for_each(|tool| target.emit(removed(tool)))
        }
        "WebMCP.toolResponded" => {
            let Responded { invocation_id, status, output, error_text, exception } = from_str(json)?;
            let outcome = match exception.map(|thrown| thrown.text()) {
                _ if status == "Completed" => Ok(output.map_or("null".into(), |json| json.get().into())),
                Some(thrown) => Err(thrown.split("\n    at ").next().unwrap_or_default().into()),
                None => Err(if error_text.is_empty() { status } else { error_text }),
            };
            target.emit(PageEvent::ToolAnswered(pack(&invocation_id, channel), outcome));
        }
        _ => {}
    }
    Ok(())
}

pub fn call(sender: &Sender, tool: &PageTool, input: &str) -> Reply<Token> {
    let ((id, channel), input) = (unpack(&tool.token.0), RawValue::from_string(input.into()).unwrap_or_default());
    let (frame_id, tool_name, tool_id) = (tool.frame.clone(), tool.name.clone(), Some(id).filter(|id| !id.is_empty()));
    let invoked = sender.send(&channel, cdp::InvokeTool { frame_id, tool_name, input, tool_id });
    Box::pin(invoked.map_ok(move |invoked| pack(&invoked.invocation_id, &channel)))
}
