//! Which part of a page `read` gives. An article is cut out of what surrounds it. Any other page, such as a manual, a
//! thread, search results or an app's screen, loses only the site's own menus.

use std::collections::HashSet;

use super::article::article;
use crate::{
    facts::flag,
    tree::{Doc, Node},
};

pub struct Content<'a> {
    /// What stands outside `root` and is read first, such as a title or a dialog.
    pub before: Vec<Node<'a>>,
    pub root: Node<'a>,
    pub skipped: HashSet<usize>,
    /// Says what may have been left out.
    pub left_out: &'static str,
}

/// Whether it is one of the menus and bars that a site has on every page.
pub fn is_chrome(node: Node) -> bool {
    let is_sites_own =
        || !node.lineage().any(|outer| matches!(outer.role(), "main" | "article") || outer.tag() == "section");
    let is_banner = matches!(node.tag(), "header" | "footer") && is_sites_own();
    node.has(flag::BLOCK) && (is_banner || matches!(node.role(), "navigation" | "banner" | "contentinfo" | "search"))
}

pub fn indexes<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> HashSet<usize> {
    nodes.into_iter().map(|node| node.index).collect()
}

impl<'a> Content<'a> {
    pub fn whole(root: Node<'a>) -> Content<'a> {
        Content { before: Vec::new(), root, skipped: HashSet::new(), left_out: "" }
    }

    pub fn of(doc: &'a Doc) -> Option<Content<'a>> {
        let page = doc.root()?;
        let main = match page.outermost(&|node| node.role() == "main" && node.has(flag::HAS_TEXT))[..] {
            [only] => only,
            _ => page,
        };
        article(page, main).or_else(|| Some(Content::of_main(main)))
    }

    /// With the dialogs and alerts that stand outside it.
    pub fn of_main(main: Node<'a>) -> Content<'a> {
        let is_urgent =
            |node: Node| main.doc.modal() == Some(node) || matches!(node.role(), "dialog" | "alertdialog" | "alert");
        let page = main.lineage().last().filter(|page| *page != main);
        let outside = page
            .into_iter()
            .flat_map(|page| page.outermost(&|node| node == main || (is_urgent(node) && !node.contains(main))));
        let (before, skipped) = (outside.filter(|node| *node != main).collect(), indexes(main.outermost(&is_chrome)));
        Content { before, root: main, skipped, left_out: "without menus and side bars" }
    }

    /// What was left out, and how to get it.
    pub fn note(&self) -> Option<String> {
        let kept = self.before.iter().chain([&self.root]).map(|node| node.text_size()).sum::<usize>();
        let is_less = !self.skipped.is_empty() || self.root.doc.root().is_some_and(|page| page.text_size() > kept);
        (is_less && !self.left_out.is_empty()).then(|| format!("({}; `read body` gives all)", self.left_out))
    }
}
