//! Which refs move when a page is drawn anew, on facts that are built here.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use bsk_dom::{Doc, Known, facts::flag};
use serde_json::{Value, json};

#[derive(Default)]
struct Facts {
    nodes: Vec<i64>,
    strings: Vec<String>,
    extras: Vec<Value>,
}

impl Facts {
    fn add(&mut self, parent: i64, string: &str, flags: u32, extra: Value) -> i64 {
        let index = self.strings.len() as i64;
        self.nodes.extend([parent, index, flags.into(), index]);
        self.strings.push(string.into());
        self.extras.push(extra);
        index
    }

    fn add_with_text(&mut self, parent: i64, tag: &str, text: &str) {
        let element = self.add(parent, tag, flag::BLOCK, json!({}));
        self.add(element, text, flag::TEXT, json!({}));
    }
}

#[derive(Default)]
struct Page {
    known: Rc<RefCell<Known>>,
    last_ref: Rc<Cell<u32>>,
}

impl Page {
    /// Draws a heading, a Save button and rows with a Delete button each, all as new nodes, and gives the buttons' refs.
    /// Rows are parted by commas and their texts by bars. A key comes before an equals sign.
    fn draw(&self, heading: &str, rows: &str) -> Vec<u32> {
        let mut facts = Facts::default();
        let body = facts.add(-1, "body", flag::BLOCK, json!({}));
        facts.add_with_text(body, "h1", heading);
        facts.add_with_text(body, "button", "Save");
        let list = facts.add(body, "ul", flag::BLOCK, json!({}));
        for row in rows.split(',') {
            let (key, texts) = row.split_once('=').map_or((None, row), |(key, texts)| (key.parse::<u32>().ok(), texts));
            let item = facts.add(list, "li", flag::BLOCK, json!({ "key": key }));
            texts.split('|').for_each(|text| facts.add_with_text(item, "span", text));
            facts.add_with_text(item, "button", "Delete");
        }
        let facts = json!({ "nodes": facts.nodes, "strings": facts.strings, "extras": facts.extras });
        let mut doc =
            Doc::new(serde_json::from_value(facts).unwrap(), Default::default(), self.last_ref.clone()).unwrap();
        doc.known = self.known.clone();
        doc.all_nodes().filter(|node| node.tag() == "button").map(|button| button.reference().0).collect()
    }
}

/// For each row of the last drawing, the number of the row of the first whose ref it has, or 0.
fn heirs(drawings: &[&str]) -> Vec<u32> {
    let page = Page::default();
    let all: Vec<_> = drawings.iter().map(|rows| page.draw("Orders", rows)).collect();
    let origin = |own: &u32| all[0].iter().position(|first| first == own).unwrap_or(0) as u32;
    all[all.len() - 1][1..].iter().map(origin).collect()
}

#[test]
fn a_ref_follows_its_record_wherever_that_goes() {
    assert_eq!(heirs(&["Ada,Alan,Grace", "Ken,Grace,Ada"]), [0, 3, 1]);
    assert_eq!(heirs(&["Ada,Alan", "Alan", "Ada,Alan"]), [1, 2]);
}

#[test]
fn a_count_or_a_status_may_change_while_the_row_keeps_its_place() {
    assert_eq!(heirs(&["1|Backlog,0|Done", "2|Backlog,0|Done"]), [1, 2]);
    assert_eq!(heirs(&["Ada|open,Alan|open,Ken|open", "Ada|open,Alan|paid,Ken|open"]), [1, 2, 3]);
}

#[test]
fn another_record_in_its_place_gets_another_ref() {
    assert_eq!(heirs(&["Order 17|Ada,Order 18|Ken", "Order 19|Ada,Order 18|Ken"]), [0, 2]);
    assert_eq!(heirs(&["Ada|#17,Ken|#18", "Ada|#19,Ken|#18"]), [0, 2]);
    assert_eq!(heirs(&["Mira|Lunch,Tom|Hello,Ida|Plan", "Tom|Hello,Ida|Plan,Mira|Photos"]), [2, 3, 0]);
    assert_eq!(heirs(&["17|Ada", "18|Ada"]), [0]);
    assert_eq!(heirs(&["101|Ada|$5.00,102|Ken|$7.00", "201|Ada|$80.00,202|Ken|$1.00"]), [0, 0]);
}

#[test]
fn no_ref_moves_among_lookalikes() {
    assert_eq!(heirs(&["Milk,Milk,Eggs", "Milk,Eggs"]), [0, 3]);
    assert_eq!(heirs(&["Milk,Eggs", "Milk,Milk,Eggs", "Milk,Eggs"]), [0, 2]);
}

#[test]
fn a_key_tells_lookalikes_apart_and_outlasts_an_edit_unless_it_is_a_position() {
    assert_eq!(heirs(&["70=Milk,80=Milk", "80=Milk"]), [2]);
    assert_eq!(heirs(&["70=Milk,80=Eggs", "90=Milk,80=Eggs"]), [0, 2]);
    assert_eq!(heirs(&["70=Ada|Oslo,80=Ken|Lima", "80=Ken|Lima,70=Adele|Oslo"]), [2, 1]);
    assert_eq!(heirs(&["0=Milk,1=Milk", "0=Milk"]), [0]);
    assert_eq!(heirs(&["0=Ada,1=Ken,2=Ida", "0=Ken,1=Ida"]), [2, 3]);
    assert_eq!(heirs(&["0=Ada|Admin,1=Ken|Editor,2=Ida|Editor", "0=Zoe|Admin,1=Bob|Guest,2=Eve|Guest"]), [0, 0, 0]);
}

#[test]
fn the_same_controls_under_another_heading_are_other_things() {
    let page = Page::default();
    let first = page.draw("Inbox (3)", "Admin,Editor");
    assert_eq!(page.draw("Inbox (2)", "Admin,Editor"), first);
    assert!(page.draw("Archive", "Admin,Editor").iter().all(|own| !first.contains(own)));
}
