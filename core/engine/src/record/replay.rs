//! `replay`: each step finds its target by its description, and goes through the checked action.

use bsk_api::{
    Command, EffectState, Error, Reason, Ref, Result, SessionId, TabId, Target, TargetArgs,
    act::{self, Aimed},
    navigate::WaitUntil,
    record::{self, Replayed},
    report::ActionFlags,
    text::word,
    trace::{Described, Op, Step, Trace},
};
use bsk_policy::scope;

use super::target;
use crate::{
    call::{Call, Scope},
    dispatch::{Run, Turn},
    mask,
    observe::Survey,
};

/// How long a step waits for its target or its tab to come, and for the page that it led to when it was recorded.
const WAIT_MS: u64 = 5000;
const STEP_MS: u64 = 30_000;

struct Player<'a> {
    call: &'a Call,
    session: SessionId,
    trace: &'a Trace,
    /// The tab that it began in, then those that its steps opened.
    tabs: Vec<TabId>,
    earlier_tabs: Vec<TabId>,
}

fn path(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

impl Player<'_> {
    async fn resolve(&self, wanted: &Described) -> Result<Ref> {
        let tab = self.call.tab().await?;
        let end = tab.now() + WAIT_MS;
        loop {
            let doc = tab.steadily(async || tab.survey(Survey { names: true, ..Survey::default() }).await).await?;
            let found = target::find(&doc, wanted);
            let result = match found[..] {
                [only] => Ok(only.reference()),
                [] if tab.now() < end => {
                    tab.next_change(200).await?;
                    continue;
                }
                [] => Err(Reason::TargetNotFound.error("nothing on the page matches it")),
                _ => {
                    let listed: Vec<_> = found.iter().take(10).map(|node| node.mention()).collect();
                    Err(Reason::AmbiguousTarget.error(format!(
                        "it matches {}:\n  {}",
                        found.len(),
                        listed.join("\n  ")
                    )))
                }
            };
            return tab.bind(&doc).await.and(result);
        }
    }

    async fn go_to_tab(&mut self, number: usize) -> Result<()> {
        let engine = &self.call.engine;
        let known = || {
            let own: Vec<_> = engine.policy().session(self.session).ok()?.tab_ids().collect();
            let is_new = |tab: &TabId| !self.earlier_tabs.contains(tab) && !self.tabs.contains(tab);
            let curtain = engine.policy().session(self.session).ok()?.curtain;
            let new: Vec<_> = own.into_iter().filter(is_new).filter(|tab| Some(*tab) != curtain).collect();
            self.tabs.extend(new);
            self.tabs.get(number).copied()
        };
        let tab = engine.until(engine.now() + WAIT_MS, known).await;
        let tab = tab.ok_or_else(|| Reason::TabNotFound.error("the tab that it was recorded in has not opened"))?;
        self.call.scope.update(|scope| Scope { tab: Some(tab), ..scope });
        engine.decide(|policy, _| policy.select_tab(self.session, tab))
    }

    async fn act(&self, step: &Step, reference: Option<Ref>) -> Result<()> {
        let (call, flags) = (self.call, ActionFlags { no_changes: false, dialog: step.dialog });
        let action = Aimed { on: TargetArgs { target: None, reference, selector: None }, flags: flags.clone() };
        let modifiers = step.modifiers.join(",").parse().ok();
        match (step.op, step.checked) {
            (Op::Navigate, _) => {
                let url = scope::destination(step.to.as_deref().unwrap_or_default())?;
                call.unattached_tab().await?.visit(&url, WaitUntil::Load).await.map(drop)
            }
            (Op::Click, Some(true)) => act::Check { action }.run(call).await.map(drop),
            (Op::Click, Some(false)) => act::Uncheck { action }.run(call).await.map(drop),
            (Op::Click, None) => {
                act::Click { action, button: None, click_count: step.click_count, modifiers, at: None }
                    .run(call)
                    .await
                    .map(drop)
            }
            (Op::Hover, _) => act::Hover { action, settle: None, modifiers }.run(call).await.map(drop),
            (Op::Fill, _) => act::Fill { action, value: step.value.clone(), value_stdin: false, no_clear: false }
                .run(call)
                .await
                .map(drop),
            (Op::Press, _) => {
                let key = step.key.clone().unwrap_or_default();
                act::Press { key, modifiers, reference, selector: None, hold_ms: None, flags }.run(call).await.map(drop)
            }
            // A value may be an id that stands for another option by now, so the label comes first.
            (Op::Select, _) => {
                let labels =
                    step.selection.iter().map(|choice| choice.label.clone().unwrap_or(choice.value.clone())).collect();
                act::Select { action, value: labels }.run(call).await.map(drop)
            }
        }
    }

    /// A form that is refused stays where it is. Without this, a trace whose last step fails would succeed.
    async fn check_effect(&self, step: &Step, before: &str) -> Result<()> {
        let from = self.trace.pages.iter().find(|page| page.id == step.page).map(|page| path(&page.url));
        let to = step.effect.as_ref().and_then(|effect| effect.navigated_to.as_deref());
        if step.op == Op::Navigate || to.is_none_or(|to| from.is_none_or(|from| from == path(to))) {
            return Ok(());
        }
        let (engine, has_left) =
            (&self.call.engine, || self.call.place().is_none_or(|url| path(&url) != path(before)).then_some(()));
        let stayed = || Reason::NoNavigation.error("it led to another page when it was recorded, and did not now");
        engine.until(engine.now() + WAIT_MS, has_left).await.ok_or_else(stayed)
    }

    async fn play(&mut self, step: &Step, end: u64) -> Result<()> {
        let (call, now) = (self.call, self.call.engine.now());
        if now >= end {
            return Err(Reason::Timeout.error("the replay has run out of time"));
        }
        call.scope.update(|scope| Scope { timeout_ms: STEP_MS, deadline: end.min(now + STEP_MS), ..scope });
        call.effect.take();
        self.go_to_tab(step.tab.unwrap_or(0)).await?;
        let mut tries = 0;
        loop {
            let reference = match &step.target {
                Some(target) => Some(self.resolve(target).await?),
                None => None,
            };
            let before = call.place();
            let acted = self.act(step, reference).await;
            tries += 1;
            // A page that draws itself anew takes the element away before it is touched.
            if tries < 3
                && call.effect.get() == EffectState::None
                && acted.as_ref().is_err_and(|error| error.reason() == Reason::RefNotFound)
            {
                continue;
            }
            call.log(
                &format!("replay {}", step.op),
                reference.map(Target::Ref).as_ref(),
                before.clone(),
                acted.as_ref().err(),
            );
            acted?;
            return self.check_effect(step, &before.unwrap_or_default()).await;
        }
    }
}

impl Run for record::Replay {
    async fn run(self, call: &Call) -> Result<Replayed> {
        let trace = self.trace.ok_or_else(|| Error::invalid("there is no trace", "give its file"))?;
        let (engine, given, end) = (&call.engine, call.scope.get().session, call.deadline());
        for url in trace.steps.iter().filter_map(|step| step.to.as_ref()).chain([&trace.entry.start_url]) {
            scope::destination(url)?;
        }
        let (session, _turn) = match given {
            Some(session) => (session, None),
            None => (call.start_own("replay").await?, Some(Turn::take(call, Self::SPEC).await?)),
        };
        let earlier_tabs = engine.policy().session(session)?.tab_ids().collect();
        let mut player = Player {
            call,
            session,
            trace: &trace,
            tabs: vec![call.own_tab(call.scope.get().tab).await?],
            earlier_tabs,
        };
        let opening = Step { to: Some(trace.entry.start_url.clone()), ..Step::new(Op::Navigate) };
        for (done, step) in [&opening].into_iter().chain(&trace.steps).enumerate() {
            let Err(error) = player.play(step, end).await else { continue };
            let label = done.checked_sub(1).map_or("0".into(), |index| step.label(index));
            let what = step.target.as_ref().map(ToString::to_string).or(step.to.as_deref().map(|to| word(to).into()));
            let effect =
                [error.effect_state(), call.effect.get()].into_iter().find(|effect| *effect != EffectState::None);
            let hint = match engine.policy().session(session) {
                Ok(_) => {
                    format!("session {session} is open at that step; go on with `bsk observe --session {session}`")
                }
                Err(_) => error.next_step().into(),
            };
            let error =
                error.reword(|why| format!("step {label} ({} {}) failed: {why}", step.op, what.unwrap_or_default()));
            let error =
                error.effect(effect.unwrap_or(if done > 1 { EffectState::Committed } else { EffectState::None }));
            return Err(error.with("step", label).with("session_id", session).hint(hint));
        }
        let final_url = call.secrets().borrow().hide(&mask::url(&call.place().unwrap_or_default()), mask::Source::Page);
        if given.is_none() {
            engine.stop(session).await;
        }
        Ok(Replayed { steps: trace.steps.len(), final_url, session_id: given })
    }
}
