//! The views of pages whose facts were recorded in Chromium by `./x record-facts`.

use std::{fs, path::Path};

use bsk_dom::{
    Doc, Line, Node,
    describe::{describe, find},
    markdown::markdown,
    outline::{Style, outline},
    report::report,
    rows::rows,
    search,
    view::{self, Listing},
};
use insta::assert_snapshot;

fn page_with(name: &str, edit: impl FnOnce(String) -> String) -> Doc {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/pages/{name}.json"));
    let facts = serde_json::from_str(&edit(fs::read_to_string(path).unwrap())).unwrap();
    Doc::new(facts, Default::default(), Default::default()).unwrap()
}

fn page(name: &str) -> Doc {
    page_with(name, |json| json)
}

fn lines(doc: &Doc) -> Vec<Line> {
    outline(doc, None, Style::default())
}

fn text(lines: Vec<Line>) -> String {
    Listing::new(lines).portion("page", 0, u32::MAX, |_| unreachable!()).text
}

fn mentions(nodes: Vec<Node>) -> String {
    Vec::from_iter(nodes.into_iter().map(search::mention_in_context)).join("\n")
}

#[test]
fn a_form() {
    assert_snapshot!(text(lines(&page("form"))));
}

#[test]
fn a_table_of_which_the_page_holds_a_part() {
    assert_snapshot!(text(lines(&page("orders"))));
}

#[test]
fn a_modal_before_what_it_blocks() {
    assert_snapshot!(text(view::behind_modal(lines(&page("modal")), false)));
}

#[test]
fn a_search_with_its_context() {
    assert_snapshot!(text(view::find(lines(&page("form")), "COURIER").0));
}

#[test]
fn an_article_as_markdown() {
    assert_snapshot!(text(markdown(&page("article"), None)));
}

#[test]
fn spans_and_list_items_as_rows() {
    let doc = page("orders");
    let tables = ["table", "list"].map(|role| rows(search::by_role(&doc, role, None)[0]));
    assert_snapshot!(
        tables.map(|table| format!("{:?}\n{:?}\n{:?}", table.columns, table.rows, table.gap)).join("\n\n")
    );
}

#[test]
fn what_changed_in_a_form() {
    let after = page_with("form", |json| json.replace("Ada Lovelace", "Ada King").replace("Checkout", "Thank you"));
    assert_snapshot!(report(&lines(&page("form")), &lines(&after), Default::default()).lines.join("\n"));
}

#[test]
fn lookalikes_are_told_apart_by_their_row_or_dialog() {
    let (orders, modal) = (page("orders"), page("modal"));
    assert_snapshot!(
        [search::by_text(&orders, "delete"), search::by_role(&modal, "button", Some("Save"))].map(mentions).join("\n")
    );
}

#[test]
fn every_control_is_found_again_by_its_description() {
    for doc in ["form", "orders", "article"].map(page) {
        let controls: Vec<_> =
            doc.all_nodes().filter(|node| node.control_role().is_some() && node.is_shown()).collect();
        assert!(!controls.is_empty());
        for control in controls {
            assert!(find(&doc, &describe(control).unwrap()) == [control], "{}", control.mention());
        }
    }
}
