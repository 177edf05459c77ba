//! `request-help`. The tab is detached meanwhile, so nothing that the person does there is recorded.

use bsk_api::{
    Code, Error, Result, Target,
    help::{self, Condition, Criteria, Helped, Outcome, ResolvedTarget},
    text,
};
use bsk_driver::probe::{Align, Highlight, ReportFields};
use bsk_policy::{Ask, Verdict};
use regex_lite::RegexBuilder;

use crate::{
    action::{resolve, reveal},
    commands::{Run, see::glance},
    page::Tab,
    runtime::timings,
    session::{Call, corner_clear_of},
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

/// Brings the tab forward and hands it to the person. Gives which targets were found, and where the prompt goes.
async fn hand_over(tab: &Tab, targets: &[Target]) -> Result<(Vec<bool>, [i32; 2])> {
    let (tabs, mut boxes) = (&tab.runtime().tabs, Vec::new());
    let info = tabs.activate(tab.id).await?;
    let window = tabs.set_focused(info.window_id, true).await?.shape;
    for target in targets {
        boxes.push(highlight(&tab.exactly(timings::HAND_OVER), target, boxes.is_empty()).await);
    }
    // The names of the fields are enough to mask what the person will send in them.
    let _ = tab.exactly(timings::HAND_OVER).ask_top(ReportFields {}).await;
    tab.hand_over().await;
    let (zoom, toolbar) = (tabs.zoom(tab.id).await.unwrap_or(1.0), window.height.saturating_sub(info.height));
    let (left, top) = (f64::from(window.left), f64::from(window.top) + f64::from(toolbar));
    let on_screen = |&[x, y, width, height]: &[f64; 4]| [left + x * zoom, top + y * zoom, width * zoom, height * zoom];
    let corner = corner_clear_of(&window, &Vec::from_iter(boxes.iter().flatten().map(on_screen)));
    Ok((boxes.iter().map(Option::is_some).collect(), corner))
}

impl Run for help::RequestHelp {
    async fn run(self, call: &Call) -> Result<Helped> {
        let (runtime, session, criteria) = (&call.runtime, call.session()?, self.completion_criteria.as_ref());
        let targets = self.target.iter().map(|target| Target::parse(target)).collect::<Result<Vec<_>>>()?;
        if self.prompt.trim().is_empty() || self.prompt.chars().count() > 2000 || targets.len() > 20 {
            let message = "a request has a prompt of 1 to 2000 characters, and at most 20 targets";
            return Err(Error::invalid(message, "say what the person should do"));
        }
        criteria.map(check).transpose()?;
        call.services.settings.read().await;
        let tab = call.unattached_tab().await?.helping();
        // Help is needed most where the agent cannot go, so a page that cannot be attached is no error.
        if runtime.policy().settings().allow_help && tab.attach().await.is_ok() {
            for selector in criteria.map(selectors).unwrap_or_default() {
                match resolve::find(&tab.at_most(timings::FRAME_ANSWER), &Target::Css(selector), None).await {
                    Err(error) if error.code() == Code::InvalidParams => return Err(error),
                    _ => {}
                }
            }
        }
        let title = self.title.map(|title| text::clip(&text::squash(&title), 100).into());
        let ask = Ask::Help { tab: tab.id, title, prompt: self.prompt, scripted: tab.page.notes.read().scripted };
        let ticket =
            runtime.decide(|policy, now| policy.ask_for_help(now, session, ask, call.progress.timeout_ms()))?;

        let is_asked = !runtime.policy().is_decided(ticket);
        let (matched, corner) = if is_asked { hand_over(&tab, &targets).await.ok().unzip() } else { (None, None) };
        let verdict = call.services.prompts.ask(&call.progress, ticket, corner, completion(&tab, criteria)).await;
        if is_asked {
            tab.take_back().await;
        }
        let (outcome, note) = match verdict? {
            Verdict::Done { note } => (Outcome::Continued, note),
            Verdict::Declined { note } => (Outcome::Cancelled, note),
            Verdict::TabClosed => (Outcome::Cancelled, String::new()),
            Verdict::Disabled => (Outcome::Disabled, String::new()),
            Verdict::Withdrawn => (Outcome::Completed, String::new()),
            _ => (Outcome::TimedOut, String::new()),
        };
        let resolve = |(target, matched): (Target, bool)| match target {
            Target::Ref(reference) => ResolvedTarget { matched, reference: Some(reference), selector: None },
            other => ResolvedTarget { matched, reference: None, selector: Some(other.to_string()) },
        };
        let resolved_targets = targets.into_iter().zip(matched.unwrap_or_default()).map(resolve).collect();
        let page = if is_asked { glance(call, tab.id).await } else { None };
        Ok(Helped { outcome, note: Some(note).filter(|note| !note.is_empty()), tab_id: tab.id, resolved_targets, page })
    }
}
