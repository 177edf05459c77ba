//! From what the person did to the steps of a trace.

use bsk_api::{
    text::MASK,
    trace::{Choice, Effect, MAX_STEPS, Op, Page, Step, Trace},
};
use bsk_dom::{Doc, describe::describe, mask};
use bsk_driver::probe::{Field, Recorded};

use crate::page::Seen;

pub struct Writer {
    trace: Trace,
    /// The secrets as they were last typed, to be masked wherever a page repeats them.
    secrets: Vec<String>,
    /// The step that further typing goes to.
    editing: Option<usize>,
}

impl Writer {
    pub fn new(trace: Trace) -> Writer {
        Writer { trace, secrets: Vec::new(), editing: None }
    }

    pub fn is_full(&self) -> bool {
        self.trace.steps.len() >= MAX_STEPS
    }

    /// `tab` counts the tabs that steps have opened, and `url` is where it was. Gives where it is now.
    pub fn take(&mut self, seen: Seen, tab: usize, url: String) -> String {
        let last = self.trace.steps.last_mut().filter(|last| last.tab.unwrap_or(0) == tab);
        match (seen, last) {
            (Seen::Input(input), _) => drop(self.take_input(*input, tab, &url)),
            (Seen::Went(to), _) if bsk_policy::urls::allows(&to) => {
                self.push(Step { to: Some(mask::url(&to)), ..Step::new(Op::Navigate) }, tab, &url, None);
            }
            (Seen::Arrived(to), last) => {
                // A page may rewrite its URL at each key of a search.
                if let Some(last) = last.filter(|last| last.op != Op::Fill) {
                    last.effect = Some(Effect { navigated_to: Some(mask::url(&to)) });
                }
                return to;
            }
            (Seen::Answered(answer), Some(last)) => last.dialog = last.dialog.or(Some(answer)),
            _ => {}
        }
        url
    }

    fn push(&mut self, mut step: Step, tab: usize, url: &str, title: Option<String>) {
        let (pages, url) = (&mut self.trace.pages, mask::url(url));
        if pages.last().is_none_or(|page| page.url != url) {
            pages.push(Page { id: format!("p{}", pages.len() + 1).into(), url, title });
        }
        (step.id, step.page) = ((self.trace.steps.len() + 1).into(), format!("p{}", pages.len()).into());
        step.tab = Some(tab).filter(|tab| *tab > 0);
        self.editing = (step.op == Op::Fill).then_some(self.trace.steps.len());
        self.trace.steps.push(step);
    }

    fn take_input(&mut self, input: Recorded, tab: usize, url: &str) -> Option<()> {
        match input {
            Recorded::Edit { field } => self.take_value(field),
            Recorded::DoubleClick => {
                let [.., first, second] = &mut self.trace.steps[..] else { return None };
                (first.op == Op::Click && second.op == Op::Click && first.checked.is_none()).then_some(())?;
                first.click_count = Some(2);
                self.trace.steps.pop().map(drop)
            }
            Recorded::Step { op, facts, field, key, modifiers, checked } => {
                let doc = Doc::new(*facts, Default::default(), Default::default())?;
                let (node, field) = (doc.picked(&doc.id, 0), field.unwrap_or_default());
                self.editing = None;
                let (target, chosen) = (node.and_then(describe), field.options.iter().filter(|own| own.selected));
                let selection = Vec::from_iter(
                    chosen.map(|own| Choice { value: own.value.clone(), label: Some(own.label.clone()) }),
                );
                if (target.is_none() && op != Op::Press) || (op == Op::Select && selection.is_empty()) {
                    return None;
                }
                // A click into a field, or an earlier value of it, is no step of its own.
                let is_prelude = |last: &mut Step| {
                    last.target == target && last.effect.is_none() && [Op::Click, op].contains(&last.op)
                };
                while matches!(op, Op::Fill | Op::Select) && self.trace.steps.pop_if(is_prelude).is_some() {}
                let redacted = op == Op::Fill && node.and_then(|node| node.value()).is_some_and(|value| value == MASK);
                let title = Some(mask::cards(&doc.facts.title).into_owned()).filter(|title| !title.is_empty());
                self.push(
                    Step { target, selection, key, modifiers, checked, redacted, ..Step::new(op) },
                    tab,
                    url,
                    title,
                );
                self.secrets.push(String::new());
                self.take_value(field)
            }
        }
    }

    fn take_value(&mut self, input: Field) -> Option<()> {
        let step = &mut self.trace.steps[self.editing?];
        step.redacted |= mask::value(&input.clues, &input.value) != input.value;
        if input.undrawn.hides_content() {
            // Replaying the drawn part would erase the rest, so the value is left for `--set`, like a secret.
            (step.value, step.redacted) = (None, true);
            return None;
        }
        step.value = Some(if step.redacted { MASK.into() } else { input.value.clone() });
        *self.secrets.last_mut()? = if step.redacted { input.value } else { String::new() };
        Some(())
    }

    pub fn finish(mut self) -> Trace {
        let mut known = mask::Secrets::default();
        self.secrets.retain(|secret| secret.len() >= 4);
        self.secrets.iter().for_each(|secret| _ = known.add("", secret));
        let hide = |text: &mut String| *text = known.hide(&mask::cards(text), mask::Source::Message);
        let hide_in_query = |url: &mut String| {
            let mut query = url.split_off(url.find(['?', '#']).unwrap_or(url.len()));
            hide(&mut query);
            url.push_str(&query);
        };
        for page in &mut self.trace.pages {
            page.title.iter_mut().for_each(hide);
            hide_in_query(&mut page.url);
        }
        for step in &mut self.trace.steps {
            let effect = step.effect.iter_mut().flat_map(|effect| &mut effect.navigated_to);
            effect.chain(&mut step.to).for_each(hide_in_query);
            step.target.iter_mut().flat_map(|target| &mut target.nearby_label).for_each(hide);
            if step.value.as_ref().is_some_and(|value| self.secrets.contains(value)) {
                (step.value, step.redacted) = (Some(MASK.into()), true);
            }
        }
        self.trace.steps.truncate(MAX_STEPS);
        self.trace
    }
}
