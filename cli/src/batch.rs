//! Several commands in one process.

use std::ffi::OsString;

use bsk_api::{Code, EffectState, Error, Millis, Reason, Result, SessionId, TabId, text::count};
use serde::Serialize;
use serde_json::{json, value::RawValue};

use crate::{
    args::{self, Invocation, Local},
    client::Client,
    input,
    output::{self, Output, Printer},
    remote::{self, Defaults},
};

const MAX_STEPS: usize = 1000;

#[derive(clap::Args)]
pub struct Options {
    /// Command lines, quoted as in a shell, with or without `bsk` [default: the lines of standard input]
    lines: Vec<String>,
    /// The session for all steps [default: $BSK_SESSION, or the one that a step starts]
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// The tab for all steps
    #[arg(long, value_name = "N")]
    tab_id: Option<TabId>,
    /// The timeout of each step
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Millis>,
}

#[derive(Serialize)]
struct Step {
    command: &'static str,
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
}

/// Gives none for a blank line or a comment.
fn parse(line: &str) -> Result<Option<Invocation>> {
    // In a shell `#save` would start a comment. Here it is a selector, and only `# ` does.
    let mut guarded = String::new();
    let (mut quote, mut characters) = (None, line.trim().chars().peekable());
    while let Some(c) = characters.next() {
        match (c, quote) {
            ('\\', None | Some('"')) => guarded.extend([c].into_iter().chain(characters.next())),
            ('#', None) if !guarded.is_empty() && characters.peek().is_some_and(|next| !next.is_whitespace()) => {
                guarded += "\\#"
            }
            _ => guarded.push(c),
        }
        quote = if quote == Some(c) { None } else { quote.or(matches!(c, '"' | '\'').then_some(c)) };
    }
    let words = shlex::split(&guarded).ok_or_else(|| Error::invalid("a quote is not closed", "quote as in a shell"))?;
    let words = words.strip_prefix(&["bsk".to_string()]).unwrap_or(&words);
    if words.is_empty() {
        return Ok(None);
    }
    let arguments: Vec<OsString> =
        ["bsk"].into_iter().chain(words.iter().map(String::as_str)).map(Into::into).collect();
    match args::parse(&arguments).map_err(|error| output::usage_error(&error))?.1 {
        Invocation::Local(local) if !matches!(local, Local::WaitMs { .. }) => {
            Err(Error::invalid("a batch takes browser commands and wait-ms", "run this one by itself"))
        }
        invocation => Ok(Some(invocation)),
    }
}

pub async fn run(client: &mut Client, printer: &Printer, options: Options) -> Result<Output> {
    let lines = if options.lines.is_empty() {
        input::read_stdin()?.replace("\r\n", "\n").split(['\n', '\r']).map(Into::into).collect()
    } else {
        options.lines
    };
    let numbered = |(index, line): (usize, &String)| {
        parse(line).map_err(|error| error.reword(|why| format!("line {}: {why}; no step ran", index + 1))).transpose()
    };
    let invocations = lines.iter().enumerate().filter_map(numbered).take(MAX_STEPS + 1).collect::<Result<Vec<_>>>()?;
    let total = invocations.len();
    if !(1..=MAX_STEPS).contains(&total) {
        return Err(Error::invalid(
            format!("a batch has 1 to {MAX_STEPS} steps"),
            "give command lines as arguments or on standard input",
        ));
    }

    let mut defaults = Defaults { session: options.session, tab_id: options.tab_id, timeout: options.timeout };
    let (mut steps, mut effect) = (Vec::new(), EffectState::None);
    for (number, invocation) in (1..).zip(invocations) {
        let (command, outcome) = match invocation {
            Invocation::Remote(row, matches) => {
                (row.spec.path, remote::run(client, printer, row, &matches, Some(defaults)).await)
            }
            Invocation::Local(Local::WaitMs { duration }) => ("wait-ms", crate::wait(duration).await),
            Invocation::Local(_) => continue,
        };
        let result = outcome.as_ref().ok().and_then(|output| RawValue::from_string(output.json.clone()).ok());
        // A step whose report is lost must not be followed by others.
        let outcome = outcome.and_then(|output| {
            let printed = if printer.json { Ok(()) } else { output::print(&format!("[{number}] {}", output.text)) };
            printed.map_err(|error| error.effect(output.effect)).map(|()| output)
        });
        let failure = match outcome {
            Ok(Output { shortfall: Some(why), .. }) if command == "evaluate" => {
                Some(Reason::ScriptThrew.error(why).effect(EffectState::Unknown).hint("correct the script"))
            }
            Ok(Output { shortfall: Some(why), json, .. }) if json.contains(r#""reached":"timeout""#) => {
                Some(Reason::Timeout.error(why).effect(EffectState::Committed).hint("see `bsk wait-for-navigation`"))
            }
            Ok(Output { shortfall, json, effect: own, .. }) => {
                if own != EffectState::None {
                    effect = own;
                }
                shortfall.iter().for_each(|why| printer.warn(why));
                if matches!(command, "open" | "session start") {
                    defaults.session =
                        serde_json::from_str::<bsk_api::session::Started>(&json).ok().map(|started| started.session_id);
                }
                None
            }
            Err(error) => Some(error),
        };
        steps.push(Step { command, ok: failure.is_none(), result });
        if let Some(error) = failure {
            let tally = format!("{} ran before it, and {} after it did not", count(number - 1, "step"), total - number);
            let error = error.reword(|why| format!("step {number} ({command}) failed: {why}\n{tally}"));
            // The earlier steps have had their effect, so nothing may suggest running the whole batch again.
            let error = match effect {
                EffectState::None => error,
                _ if error.effect_state() == EffectState::None => {
                    let own = if error.code() == Code::Cancelled { "observe the page" } else { error.next_step() };
                    let next = format!("{own}; go on from step {number}, since those before it are done");
                    error.hint(next).effect(effect).with("step_effect_state", EffectState::None)
                }
                _ => error,
            };
            return Err(error.with("failed_step", number).with("total_steps", total).with("steps", steps));
        }
    }
    Ok(Output { effect, ..Output::new(&json!({ "steps": steps }), "") })
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select};

    use super::*;
    use crate::table::ROWS;

    fn value() -> impl Strategy<Value = String> {
        let shapes = r#"-?[0-9]{0,25}(\.[0-9]{0,3}|e[0-9]{1,3})?(ms|s|m|h|y|,[0-9]{1,3})?|@e[0-9]{0,12}|NaN,inf|role=[a-z]{0,4}\[(name=)?["'\\é\]]{0,5}|text=\PC{0,3}|Ctrl\+{0,3}\PC?"#;
        prop_oneof![4 => proptest::string::string_regex(shapes).unwrap(), 1 => any::<String>(), 1 => Just("漢[".repeat(20_000))]
    }

    fn assert_is_explained(line: &str) {
        if let Err(error) = parse(line) {
            assert!(error.exit_code() == 1 && !error.next_step().is_empty(), "{error:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn any_value_for_any_flag_is_taken_or_explained(row in 0..ROWS.len(), given in vec((any::<prop::sample::Index>(), value()), 1..3)) {
            let command = args::leaf("any", &ROWS[row]);
            let flags: Vec<_> = command.get_arguments().map(|arg| arg.get_long().map(|long| format!("--{long}="))).collect();
            let word = |(flag, value): &(prop::sample::Index, String)| {
                let word = flag.get(&flags).clone().unwrap_or_default() + &value.replace('\0', "");
                format!(" {}", shlex::try_quote(&word).unwrap())
            };
            assert_is_explained(&format!("{}{}", ROWS[row].spec.path, String::from_iter(given.iter().map(word))));
        }

        #[test]
        fn any_line_is_taken_or_explained(start in select(vec!["", "click ", "bsk "]), rest in r##"([ '"\\#-]|\PC){0,20}"##) {
            assert_is_explained(&format!("{start}{rest}"));
        }
    }
}
