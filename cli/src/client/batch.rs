//! Running several commands one after another, with one report for what they change together.

use bsk_api::{
    Code, EffectState, Error, Millis, Reason, Result, Route, SessionRole, Shows,
    see::{Budget, Observe},
    session::Started,
    text::{self, count},
};
use serde_json::{json, value::RawValue};

use super::{Client, Command, CommonFlags};
use crate::output::Output;

pub const MAX_STEPS: usize = 1000;
/// For what the steps before a failed one have changed.
const SO_FAR_TOKENS: u32 = 900;
const SO_FAR_TIMEOUT: Millis = Millis(3000);

pub enum Step {
    InBrowser(Command),
    Wait(Millis),
}

#[derive(serde::Serialize)]
struct Report {
    command: &'static str,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
}

/// The batch's text. Steps in a row that have nothing to say share a line.
struct Log<Emit> {
    emit: Emit,
    quiet: Option<(usize, usize)>,
}

impl<Emit: FnMut(&str) -> Result<()>> Log<Emit> {
    fn step(&mut self, number: usize, news: Option<String>) -> Result<()> {
        let Some(news) = news else {
            self.quiet = Some((self.quiet.map_or(number, |(first, _)| first), number));
            return Ok(());
        };
        self.flush()?;
        (self.emit)(&format!("[{number}] {news}"))
    }

    fn flush(&mut self) -> Result<()> {
        match self.quiet.take() {
            Some((first, last)) if first < last => (self.emit)(&format!("[{first}-{last}] ok")),
            Some((only, _)) => (self.emit)(&format!("[{only}] ok")),
            None => Ok(()),
        }
    }
}

/// For each step, what the next one to show the same page will show of it.
fn followers(steps: &[Step]) -> Vec<Option<Shows>> {
    let mut next = None;
    let follower = |step: &Step| {
        let Step::InBrowser(command) = step else { return None };
        let place = (command.flags.session, command.flags.tab_id);
        let later = next.filter(|(own, _)| *own == place);
        let stays = matches!(command.spec.route, Route::Tab | Route::Dialog);
        next = command.shows.map(|shows| (place, shows)).or(later.filter(|_| stays));
        later.map(|(_, shows)| shows)
    };
    Vec::from_iter(steps.iter().rev().map(follower)).into_iter().rev().collect()
}

/// `emit` gets each step's text, unless the result is to be JSON, in which every step has its own report.
pub async fn run(
    client: &mut Client,
    steps: Vec<Step>,
    mut defaults: CommonFlags,
    emit: impl FnMut(&str) -> Result<()>,
) -> Result<Output> {
    let mut log = Log { emit, quiet: None };
    // An MCP client has no stderr to read warnings from.
    let (printer, followers, is_for_model) = (client.printer, followers(&steps), client.progress.is_some());
    let (total, mut reports, mut effect, mut untold) = (steps.len(), Vec::new(), EffectState::None, None);
    for ((number, step), follower) in (1..).zip(steps).zip(followers) {
        (defaults.followed_by, defaults.is_followed) = (follower.filter(|_| !printer.json), number < total);
        let (command, role, shown, outcome) = match step {
            Step::InBrowser(step) => {
                let step = step.or(defaults);
                (
                    step.spec.path,
                    step.spec.session_role,
                    step.shows.map(|shows| (shows, step.flags)),
                    client.run(step).await,
                )
            }
            Step::Wait(duration) => ("wait-ms", None, None, super::pause(duration).await),
        };
        let result = outcome.as_ref().ok().and_then(|output| RawValue::from_string(output.json.clone()).ok());
        let outcome = outcome.and_then(|mut output| {
            if !printer.json {
                let text = output.brief.as_ref().filter(|_| number > 1).unwrap_or(&output.text);
                let warning = output.aside().filter(|_| is_for_model);
                let has_news = number == total || warning.is_some() || text.strip_prefix(command) != Some(" ok");
                // A step whose report is lost must not be followed by others.
                let text = has_news.then(|| format!("{text}{}", text::below(&warning)));
                log.step(number, text).map_err(|error| error.effect(output.effect))?;
            }
            output.failure.take().map_or(Ok(output), Err)
        });
        reports.push(Report { command, ok: outcome.is_ok(), result });
        let output = match outcome {
            Ok(output) => output,
            Err(error) => {
                let is_told = matches!(error.reason(), Reason::TextNotShown | Reason::PausedByUser)
                    || error.code() == Code::Cancelled;
                let _ = log.flush();
                if let Some(flags) = untold.filter(|_| !is_told) {
                    let _ = changes_so_far(client, flags).await.and_then(|text| (log.emit)(&text));
                }
                let tally =
                    format!("{} ran before it, and {} after it did not", count(number - 1, "step"), total - number);
                let error = error.reword(|why| format!("step {number} ({command}) failed: {why}\n{tally}"));
                let error = after(effect, number, error).with("failed_step", number).with("total_steps", total);
                return Err(error.with("steps", &reports));
            }
        };
        untold = shown
            .map_or(untold, |(shows, flags)| (shows == Shows::Changes && flags.followed_by.is_some()).then_some(flags));
        if !is_for_model {
            printer.remark_on(&output);
        }
        if output.effect != EffectState::None {
            effect = output.effect;
        }
        if role == Some(SessionRole::Starts) {
            defaults.session = Some(output.parse::<Started>()?.session_id);
        }
    }
    Ok(Output { effect, ..Output::new(json!({ "steps": reports }), "") })
}

async fn changes_so_far(client: &mut Client, flags: CommonFlags) -> Result<String> {
    let budget = Budget { max_tokens: Some(SO_FAR_TOKENS), cursor: None };
    let changes =
        Observe { on: Default::default(), interactive: false, find: None, changes: true, max_depth: None, budget };
    let flags = CommonFlags { timeout: Some(SO_FAR_TIMEOUT), followed_by: None, is_followed: false, ..flags };
    Ok(format!("[so far] {}", client.run(Command::new(changes, flags)).await?.text))
}

/// Once earlier steps have had an effect, nothing may suggest running the whole batch again.
fn after(earlier: EffectState, number: usize, error: Error) -> Error {
    if earlier == EffectState::None || error.effect_state() != EffectState::None {
        return error;
    }
    let own = if error.code() == Code::Cancelled { "observe the page" } else { error.next_step() };
    let next = format!("{own}; go on from step {number}, since those before it are done");
    error.hint(next).effect(earlier).with("step_effect_state", EffectState::None)
}
