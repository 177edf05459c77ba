//! When `extract --all` takes a list to have ended, and what it then says.

use bsk_driver::Resource;
use serde_json::{Value, json};

use crate::fake::{Agent, Page};

/// The facts of a list with this many items: by itself, or in a page with some words under it.
fn facts(items: i64, under: Option<&str>) -> Value {
    let mut strings: Vec<String> = ["body", "ul", "li", "p", under.unwrap_or_default()].map(Into::into).into();
    strings.extend((0..items).map(|item| format!("Item {item}")));
    let (mut nodes, list) =
        if under.is_some() { (vec![-1, 0, 2, -1, 0, 1, 2, -1], 1) } else { (vec![-1, 1, 2, -1], 0) };
    let index = |item| list + 1 + 2 * item;
    nodes.extend((0..items).flat_map(|item| [list, 2, 2, -1, index(item), 5 + item, 1, -1]));
    nodes.extend(under.into_iter().flat_map(|_| [0, 3, 2, -1, index(items), 4, 1, -1]));
    let places = Vec::from_iter((0..items).map(|item| json!([index(item), 0, 20 * item, 20])));
    json!({ "nodes": nodes, "strings": strings, "places": places, "scroll": [0, 800, 800] })
}

fn show(page: &Page, items: i64, under: &str) {
    page.state().answers.extend([("Walk", facts(items, Some(under))), ("Walk within", facts(items, None))]);
    page.change();
}

fn feed(under: &str) -> Agent {
    let (agent, view) = (
        Agent::new(),
        json!({ "offset": 0, "total": 800, "top": 0, "height": 800, "left": 0, "width": 9, "totalWidth": 9 }),
    );
    agent.page.state().answers.extend([("HoldWalked", json!(1)), ("BeginList", view.clone()), ("ScrollList", view)]);
    show(&agent.page, 3, under);
    agent
}

/// The number of rows, and the gap.
fn extract(agent: &Agent, timeout: &str) -> (Value, Value) {
    let result = agent.run("extract", json!({ "all": true, "timeout": timeout })).ok();
    assert_eq!(result["complete"], result["gap"].is_null());
    assert_eq!(agent.page.count("EndList"), 1);
    (result["row_count"].clone(), result["gap"].clone())
}

#[test]
fn rows_are_waited_for_while_the_page_has_a_request_out() {
    let agent = feed("Footer");
    agent.page.after(1000, |page| page.fetch("GET", 12_000, |page| show(page, 5, "Footer")));
    assert_eq!(extract(&agent, "5m"), (json!(5), json!(null)));
}

#[test]
fn no_row_is_missed_whenever_it_comes_while_the_page_says_that_it_is_loading() {
    for ms in (1400..2000).step_by(3) {
        let agent = feed("Loading…");
        agent.page.after(ms, |page| show(page, 5, "That is all"));
        assert_eq!(extract(&agent, "5m"), (json!(5), json!(null)), "after {ms} ms");
    }
}

#[test]
fn a_list_whose_end_is_in_doubt_is_not_complete() {
    assert_eq!(extract(&feed("Loading…"), "5m"), (json!(3), json!("the page still says that it is loading")));
    let agent = feed("Footer");
    agent.page.after(500, |page| drop(page.request("GET", "https://shop.test/more", Resource::Call)));
    assert_eq!(extract(&agent, "5m"), (json!(3), json!("the page's request for more has had no answer")));
}

#[test]
fn a_feed_without_end_stops_at_the_timeout_with_its_rows() {
    let agent = feed("Footer");
    (1..20).for_each(|second| agent.page.after(1000 * second, move |page| show(page, 3 + second as i64, "Footer")));
    assert_eq!(extract(&agent, "5500ms"), (json!(8), json!("stopped at the limit of 5500ms; raise --timeout")));
}
