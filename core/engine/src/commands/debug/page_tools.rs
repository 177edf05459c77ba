//! `page-tool list` and `page-tool call`.

use bsk_api::{
    EffectState, Error, Reason, Result,
    page_tool::{self, Called, List, Tool, Tools},
    report::Acted,
    see::DEFAULT_MAX_TOKENS,
    text,
};
use bsk_dom::mask::Content;
use bsk_driver::{NEVER, PageTool};
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};

use crate::{
    action::{Action, act},
    commands::{Run, see::logs::caught_up},
    page::{Tab, unless_dialog},
    session::Call,
};

const ROOM: usize = 4 * DEFAULT_MAX_TOKENS as usize;
const MAX_DESCRIPTION_CHARS: usize = 1000;

/// A result in the form of MCP's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parts {
    content: Vec<Part>,
    #[serde(default)]
    is_error: bool,
}

#[derive(Deserialize)]
struct Part {
    text: String,
}

/// Frames may offer tools of one name. The later ones are numbered.
fn named(tab: &Tab) -> Vec<(String, PageTool)> {
    let tools = tab.tools();
    let name = |index: usize| match tools[..index].iter().filter(|own| own.name == tools[index].name).count() {
        0 => tools[index].name.clone(),
        earlier => format!("{}#{}", tools[index].name, earlier + 1),
    };
    (0..tools.len()).map(|index| (name(index), tools[index].clone())).collect()
}

impl Run for List {
    async fn run(self, call: &Call) -> Result<Tools> {
        let (tab, mut room, mut truncated) = (caught_up(call).await?, ROOM, false);
        let mut listed = |(name, tool): (String, PageTool)| {
            let weight = text::weight(&tool.description) + tool.input_schema.as_deref().map_or(0, text::weight);
            // Past the budget, a tool has only its name and the start of its description.
            let fits = room.checked_sub(weight).map(|left| room = left).is_some();
            truncated |= !fits;
            Tool {
                name,
                description: text::clip(&tool.description, if fits { MAX_DESCRIPTION_CHARS } else { 60 }).into(),
                origin: tab.knows(|page| page.origin(&tool.frame)),
                input_schema: tool.input_schema.filter(|_| fits).and_then(|json| RawValue::from_string(json).ok()),
            }
        };
        let tools = named(&tab).into_iter().map(&mut listed).collect();
        Ok(Tools { tab_id: tab.id, tools, truncated: truncated || tab.page.tools.read().has_dropped })
    }
}

/// Gives none if the tool has not answered, and will not without a further step.
async fn invoke(action: &Action<'_>, tool: &PageTool, input: &str) -> Result<Option<Result<String, String>>> {
    let (tab, call) = (&action.tab, action.call);
    let document = tab.document(&tool.frame).await?;
    call.name_control(&tool.name);
    call.note_deed(tab, None).await;
    let documents = || tab.page.frames.read().get(&tool.frame).map(|frame| frame.documents);
    let before = documents();
    action.document.replace(Some(document.clone()));
    action.begin_in(&document);
    tab.progress.set_effect(EffectState::Unknown);
    let Some(invocation) = unless_dialog(tab.send(|page| page.call_tool(tool, input)).await)? else { return Ok(None) };
    if tool.awaits_submit {
        tab.touch();
        action.note("the tool has filled in a form and not sent it; press its button to do that");
        return Ok(None);
    }
    let answer = || tab.page.tools.read().answer(&invocation);
    loop {
        match unless_dialog(tab.until("the page's tool", NEVER, || answer().is_some() || documents() != before).await)?
        {
            Some(false) if call.await_held().await? => {}
            Some(false) => {
                drop(tab.cleaning().send(|page| page.cancel_tool(&invocation)));
                return Err(tab.progress.timed_out("the page's tool"));
            }
            _ => break,
        }
    }
    tab.touch();
    answer().is_none().then(|| action.note("the tool has given no result before the page moved on"));
    Ok(answer())
}

impl Run for page_tool::Call {
    async fn run(self, call: &Call) -> Result<Acted<Called>> {
        let input = serde_json::from_str::<Map<String, Value>>(self.input.as_deref().unwrap_or("{}"));
        let input = input.map_err(|why| {
            Error::invalid(format!("the input is no JSON object: {why}"), r#"give one such as '{"text":"Milk"}'"#)
        })?;
        let body = async |action: &Action| {
            let Some((name, tool)) = named(&action.tab).into_iter().find(|(name, _)| name == self.name.trim()) else {
                let message = format!("the page offers no tool {}", text::quote(&text::clip(&self.name, 60)));
                return Err(Reason::PageToolNotFound.error(message).hint("see `bsk page-tool list`"));
            };
            let (whole, is_error) = match invoke(action, &tool, &Value::from(input).to_string()).await? {
                Some(Ok(json)) => match serde_json::from_str(&json) {
                    Ok(Parts { content, is_error }) => {
                        (Some(Vec::from_iter(content.into_iter().map(|part| part.text)).join("\n")), is_error)
                    }
                    Err(_) => (serde_json::from_str(&json).unwrap_or(Some(json)), false),
                },
                other => (other.clone().and_then(Result::err), other.is_some()),
            };
            let whole = whole.map(|text| call.masker().text(&text, Content::Received));
            let result = whole.as_deref().map(|text| text::within_weight(text, ROOM).to_string());
            Ok(Called { name, is_error, truncated: result != whole, result })
        };
        act(call, &self.flags, None, body).await
    }
}
