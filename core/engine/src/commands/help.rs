//! `request-help`. The debugger is off the tab meanwhile, so nothing that the person does there is recorded.

use bsk_api::{
    Code, Error, Result, Target,
    help::{self, Condition, Criteria, Helped, Outcome, ResolvedTarget},
    text,
};
use bsk_policy::{Ask, Purpose, Verdict, browser::Window};
use futures_util::future::join_all;
use regex_lite::RegexBuilder;
use serde::Deserialize;
use serde_json::json;

use crate::{call::Call, dispatch::Run, tab::Tab, ui::Placement};

const POLL_MS: u64 = 200;
const LOOK_MS: u64 = 2000;

/// What one frame's guard found, in the order asked.
#[derive(Deserialize)]
struct Found {
    selectors: Vec<Option<bool>>,
    texts: Vec<bool>,
}

fn conditions(criteria: &Criteria) -> impl Iterator<Item = &Condition> {
    criteria.any.iter().chain(&criteria.all)
}

fn selectors(criteria: &Criteria) -> Vec<&String> {
    conditions(criteria).flat_map(|each| [&each.selector_exists, &each.selector_missing]).flatten().collect()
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

impl Tab<'_> {
    /// Gives none while the page cannot say, so that what is missing from a half-loaded page does not count.
    async fn criteria_hold(&self, criteria: &Criteria) -> Option<bool> {
        let engine = self.engine;
        let info = engine.tab_info(self.id).await.ok()?;
        engine.policy().grant(self.call.session().ok()?, self.id, &info.url, Purpose::Help).ok()?;
        let selectors = selectors(criteria);
        let texts: Vec<_> =
            conditions(criteria).flat_map(|each| [&each.text_exists, &each.text_missing]).flatten().collect();
        let mut found = Vec::new();
        if !selectors.is_empty() || !texts.is_empty() {
            let message = json!({ "op": "check", "selectors": selectors, "texts": texts });
            let ask = |frame| {
                engine.chrome::<Option<Found>>("tabs.sendMessage", json!([self.id, message, { "frameId": frame }]))
            };
            let frames = engine.inject_guard(self.id).await.ok()?;
            found = join_all(frames.into_iter().map(ask))
                .await
                .into_iter()
                .map(|found| found.ok().flatten())
                .collect::<Option<_>>()?;
        }
        let has_selector = |wanted: &String| {
            found.iter().any(|found: &Found| {
                selectors.iter().zip(&found.selectors).any(|(own, is)| *own == wanted && *is == Some(true))
            })
        };
        let has_text = |wanted: &String| {
            found.iter().any(|found| texts.iter().zip(&found.texts).any(|(own, is)| *own == wanted && *is))
        };
        let holds = |each: &Condition| {
            each.url_contains.iter().all(|part| info.url.contains(part))
                && each
                    .url_matches
                    .iter()
                    .all(|source| pattern(source).is_ok_and(|pattern| pattern.is_match(&info.url)))
                && each.selector_exists.iter().all(has_selector)
                && !each.selector_missing.iter().any(has_selector)
                && each.text_exists.iter().all(has_text)
                && !each.text_missing.iter().any(has_text)
        };
        Some((criteria.any.is_empty() || criteria.any.iter().any(holds)) && criteria.all.iter().all(holds))
    }

    /// Resolves once the criteria have held for long enough.
    async fn completion(&self, criteria: Option<&Criteria>) {
        let Some(criteria) = criteria else { return std::future::pending().await };
        let mut since = None;
        loop {
            let holds = self.engine.within(LOOK_MS, self.criteria_hold(criteria)).await.flatten() == Some(true);
            since = since.or(Some(self.now())).filter(|_| holds);
            if since.is_some_and(|since| self.now().saturating_sub(since) >= criteria.stable_for_ms.unwrap_or(1000)) {
                return;
            }
            self.engine.host.sleep(POLL_MS).await;
        }
    }

    /// Rings a target, and gives its box.
    async fn highlight(&self, target: &Target, is_first: bool) -> Option<[f64; 4]> {
        let element = self.locate(target).await.ok()?.ok()?;
        let bounds = self.reveal(&element, is_first.then_some("center")).await.ok()?.ok()?;
        self.poke(&element.world, "highlight", json!([element.handle, self.call.scope.get().timeout_ms]))
            .await
            .ok()
            .map(|()| bounds)
    }

    /// Brings the tab forward and hands it to the person. Gives which targets were found, and where the prompt goes.
    async fn hand_over(&self, targets: &[Target]) -> Result<(Vec<bool>, Placement)> {
        let engine = self.engine;
        let info: bsk_policy::browser::Tab = engine.chrome("tabs.update", json!([self.id, { "active": true }])).await?;
        let window: Window = engine.chrome("windows.update", json!([info.window_id, { "focused": true }])).await?;
        let mut boxes = Vec::new();
        for target in targets {
            boxes.push(self.at_least(LOOK_MS).at_most(LOOK_MS).highlight(target, boxes.is_empty()).await);
        }
        // The names of the fields are enough to mask what the person will send in them.
        let brief = self.at_least(LOOK_MS).at_most(LOOK_MS);
        let _ = async { brief.poke(&brief.top_world().await?, "reportFields", json!([])).await }.await;
        engine.detach(self.id).await;
        engine.tell_guards(self.id, "rest").await;
        let zoom: f64 = engine.chrome("tabs.getZoom", json!([self.id])).await.unwrap_or(1.0);
        let on_screen = |[x, y, width, height]: [f64; 4]| {
            let toolbar = f64::from(window.shape.height.saturating_sub(info.height));
            [
                f64::from(window.shape.left) + x * zoom,
                f64::from(window.shape.top) + toolbar + y * zoom,
                width * zoom,
                height * zoom,
            ]
        };
        let placement =
            Placement::clear_of(&window.shape, &boxes.iter().flatten().copied().map(on_screen).collect::<Vec<_>>());
        Ok((boxes.iter().map(Option::is_some).collect(), placement))
    }
}

impl Run for help::RequestHelp {
    async fn run(self, call: &Call) -> Result<Helped> {
        let (engine, session, criteria) = (&call.engine, call.session()?, self.completion_criteria.as_ref());
        let targets = self.target.iter().map(|target| Target::parse(target)).collect::<Result<Vec<_>>>()?;
        if self.prompt.trim().is_empty() || self.prompt.chars().count() > 2000 || targets.len() > 20 {
            return Err(Error::invalid(
                "a request has a prompt of 1 to 2000 characters, and at most 20 targets",
                "say what the person should do",
            ));
        }
        criteria.map(check).transpose()?;
        engine.read_settings().await;
        let mut tab = call.unattached_tab().await?;
        tab.purpose = Purpose::Help;
        // Help is needed most where the agent cannot go, so a page that takes no debugger is no error.
        if engine.policy().settings().allow_help && tab.attach().await.is_ok() {
            for selector in criteria.map(selectors).unwrap_or_default() {
                match tab.at_most(LOOK_MS).find(&Target::Css(selector.clone())).await {
                    Err(error) if error.code() == Code::InvalidParams => return Err(error),
                    _ => {}
                }
            }
        }
        let (title, scripted) =
            (self.title.map(|title| text::clip(&text::squash(&title), 100).into()), tab.page.borrow().notes.scripted);
        let ask = Ask::Help { tab: tab.id, title, prompt: self.prompt, scripted };
        let ticket =
            engine.decide(|policy, now| policy.ask_for_help(now, session, ask, call.scope.get().timeout_ms))?;

        let is_asked = !engine.policy().is_decided(ticket);
        let (matched, placement) = if is_asked { tab.hand_over(&targets).await.ok().unzip() } else { (None, None) };
        let verdict = call.prompt(ticket, placement, tab.completion(criteria)).await;
        if is_asked {
            tab.page.borrow_mut().logs.fresh_from = engine.now();
            engine.tell_guards(tab.id, "unmark").await;
            if engine.policy().controls(tab.id) {
                let _ = engine.attach(tab.id).await;
            }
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
        Ok(Helped { outcome, note: Some(note).filter(|note| !note.is_empty()), tab_id: tab.id, resolved_targets })
    }
}
