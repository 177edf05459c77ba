//! `batch`: reading command lines into steps.

use std::ffi::OsString;

use bsk_api::{Error, Result};

use super::{Invocation, LocalCommand, usage};
use crate::{
    client::{
        Client, CommonFlags,
        batch::{self, MAX_STEPS, Step},
    },
    output::{self, Output},
    platform::input,
};

const SESSION_HELP: &str = "The session for all steps [default: $BSK_SESSION, or the one that a step starts]";

#[derive(clap::Args)]
#[command(mut_arg("session", |flag| flag.help(SESSION_HELP)))]
#[command(mut_arg("tab_id", |flag| flag.help("The tab for all steps")))]
#[command(mut_arg("timeout", |flag| flag.help("The timeout of each step")))]
pub struct Options {
    /// Command lines, quoted as in a shell, with or without `bsk` [default: the lines of standard input]
    lines: Vec<String>,
    #[command(flatten)]
    defaults: CommonFlags,
}

fn split(line: &str) -> Result<Vec<String>> {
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
    shlex::split(&guarded).ok_or_else(|| Error::invalid("a quote is not closed", "quote as in a shell"))
}

/// Gives none for a blank line or a comment.
fn parse_line(line: &str) -> Result<Option<Step>> {
    let mut words: Vec<OsString> = split(line)?.into_iter().map(Into::into).collect();
    if words.first().is_none_or(|first| first != "bsk") {
        words.insert(0, "bsk".into());
    }
    if words.len() == 1 {
        return Ok(None);
    }
    match super::parse(&words).map_err(|error| usage::error(&error))?.1 {
        Invocation::InBrowser(command) => Ok(Some(Step::InBrowser(command))),
        Invocation::Local(LocalCommand::WaitMs { duration }) => Ok(Some(Step::Wait(duration))),
        Invocation::Local(_) => {
            Err(Error::invalid("a batch takes browser commands and wait-ms", "run this one by itself"))
        }
    }
}

fn parse_lines(lines: &[String]) -> Result<Vec<Step>> {
    let step = |(number, line): (usize, &String)| {
        parse_line(line).map_err(|error| error.reword(|why| format!("line {number}: {why}; no step ran"))).transpose()
    };
    let steps = (1..).zip(lines).filter_map(step).take(MAX_STEPS + 1).collect::<Result<Vec<_>>>()?;
    if !(1..=MAX_STEPS).contains(&steps.len()) {
        let hint = "give command lines as arguments or on standard input";
        return Err(Error::invalid(format!("a batch has 1 to {MAX_STEPS} steps"), hint));
    }
    Ok(steps)
}

pub async fn run(mut client: Client, Options { mut lines, defaults }: Options) -> Result<Output> {
    if lines.is_empty() {
        lines = input::read_stdin()?.replace("\r\n", "\n").split(['\n', '\r']).map(Into::into).collect();
    }
    batch::run(&mut client, parse_lines(&lines)?, defaults, output::print).await
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, sample::select};

    use super::*;
    use crate::client::CATALOG;

    #[test]
    fn a_hash_starts_a_comment_only_at_the_start_or_before_a_space() {
        for (line, words) in [
            ("click #save # the button", &["click", "#save"][..]),
            ("#click a", &[]),
            (r##"fill '#a' --value "it's #1" #b"##, &["fill", "#a", "--value", "it's #1", "#b"]),
            (r"type a\ #b", &["type", "a #b"]),
        ] {
            assert_eq!(split(line).unwrap(), words, "{line}");
        }
    }

    #[test]
    fn a_bad_line_is_named_by_its_number() {
        let parse = |lines: &[&str]| parse_lines(&Vec::from_iter(lines.iter().map(ToString::to_string)));
        assert_eq!(parse(&["", "# note", "bsk", "bsk observe", "wait-ms 1"]).unwrap().len(), 2);
        for (line, cause) in [("clik", "unrecognized"), ("click 'a", "quote"), ("daemon stop", "browser commands")] {
            let message = parse(&["observe", "", line]).err().unwrap().to_string();
            assert!(message.starts_with("line 3: ") && message.contains(cause), "{message}");
        }
        assert!(parse(&["# nothing"]).is_err());
    }

    fn value() -> impl Strategy<Value = String> {
        let shapes = r#"-?[0-9]{0,25}(\.[0-9]{0,3}|e[0-9]{1,3})?(ms|s|m|h|y|,[0-9]{1,3})?|@e[0-9]{0,12}|NaN,inf|role=[a-z]{0,4}\[(name=)?["'\\é\]]{0,5}|text=\PC{0,3}|Ctrl\+{0,3}\PC?"#;
        prop_oneof![4 => proptest::string::string_regex(shapes).unwrap(), 1 => any::<String>(), 1 => Just("漢[".repeat(20_000))]
    }

    fn assert_is_explained(line: &str) {
        if let Err(error) = parse_line(line) {
            assert!(error.exit_code() == 1 && !error.next_step().is_empty(), "{error:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn any_value_for_any_flag_is_taken_or_explained(row in 0..CATALOG.len(), given in vec((any::<prop::sample::Index>(), value()), 1..3)) {
            let command = CATALOG[row].definition("any");
            let flags: Vec<_> = command.get_arguments().map(|arg| arg.get_long().map(|long| format!("--{long}="))).collect();
            let word = |(flag, value): &(prop::sample::Index, String)| {
                let word = flag.get(&flags).clone().unwrap_or_default() + &value.replace('\0', "");
                format!(" {}", shlex::try_quote(&word).unwrap())
            };
            assert_is_explained(&format!("{}{}", CATALOG[row].spec.path, String::from_iter(given.iter().map(word))));
        }

        #[test]
        fn any_line_is_taken_or_explained(start in select(vec!["", "click ", "bsk "]), rest in r##"([ '"\\#-]|\PC){0,20}"##) {
            assert_is_explained(&format!("{start}{rest}"));
        }
    }
}
