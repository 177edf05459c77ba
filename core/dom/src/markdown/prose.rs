//! How much of each part of a page is running text.

use std::collections::HashSet;

use crate::{facts::flag, tree::Node};

/// In bytes.
const MIN_PARAGRAPH: usize = 70;

/// The bytes of text in and below a node.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// In paragraphs.
    pub prose: usize,
    /// In what an article has between its paragraphs: short ones, cells, items and code.
    pub matter: usize,
    pub links: usize,
    pub all: usize,
}

/// By node index.
pub struct Tallies(Vec<Tally>);

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, more: Tally) {
        *self = Tally {
            prose: self.prose + more.prose,
            matter: self.matter + more.matter,
            links: self.links + more.links,
            all: self.all + more.all,
        };
    }
}

impl Tally {
    /// High for much prose with little else.
    pub fn score(self) -> i64 {
        let other = self.all - self.prose - self.matter;
        (self.prose + self.matter / 4) as i64 - (other / 2 + self.links.min(other)) as i64
    }

    pub fn is_links(self) -> bool {
        self.prose == 0 && self.links * 10 > self.all * 7
    }
}

impl Tallies {
    /// Nothing counts that is in one of `without`.
    pub fn of(root: Node, without: &HashSet<usize>) -> Tallies {
        let mut tallies = Tallies(vec![Tally::default(); root.index + root.subtree().len()]);
        tallies.count(root, without, false);
        tallies
    }

    /// Gives the text that is in no block yet.
    fn count(&mut self, node: Node, without: &HashSet<usize>, is_in_link: bool) -> Tally {
        let (is_link, mut loose) = (is_in_link || node.has(flag::HREF), Tally::default());
        if node.has(flag::TEXT) {
            (loose.all, loose.links) = (node.text_size(), if is_link { node.text_size() } else { 0 });
        }
        let mut sum = loose;
        for child in node.children().filter(|child| child.has(flag::HAS_TEXT) && !without.contains(&child.index)) {
            loose += self.count(child, without, is_link);
            sum += self.0[child.index];
        }
        if node.has(flag::BLOCK) {
            let own = std::mem::take(&mut loose);
            if own.links * 2 < own.all && own.all >= MIN_PARAGRAPH && node.role() != "heading" {
                sum.prose += own.all;
            } else if own.links * 2 < own.all && matches!(node.tag(), "p" | "td" | "th" | "li" | "dt" | "dd" | "pre") {
                sum.matter += own.all;
            }
        }
        self.0[node.index] = sum;
        loose
    }

    pub fn at(&self, node: Node) -> Tally {
        self.0[node.index]
    }
}
