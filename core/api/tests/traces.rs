//! Property tests: a damaged trace loads or names a line, and never panics.

use bsk_api::trace::{MAX_STEPS, Trace};
use proptest::{prelude::*, sample::Index};

const TRACE: &str = r#"{ "version": 1, "entry": { "start_url": "http://localhost/" }, "steps": [
  { "op": "fill", "id": 1, "target": { "role": "textbox", "name": "Näme", "tag": "input" }, "value": "漢" },
  { "op": "select", "id": "b", "target": { "tag": "select" }, "selection": [{ "value": "1" }] },
  { "op": "press", "key": "a", "modifiers": ["ctrl"], "click_count": 2, "tab": 1 }
] }"#;

proptest! {
    #[test]
    fn an_edit_loads_or_names_a_line(
        at: Index,
        cut in 0..30usize,
        patch in r#"([\[\]{}",:\n\\]|null|-1|1e999|\PC){0,6}"#,
        assignment in "(Näme|b|1|\\PC{0,4})=?\\PC{0,4}",
    ) {
        let mut text: Vec<char> = TRACE.chars().collect();
        let start = at.index(text.len());
        text.splice(start..(start + cut).min(text.len()), patch.chars());
        let text = String::from_iter(text);
        match Trace::parse(&text) {
            Ok(mut trace) => prop_assert!(trace.set(&[assignment], &[]).err().is_none_or(|error| error.exit_code() == 1)),
            Err(error) => {
                let line = error.detail("line").and_then(|line| line.as_u64());
                prop_assert!(line.is_some_and(|line| (1..=text.split('\n').count() as u64).contains(&line)), "{error}");
            }
        }
    }
}

#[test]
fn oversized_traces_are_refused() {
    let with = |steps: String| Trace::parse(&format!(r#"{{ "entry": {{ "start_url": "" }}, "steps": [{steps}] }}"#));
    let presses = |count| vec![r#"{ "op": "press", "key": "a" }"#; count].join(",");
    assert!(with(presses(MAX_STEPS)).is_ok());
    assert!(with(presses(MAX_STEPS + 1)).unwrap_err().message().contains("at most"));
    let deep = format!(r#"{{ "op": "press", "id": {}{} }}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(with(deep).unwrap_err().reason(), bsk_api::Reason::BadTrace);
}
