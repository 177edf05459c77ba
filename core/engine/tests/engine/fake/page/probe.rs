//! The probe's answers about the page's one element, and the input that reaches it.

use std::{cell::RefCell, mem, rc::Rc};

use bsk_driver::{Clock, Input, Mouse, PageEvent, Press, probe::Call};
use serde_json::{Value, json};

use super::Page;

const FRAME_MS: u64 = 16;

impl Page {
    fn landing(&self) -> Value {
        let state = self.state();
        json!({ "verdict": state.verdict.unwrap_or("none"), "dropped": false, "lost": false, "field": state.field })
    }

    fn inspect(&self, wish: &Value) -> Value {
        let mut state = self.state();
        let mut sighting = state.sighting.clone();
        if wish["scroll"] == true && !sighting["pointAfterScrolling"].is_null() {
            sighting["point"] = sighting["pointAfterScrolling"].take();
        }
        if wish["follow"] == false {
            sighting["followed"].take();
        }
        if !sighting["point"].is_null() && wish["purpose"] != "drop" {
            (state.is_armed, state.verdict, state.reactions) = (true, None, 0);
        }
        sighting
    }

    pub(super) fn end_watch(&self) {
        self.state().is_armed = false;
        let waiting = mem::take(&mut self.state().awaiting_input);
        waiting.into_iter().for_each(|work| work(self));
    }

    /// One block for each text, and a button.
    fn facts(&self) -> Value {
        let strings = [vec!["body".into(), "button".into(), "p".into()], self.state().texts.clone()].concat();
        let paragraphs = (3..strings.len() as i64).flat_map(|text| [0, 2, 2, -1, 2 * text - 4, text, 1, -1]);
        let nodes = Vec::from_iter([-1, 0, 2, -1, 0, 1, 2, 0].into_iter().chain(paragraphs));
        json!({ "nodes": nodes, "strings": strings, "extras": [{ "a": { "aria-label": "Go" }, "ref": 9 }], "picked": [1, 1] })
    }

    pub(super) fn answer(&self, Call { name, arguments }: Call, reply: impl FnOnce(&Page, Value) + 'static) {
        let given: Value = serde_json::from_str(&format!("[{arguments}]")).unwrap();
        let is_part = name == "Walk" && !given[0]["within"]["root"].is_null();
        let set = self.state().answers.get(if is_part { "Walk within" } else { name }).cloned();
        let answer = match name {
            "WatchFrame" => {
                let before = self.state().reactions;
                return self.after(FRAME_MS, move |page| {
                    let mut report = set.unwrap_or(json!({ "isRestyled": false, "scrolls": 0 }));
                    report["reactions"] = json!([before, page.state().reactions]);
                    page.unless_held_back(Box::new(|page| reply(page, report)));
                });
            }
            _ if set.is_some() => set.unwrap(),
            "Find" => {
                let (matches, ahead) = (self.state().matches, &given[1]);
                let sighting = (matches == 1 && !ahead.is_null()).then(|| self.inspect(&ahead["wish"]));
                let field = (sighting.is_some() && ahead["kinds"] != json!([])).then(|| self.state().field.clone());
                let is_plain =
                    field.as_ref().is_some_and(|field| field["kind"] == "line" && field["readonly"] == false);
                let is_ready = sighting.as_ref().is_some_and(|seen| seen["isDisabled"] == false);
                let focused = self.state().answers.get("Focus").cloned().unwrap_or("has".into());
                json!({
                    "total": matches, "visible": matches, "handles": vec![1; matches], "sighting": sighting, "field": field,
                    "focused": (is_plain && is_ready && !ahead["focus"].is_null()).then_some(focused),
                })
            }
            "Inspect" => self.inspect(&given[1]),
            "ArmAny" => self.inspect(&json!({}))["nothing"].take(),
            "Landed" | "Finished" => {
                let work = move |page: &Page| {
                    page.state().is_armed &= name == "Landed";
                    reply(page, page.landing())
                };
                let is_over = self.state.borrow().verdict.is_some() || !self.state.borrow().is_armed;
                return if is_over { work(self) } else { self.state().awaiting_input.push(Box::new(work)) };
            }
            "Hurry" if self.state.borrow().verdict.is_some() => {
                let waiting = mem::take(&mut self.state().awaiting_input);
                waiting.into_iter().for_each(|work| work(self));
                Value::Null
            }
            "Disarm" | "StandDown" => {
                self.end_watch();
                if name == "Disarm" { self.landing() } else { Value::Null }
            }
            "Changed" if given[1] == true && self.state.borrow().reactions > 0 => json!(true),
            "Changed" => {
                let reply = Rc::new(RefCell::new(Some(reply)));
                let end = move |page: &Page, happened: bool| {
                    reply.take().into_iter().for_each(|reply| reply(page, json!(happened)))
                };
                let late = end.clone();
                self.state().awaiting_change.push(Box::new(move |page| end(page, true)));
                return self.after(given[0].as_u64().unwrap(), move |page| late(page, false));
            }
            "ReadField" | "ReadBack" => self.state().field.clone(),
            "Focus" => json!("has"),
            "Walk" => self.facts(),
            "StillFor" => json!(self.browser.clock.now() - self.state().changed_at),
            "HoldPointed" => json!(1),
            "TouchedSince" => json!(false),
            "GiveFiles" | "Blur" | "ExpectTestKey" => json!(true),
            "SawTestKey" => json!(!self.state().drops_input),
            "Reveal" => json!([0, 0, 10, 10]),
            "CaughtDownload" => return,
            _ => Value::Null,
        };
        reply(self, answer);
    }

    pub(super) fn take_input(&self, input: &Input) {
        if self.state().drops_input {
            return;
        }
        let line = match input {
            Input::Mouse(action, ..) => format!("{action:?}"),
            Input::KeyDown(stroke) => format!("down {}", stroke.key),
            Input::KeyUp(stroke) => format!("up {}", stroke.key),
            other => format!("{other:?}"),
        };
        let mut state = self.state();
        state.log.push(line);
        if !matches!(input, Input::Mouse(Mouse::Press(..), ..) | Input::KeyDown(_) | Input::Text(_)) {
            return;
        }
        let verdict = state.verdicts.pop_front().unwrap_or("hit");
        let on_input = state.on_input.clone().filter(|_| verdict == "hit");
        let waiting = if state.defers_tasks { Vec::new() } else { mem::take(&mut state.awaiting_input) };
        (state.verdict, state.hits) = (Some(verdict), state.hits + usize::from(verdict == "hit"));
        if let Input::Text(text) = input {
            state.field["value"] = json!(text);
        }
        drop(state);
        match input {
            Input::Mouse(..) => self.emit(PageEvent::Pressed(Press::Button)),
            Input::KeyDown(stroke) => self.emit(PageEvent::Pressed(Press::Key(stroke.code.clone()))),
            _ => {}
        }
        if verdict == "hit" && matches!(input, Input::Mouse(..)) {
            self.emit(PageEvent::Hit);
        }
        on_input.inspect(|work| work(self));
        waiting.into_iter().for_each(|work| work(self));
    }
}
