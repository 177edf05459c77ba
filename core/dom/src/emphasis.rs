//! What stands out among its neighbours by style alone: a bold row, a coloured tab, an icon that only some rows have.

use std::collections::{HashMap, HashSet};

use crate::{facts::flag, tree::Node};

/// How much more of its text must be bold than of the plainest neighbour's.
const BOLD_SHARE: f64 = 0.15;
/// With more kinds of leading icon than this, each row has its own.
const MAX_KINDS: usize = 4;
const MAX_TABS: usize = 12;

/// By node index.
#[derive(Default)]
pub struct Emphasis {
    bold: HashSet<usize>,
    highlighted: HashSet<usize>,
    icons: HashSet<usize>,
}

pub fn is_tick(icon: &str) -> bool {
    matches!(icon, "check" | "checkmark" | "check-mark" | "check-lg" | "check2" | "tick" | "done")
}

pub fn is_arrow(icon: &str) -> bool {
    ["chevron", "caret", "triangle", "angle"].iter().any(|start| icon.starts_with(start))
}

fn icons_in(record: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> {
    record.subtree().filter(|node| node.is_seen()).filter_map(|node| Some((node, node.attribute("icon")?)))
}

impl Emphasis {
    pub fn compare_children(&mut self, parent: Node) {
        if parent.children().nth(1).is_none() {
            return;
        }
        let is_row = |child: &Node| child.is_record() && !child.is_header_row();
        let records: Vec<_> = parent.children().filter(is_row).collect();
        if records.len() > 1
            && records.iter().all(|record| record.role() == "row" || record.is_thing() || record.fits_one_line())
        {
            self.find_bold(&records);
            self.find_icons(&records);
        }
        self.find_highlighted(parent);
    }

    fn find_bold(&mut self, records: &[Node]) {
        let boldness = |record: &Node| {
            let bold = record.subtree().filter(|node| node.has(flag::BOLD) && node.is_words());
            let (pieces, size) = bold.fold((0, 0), |(pieces, size), text| (pieces + 1, size + text.text_size()));
            (pieces, size as f64 / record.text_size() as f64)
        };
        let all: Vec<_> = records.iter().map(boldness).collect();
        let Some(&(fewest, least)) = all.iter().min_by(|one, other| one.0.cmp(&other.0)) else { return };
        let is_bold = |(record, (pieces, share)): &(&Node, &(usize, f64))| {
            let is_cell =
                record.is_in_a_row() && (records.len() < 3 || !(record.is_thing() || record.is_declared_record()));
            *pieces > fewest
                && share - least >= BOLD_SHARE
                && !is_cell
                && !record.subtree().take(3).any(Node::is_chosen)
        };
        self.bold.extend(records.iter().zip(&all).filter(is_bold).map(|(record, _)| record.index));
    }

    fn find_icons(&mut self, records: &[Node]) {
        let mut owners: HashMap<&str, HashSet<usize>> = HashMap::new();
        for record in records {
            icons_in(*record).for_each(|(_, name)| _ = owners.entry(name).or_default().insert(record.index));
        }
        if owners.is_empty() {
            return;
        }
        // The entries of a menu each start with a picture of their own, and so do named buttons. That is no news.
        let is_menu = owners.len() > MAX_KINDS.min(records.len() / 2);
        for record in records {
            let is_leading = |icon: Node| record.pieces().next().is_none_or(|words| icon.index < words.index);
            let is_in_control = |icon: Node| {
                icon.lineage().take_while(|outer| outer != record).any(|outer| outer.control_role().is_some())
            };
            let is_news = |(icon, name): &(Node, &str)| {
                let is_ornament = (is_menu && is_leading(*icon)) || is_in_control(*icon) || is_arrow(name);
                owners[name].len() < records.len() && !is_ornament
            };
            self.icons.extend(icons_in(*record).filter(is_news).map(|(icon, _)| icon.index));
        }
    }

    /// One of a strip of tabs that has other colours than all the rest, where nothing says which is chosen.
    fn find_highlighted(&mut self, parent: Node) {
        let tabs: Vec<_> = parent.children().filter(|child| child.extra().look.is_some()).take(MAX_TABS + 1).collect();
        let is_strip = (3..=MAX_TABS).contains(&tabs.len()) && tabs.iter().all(|tab| tab.tag() == tabs[0].tag());
        if !is_strip || tabs.iter().any(|tab| tab.is_chosen() || tab.has(flag::DISABLED)) {
            return;
        }
        let likes = |tab: &Node| tabs.iter().filter(|other| other.extra().look == tab.extra().look).count();
        if tabs.iter().any(|tab| likes(tab) == tabs.len() - 1) {
            self.highlighted.extend(
                tabs.iter()
                    .filter(|tab| {
                        likes(tab) == 1 && (tab.is_in_a_row() || !tab.has(flag::BLOCK) || tabs.last() != Some(tab))
                    })
                    .map(|tab| tab.index),
            );
        }
    }

    /// The states to print after a node.
    pub fn states(&self, node: Node) -> impl Iterator<Item = &'static str> {
        let is_bold = self.bold.contains(&node.index).then_some("[bold]");
        is_bold.or(self.highlighted.contains(&node.index).then_some("[highlighted]")).into_iter()
    }

    /// The name of an icon that tells something.
    pub fn icon<'a>(&self, node: Node<'a>) -> Option<&'a str> {
        node.attribute("icon").filter(|name| node.is_seen() && (is_tick(name) || self.icons.contains(&node.index)))
    }
}

/// A colour's everyday name, from `#rrggbb`.
pub fn color_name(hex: &str) -> Option<&'static str> {
    let [_, red, green, blue] = u32::from_str_radix(hex.strip_prefix('#')?, 16).ok()?.to_be_bytes().map(f64::from);
    let (most, least) = (red.max(green).max(blue), red.min(green).min(blue));
    let hue = (3f64.sqrt() * (green - blue)).atan2(2.0 * red - green - blue).to_degrees().rem_euclid(360.0);
    Some(match hue as u32 {
        _ if most < 50.0 => "black",
        _ if least > 235.0 => "white",
        _ if most - least < 30.0 => "gray",
        10..45 if most < 170.0 => "brown",
        0..15 | 345.. if least > 150.0 => "pink",
        0..15 | 345.. => "red",
        15..42 => "orange",
        42..70 => "yellow",
        70..165 => "green",
        165..195 => "teal",
        195..250 => "blue",
        250..305 => "purple",
        _ => "pink",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_have_their_everyday_names() {
        let all = "#ee3333 red #ff9800 orange #fbbc04 yellow #33aa33 green #009688 teal #3366cc blue #8e24aa purple \
            #ec4899 pink #795548 brown #808080 gray #111111 black #ffffff white";
        for pair in Vec::from_iter(all.split_whitespace()).chunks(2) {
            assert_eq!(color_name(pair[0]), Some(pair[1]), "{}", pair[0]);
        }
    }
}
