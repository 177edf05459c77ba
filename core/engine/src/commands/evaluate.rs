use bsk_api::{
    Code, EffectState, Reason, Result,
    report::ActionFlags,
    see::{self, Evaluated, Thrown},
};
use serde::Deserialize;
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

use crate::{
    act::Action,
    call::Call,
    chrome::parse,
    dispatch::Run,
    page::logs::{Exception, Place, RemoteObject},
};

const GROUP: &str = "bsk-evaluate";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    result: RemoteObject,
    exception_details: Option<Box<RawValue>>,
}

impl Run for see::Evaluate {
    async fn run(self, call: &Call) -> Result<Evaluated> {
        let tab = call.tab().await?;
        let world = tab.steadily(async || tab.page_world(&tab.top_frame().await?).await).await?;
        if !std::mem::replace(&mut tab.page.borrow_mut().notes.scripted, true) {
            tab.page.borrow_mut().notes.ever_scripted = true;
            tab.engine.save_notes();
        }
        let action = Action::new(tab.clone(), &ActionFlags { no_changes: true, dialog: self.dialog });
        tab.check()?;
        action.begin();
        call.effect.set(EffectState::Unknown);
        let (awaits, by_value) = (self.await_promise.unwrap_or(true), self.return_by_value.unwrap_or(true));
        // The console's mode takes `await`, and a name that an earlier script declared, but awaits no plain promise.
        let mut words = self.expression.split(|c: char| !c.is_alphanumeric());
        let is_repl = words.any(|word| matches!(word, "await" | "const" | "let" | "class"));
        let params = json!({
            "expression": self.expression, "uniqueContextId": world.unique_id, "awaitPromise": awaits,
            "returnByValue": by_value && !is_repl, "userGesture": true, "replMode": is_repl, "objectGroup": GROUP,
            "timeout": tab.deadline.saturating_sub(tab.now()),
        });
        let mut answer = tab.send::<Answer>("Runtime.evaluate", params).await;
        if let (true, Ok(Answer { result: RemoteObject { object_id: Some(object), .. }, exception_details: None })) =
            (is_repl, &answer)
        {
            let params = json!({
                "objectId": object, "functionDeclaration": "function () { 'use strict'; return this }",
                "awaitPromise": awaits, "returnByValue": by_value,
            });
            answer = tab.send("Runtime.callFunctionOn", params).await;
        }
        let Answer { result, exception_details } = match answer {
            Ok(answer) => answer,
            Err(error) if error.reason() == Reason::DialogPending => {
                return Err(error.reword(|why| format!("the script is held up: {why}")).effect(EffectState::Committed));
            }
            Err(error) if error.code() == Code::Timeout || error.message().contains("was terminated") => {
                return Err(call.timed_out("the script"));
            }
            Err(error) => return Err(error),
        };
        if is_repl || result.object_id.is_some() {
            drop(tab.tell("Runtime.releaseObjectGroup", json!({ "objectGroup": GROUP })));
        }
        let thrown = |details: Box<RawValue>| -> Result<Thrown> {
            let (place, text) = (
                parse::<Place>("the exception", details.get())?,
                parse::<Exception>("the exception", details.get())?.text(),
            );
            Ok(Thrown {
                text,
                line: place.line_number.map(|line| line + 1),
                column: place.column_number.map(|column| column + 1),
            })
        };
        let error = exception_details.map(thrown).transpose()?;
        let described = result.unserializable_value.or(result.description).and_then(|text| to_raw_value(&text).ok());
        let value = result.value.or(described).filter(|_| error.is_none());
        Ok(Evaluated { ok: error.is_none(), tab_id: tab.id, value, error, dialogs: action.dialogs() })
    }
}
