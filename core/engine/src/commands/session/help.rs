//! `request-help`. The tab is detached meanwhile, so nothing that the person does there is recorded.

use bsk_api::{
    Class, Code, Error, Reason, Result, Target,
    help::{self, Condition, Criteria, Helped, Outcome, ResolvedTarget},
    text,
};
use bsk_driver::probe::{Align, Highlight, ReportFields};
use bsk_policy::{Ask, Ticket, Verdict, placement::Bounds};
use regex_lite::RegexBuilder;

use crate::{
    action::{resolve, reveal},
    commands::{Run, see::glance},
    page::{Tab, focus},
    runtime::timings,
    session::{Call, Help},
};

fn conditions(criteria: &Criteria) -> impl Iterator<Item = &Condition> {
    criteria.any.iter().chain(&criteria.all)
}

fn selectors(criteria: &Criteria) -> Vec<String> {
    conditions(criteria).flat_map(|each| [&each.selector_exists, &each.selector_missing]).flatten().cloned().collect()
}

fn pattern(source: &str) -> Result<regex_lite::Regex> {
    let built = RegexBuilder::new(source).size_limit(1 << 20).build();
    built.map_err(|error| {
        Error::invalid(format!("url_matches is not a regular expression: {error}"), "correct it, or use url_contains")
    })
}

fn check(criteria: &Criteria) -> Result<()> {
    if !(1..=32).contains(&conditions(criteria).count())
        || conditions(criteria).any(|each| *each == Condition::default())
    {
        return Err(Error::invalid(
            "the criteria need 1 to 32 conditions, none empty",
            r#"give JSON like {"any":[{"url_contains":"/home"}]}"#,
        ));
    }
    conditions(criteria).filter_map(|each| each.url_matches.as_deref()).try_for_each(|source| pattern(source).map(drop))
}

/// Gives none while the page cannot say, so that what is missing from a half-loaded page does not count.
async fn criteria_hold(tab: &Tab, criteria: &Criteria) -> Option<bool> {
    let texts = conditions(criteria).flat_map(|each| [&each.text_exists, &each.text_missing]).flatten().cloned();
    let (selectors, texts) = (selectors(criteria), Vec::from_iter(texts));
    let (url, frames) = tab.look_for(selectors.clone(), texts.clone()).await?;
    let has_selector = |wanted: &String| {
        frames
            .iter()
            .flat_map(|frame| selectors.iter().zip(&frame.selectors))
            .any(|found| found == (wanted, &Some(true)))
    };
    let has_text = |wanted: &String| {
        frames.iter().flat_map(|frame| texts.iter().zip(&frame.texts)).any(|found| found == (wanted, &true))
    };
    let holds = |each: &Condition| {
        each.url_contains.iter().all(|part| url.contains(part))
            && each.url_matches.iter().all(|source| pattern(source).is_ok_and(|pattern| pattern.is_match(&url)))
            && each.selector_exists.iter().all(has_selector)
            && !each.selector_missing.iter().any(has_selector)
            && each.text_exists.iter().all(has_text)
            && !each.text_missing.iter().any(has_text)
    };
    Some((criteria.any.is_empty() || criteria.any.iter().any(holds)) && criteria.all.iter().all(holds))
}

/// Resolves once the criteria have held for long enough.
async fn completion(tab: &Tab, criteria: Option<&Criteria>) {
    let Some(criteria) = criteria else { return std::future::pending().await };
    let (clock, mut since) = (&tab.runtime().clock, None);
    loop {
        let holds = clock.within(timings::FRAME_ANSWER, criteria_hold(tab, criteria)).await == Some(Some(true));
        since = since.or(Some(tab.now())).filter(|_| holds);
        if since.is_some_and(|since| tab.now() - since >= criteria.stable_for_ms.unwrap_or(timings::CRITERIA_STABLE)) {
            return;
        }
        clock.sleep(timings::SLOW_POLL).await;
    }
}

/// Rings a target, and gives its box.
async fn highlight(tab: &Tab, target: &Target, is_first: bool) -> Option<[f64; 4]> {
    let element = resolve::locate(tab, target).await.ok()?;
    let bounds = reveal(tab, &element, is_first.then_some(Align::Center)).await.ok()?;
    let ring = Highlight { handle: element.handle, ms: tab.progress.timeout_ms() };
    tab.ask(&element.document, ring).await.ok().map(|()| bounds)
}

/// Brings the tab forward and hands it to the person. Gives which targets were found, and where those are.
async fn hand_over(tab: &Tab, targets: &[Target]) -> Result<(Vec<bool>, Vec<Bounds>)> {
    let (runtime, tabs, mut boxes) = (tab.runtime(), &tab.runtime().tabs, Vec::new());
    let info = focus::show(runtime, tab.id).await?;
    let may_raise = runtime.policy().may_take_focus() && runtime.policy().may_show(tab.id);
    let window = if may_raise { tabs.set_focused(info.window_id, true) } else { tabs.window(info.window_id) };
    let window = window.await?.shape;
    for target in targets {
        boxes.push(highlight(&tab.exactly(timings::HAND_OVER), target, boxes.is_empty()).await);
    }
    // The names of the fields are enough to mask what the person will send in them.
    let _ = tab.exactly(timings::HAND_OVER).ask_top(ReportFields {}).await;
    tab.hand_over().await;
    let (zoom, toolbar) = (tabs.zoom(tab.id).await.unwrap_or(1.0), window.height.saturating_sub(info.height));
    let (left, top) = (f64::from(window.left), f64::from(window.top) + f64::from(toolbar));
    let on_screen = |&[x, y, width, height]: &[f64; 4]| {
        let lengths = [left + x * zoom, top + y * zoom, width * zoom, height * zoom];
        let [left, top, width, height] = lengths.map(|length| i32::from(length as i16));
        Bounds { left, top, width, height }
    };
    Ok((boxes.iter().map(Option::is_some).collect(), boxes.iter().flatten().map(on_screen).collect()))
}

/// Shows the request until it is decided, and takes the tab back.
async fn attend(
    call: &Call,
    tab: &Tab,
    ticket: Ticket,
    targets: Vec<Target>,
    criteria: Option<Criteria>,
) -> Result<Helped> {
    let is_asked = !call.runtime.policy().is_decided(ticket);
    let (matched, boxes) =
        if is_asked { hand_over(tab, &targets).await.unwrap_or_default() } else { Default::default() };
    let verdict = call.services.prompts.ask(&call.progress, ticket, &boxes, completion(tab, criteria.as_ref())).await;
    if is_asked {
        tab.take_back().await;
    }
    let (outcome, note) = match verdict {
        Ok(Verdict::Done { note }) => (Outcome::Continued, note),
        Ok(Verdict::Declined { note }) => (Outcome::Cancelled, note),
        Ok(Verdict::TabClosed) => (Outcome::Cancelled, String::new()),
        Ok(Verdict::Disabled) => (Outcome::Disabled, String::new()),
        Ok(Verdict::Withdrawn) => (Outcome::Completed, String::new()),
        Ok(_) => (Outcome::TimedOut, String::new()),
        Err(error) if error.reason() == Reason::Interrupted => (Outcome::Withdrawn, String::new()),
        Err(error) => return Err(error),
    };
    let resolve = |(target, matched): (Target, bool)| match target {
        Target::Ref(reference) => ResolvedTarget { matched, reference: Some(reference), selector: None },
        other => ResolvedTarget { matched, reference: None, selector: Some(other.to_string()) },
    };
    let resolved_targets = targets.into_iter().zip(matched).map(resolve).collect();
    Ok(Helped {
        outcome,
        note: Some(note).filter(|note| !note.is_empty()),
        tab_id: tab.id,
        resolved_targets,
        page: None,
    })
}

/// Asks the person, in a call of its own. A caller that gives up must not take the prompt away in mid-login.
async fn begin(caller: &Call, prompt: String, request: help::RequestHelp) -> Result<()> {
    let help::RequestHelp { title, target, completion_criteria: criteria, .. } = request;
    let targets = target.iter().map(|target| Target::parse(target)).collect::<Result<Vec<_>>>()?;
    if prompt.trim().is_empty() || prompt.chars().count() > 2000 || targets.len() > 20 {
        let message = "a request has a prompt of 1 to 2000 characters, and at most 20 targets";
        return Err(Error::invalid(message, "say what the person should do"));
    }
    criteria.as_ref().map(check).transpose()?;
    let (runtime, session, call) = (&caller.runtime, caller.session()?, caller.apart());
    call.services.settings.read().await;
    let tab = call.unattached_tab().await?.helping();
    // Help is needed most where the agent cannot go, so a page that cannot be attached is no error.
    if runtime.policy().settings().allow_help && tab.attach().await.is_ok() {
        for selector in criteria.as_ref().map(selectors).unwrap_or_default() {
            match resolve::find(&tab.at_most(timings::FRAME_ANSWER), &Target::Css(selector), None).await {
                Err(error) if error.code() == Code::InvalidParams || error.reason() == Reason::SecretInPage => {
                    return Err(error);
                }
                _ => {}
            }
        }
    }
    let title = title.map(|title| text::clip(&text::squash(&title), 100).into());
    let ask = Ask::Help {
        tab: tab.id,
        title,
        prompt: prompt.clone(),
        scripted: tab.page.notes.read().scripted,
        is_guarded: false,
    };
    caller.progress.check()?;
    // The session is not idle while the person is asked.
    runtime.note(|policy, _| policy.begin(session, Class::View))?;
    let ticket = runtime.decide(|policy, now| policy.ask_for_help(now, session, ask, call.progress.timeout_ms()));
    let ticket = ticket.inspect_err(|_| runtime.note(|policy, now| policy.finish(now, session)))?;
    call.state().help.set(Some(Help { prompt, tab: tab.id, progress: call.progress.clone(), ended: None }));
    runtime.spawn(async move {
        let ended = attend(&call, &tab, ticket, targets, criteria).await;
        call.runtime.note(|policy, now| policy.finish(now, session));
        call.state().help.write().iter_mut().for_each(|help| help.ended = Some(ended.clone()));
    });
    Ok(())
}

impl Run for help::RequestHelp {
    const AWAITS_HELP: bool = true;

    async fn run(self, call: &Call) -> Result<Helped> {
        let (state, wait, cancels) = (call.state(), self.wait, self.cancel);
        // The same words again are a retry, and wait for the request that they have made.
        let is_new = |prompt: &String| state.help.read().as_ref().is_none_or(|help| help.prompt != *prompt);
        if let Some(prompt) = self.prompt.clone().filter(is_new) {
            begin(call, prompt, self).await?;
        }
        call.runtime.policy().session(call.session()?)?;
        let none = || {
            Reason::NoHelpRequest.error("no request for help is open").hint("observe the page, or ask with --prompt")
        };
        let (tab_id, progress) =
            state.help.read().as_ref().map(|help| (help.tab, help.progress.clone())).ok_or_else(none)?;
        if cancels {
            progress.cancel();
        }
        let _waiting = call.progress.waiting("the person to answer");
        let has_ended = || state.help.read().as_ref().is_none_or(|help| help.ended.is_some());
        let patience = wait.filter(|_| !cancels).map_or(call.progress.left() + timings::TAB_WAKING, |wait| wait.0);
        call.runtime.wait(patience, || has_ended() || call.progress.check().is_err()).await;
        call.progress.check()?;
        let ended = state.help.write().take_if(|help| help.ended.is_some()).and_then(|help| help.ended);
        match ended.transpose()? {
            Some(helped) if helped.outcome == Outcome::Disabled => Ok(helped),
            Some(helped) => Ok(Helped { page: glance(call, helped.tab_id).await, ..helped }),
            None if has_ended() => Err(none()),
            None => {
                Ok(Helped { outcome: Outcome::Pending, note: None, tab_id, resolved_targets: Vec::new(), page: None })
            }
        }
    }
}
