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
use bsk_dom::{describe, mask};
use bsk_policy::urls;

use crate::{
    commands::{Run, navigate::visit, session::start_own},
    page::survey::{Survey, bind},
    runtime::timings,
    session::{Call, Turn, pauses},
};

/// A page that draws itself anew takes the element away before it is touched.
const MAX_TRIES: usize = 3;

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
        let end = tab.now() + timings::REPLAY_WAIT;
        loop {
            let doc = Survey { names: true, ..Survey::default() }.take_whole(&tab).await?;
            let found = describe::find(&doc, wanted);
            let result = match found[..] {
                [only] => Ok(only.reference()),
                [] if tab.now() < end => {
                    tab.next_change("the step's target", timings::SLOW_POLL).await?;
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
            return bind(&tab, &doc).await.and(result);
        }
    }

    async fn go_to_tab(&mut self, number: usize) -> Result<()> {
        let runtime = &self.call.runtime;
        let has_opened = || {
            if let Ok(session) = runtime.policy().session(self.session) {
                let is_new = |tab: &TabId| !self.earlier_tabs.contains(tab) && !self.tabs.contains(tab);
                let new: Vec<_> =
                    session.tab_ids().filter(is_new).filter(|tab| Some(*tab) != session.front_blank).collect();
                self.tabs.extend(new);
            }
            number < self.tabs.len()
        };
        runtime.wait(timings::REPLAY_WAIT, has_opened).await;
        let tab = *self
            .tabs
            .get(number)
            .ok_or_else(|| Reason::TabNotFound.error("the tab that it was recorded in has not opened"))?;
        self.call.tab_id.set(Some(tab));
        runtime.decide(|policy, _| policy.select_tab(self.session, tab))
    }

    async fn act(&self, step: &Step, reference: Option<Ref>) -> Result<()> {
        let (call, flags) = (self.call, ActionFlags { dialog: step.dialog, ..Default::default() });
        let action = Aimed { on: TargetArgs { reference, ..Default::default() }, flags: flags.clone() };
        let modifiers = step.modifiers.join(",").parse().ok();
        match (step.op, step.checked) {
            (Op::Navigate, _) => {
                let url = urls::destination(step.to.as_deref().unwrap_or_default())?;
                visit(call, &call.unattached_tab().await?, &url, WaitUntil::Load).await.map(drop)
            }
            (Op::Click, Some(true)) => act::Check { action }.run(call).await.map(drop),
            (Op::Click, Some(false)) => act::Uncheck { action }.run(call).await.map(drop),
            (Op::Click, None) => {
                act::Click { action, button: None, click_count: step.click_count, modifiers, at: None }
                    .run(call)
                    .await
                    .map(drop)
            }
            (Op::Hover, _) => act::Hover { action, at: None, settle: None, modifiers }.run(call).await.map(drop),
            (Op::Fill, _) => act::Fill {
                action,
                value: step.value.clone(),
                secret: step.secret.clone(),
                value_stdin: false,
                no_clear: false,
            }
            .run(call)
            .await
            .map(drop),
            (Op::Press, _) => {
                let key = step.key.clone().unwrap_or_default();
                act::Press { key, modifiers, reference, selector: None, near: None, nth: None, hold_ms: None, flags }
                    .run(call)
                    .await
                    .map(drop)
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
        let has_left = || self.call.url().is_none_or(|url| path(&url) != path(before));
        match self.call.runtime.wait(timings::REPLAY_WAIT, has_left).await {
            true => Ok(()),
            false => Err(Reason::NoNavigation.error("it led to another page when it was recorded, and did not now")),
        }
    }

    async fn play(&mut self, step: &Step, end: u64) -> Result<()> {
        let (call, now) = (self.call, self.call.runtime.now());
        if now >= end {
            return Err(Reason::Timeout.error("the replay has run out of time"));
        }
        let step_ms = if step.secret.is_some() { timings::SECRET_PROMPT } else { timings::REPLAY_STEP };
        call.progress.start(step_ms.min(end - now));
        call.progress.set_effect(EffectState::None);
        self.go_to_tab(step.tab.unwrap_or(0)).await?;
        let before = pauses::around(call, false, async || self.carry_out(step).await).await?;
        self.check_effect(step, &before).await
    }

    /// Gives the URL that the tab was on.
    async fn carry_out(&self, step: &Step) -> Result<String> {
        let (call, mut tries) = (self.call, 0);
        loop {
            let reference = match &step.target {
                Some(target) => Some(self.resolve(target).await?),
                None => None,
            };
            let before = call.url();
            let acted = self.act(step, reference).await;
            tries += 1;
            let is_stale = acted.as_ref().is_err_and(|error| error.reason() == Reason::RefNotFound);
            if is_stale && tries < MAX_TRIES && call.progress.effect() == EffectState::None {
                continue;
            }
            let (command, target) = (format!("replay {}", step.op), reference.map(Target::Ref));
            call.services.activity.log(call.entry(&command, target.as_ref(), before.as_deref(), acted.as_ref().err()));
            return acted.map(|()| before.unwrap_or_default());
        }
    }
}

impl Run for record::Replay {
    async fn run(self, call: &Call) -> Result<Replayed> {
        let trace = self.trace.ok_or_else(|| Error::invalid("there is no trace", "give its file"))?;
        let (runtime, given, end) = (&call.runtime, call.session().ok(), call.progress.deadline());
        let addresses = trace.steps.iter().filter_map(|step| step.to.as_ref()).chain([&trace.entry.start_url]);
        let mut addresses = addresses.map(|url| urls::destination(url)).collect::<Result<Vec<_>>>()?;
        addresses.extend(trace.pages.iter().map(|page| page.url.clone()));
        let (session, _turn) = match given {
            Some(session) => (session, None),
            None => (
                start_own(call, "replay", trace.purpose.clone(), &addresses).await?,
                Some(Turn::take(call, Self::SPEC).await?),
            ),
        };
        let earlier_tabs = runtime.policy().session(session)?.tab_ids().collect();
        let tabs = vec![call.own_tab(call.tab_id.get()).await?];
        let mut player = Player { call, session, trace: &trace, tabs, earlier_tabs };
        let opening = Step { to: Some(trace.entry.start_url.clone()), ..Step::new(Op::Navigate) };
        for (done, step) in [&opening].into_iter().chain(&trace.steps).enumerate() {
            let Err(error) = player.play(step, end).await else { continue };
            let label = done.checked_sub(1).map_or("0".into(), |index| step.label(index));
            let what = step.target.as_ref().map(ToString::to_string).or(step.to.as_deref().map(|to| word(to).into()));
            let effect =
                [error.effect_state(), call.progress.effect()].into_iter().find(|effect| *effect != EffectState::None);
            let hint = match runtime.policy().session(session) {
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
        let final_url = mask::url(&call.url().unwrap_or_default());
        if given.is_none() {
            call.services.stop(session).await;
        }
        Ok(Replayed { steps: trace.steps.len(), final_url, session_id: given })
    }
}
