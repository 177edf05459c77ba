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
use serde_json::{Map, Value, value::RawValue};

use crate::{
    action::{Action, act},
    commands::{Run, see::logs::caught_up},
    page::{Tab, unless_dialog},
    session::Call,
};

const ROOM: usize = 4 * DEFAULT_MAX_TOKENS as usize;
const MAX_DESCRIPTION_CHARS: usize = 1000;

/// A result's text, and whether it calls itself an error. One in the form of MCP's that has only texts reads as those.
fn read_result(json: String) -> (Option<String>, bool) {
    let value: Value = serde_json::from_str(&json).unwrap_or_else(|_| json.clone().into());
    let has_only = |value: &Value, keys: [&str; 2]| {
        value.as_object().is_some_and(|all| all.keys().all(|key| keys.contains(&key.as_str())))
    };
    let text_of = |part: &Value| part["text"].as_str().filter(|_| has_only(part, ["type", "text"])).map(String::from);
    let parts = value["content"].as_array().filter(|_| has_only(&value, ["content", "isError"]));
    let texts = parts.and_then(|parts| parts.iter().map(text_of).collect::<Option<Vec<_>>>());
    let text = texts.map(|texts| texts.join("\n")).or(value.as_str().map(Into::into)).unwrap_or(json);
    ((!value.is_null()).then_some(text), value["isError"] == true)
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
        let masker = call.masker();
        let mut listed = |(name, mut tool): (String, PageTool)| {
            for text in tool.input_schema.iter_mut().chain([&mut tool.description]) {
                *text = masker.text(text, Content::Received);
            }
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
                Some(Ok(json)) => read_result(json),
                other => (other.clone().and_then(Result::err), other.is_some()),
            };
            let whole = whole.map(|text| call.masker().text(&text, Content::Received));
            let result = whole.as_deref().map(|text| text::within_weight(text, ROOM).to_string());
            Ok(Called { name, is_error, truncated: result != whole, result })
        };
        act(call, &self.flags, None, body).await
    }
}

#[cfg(test)]
mod tests {
    use super::read_result;

    #[test]
    fn a_result_loses_nothing_and_an_error_is_one_in_any_form() {
        let texts = r#"{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"isError":true}"#;
        assert_eq!(read_result(texts.into()), (Some("a\nb".into()), true));
        assert_eq!([r#""a""#, "null"].map(|json| read_result(json.into()).0), [Some("a".into()), None]);
        for (json, is_error) in [
            (r#"{"isError":true,"content":[{"type":"image"}]}"#, true),
            (r#"{"content":[],"structuredContent":{"a":1}}"#, false),
            (r#"{"content":[{"id":1,"text":"a"}]}"#, false),
        ] {
            assert_eq!(read_result(json.into()), (Some(json.into()), is_error));
        }
    }
}
