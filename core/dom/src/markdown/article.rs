//! Which part of a page is its content. An article is cut out of what surrounds it. Any other page, such as a manual, a
//! thread, search results or an app's screen, loses only the site's own menus.

use std::collections::HashSet;

use crate::{
    facts::flag,
    tree::{Doc, Node},
};

/// Sizes are in bytes of text.
const MIN_PARAGRAPH: usize = 70;
const MIN_ARTICLE: usize = 400;
/// With less left out than this, it is not worth a remark.
const MIN_REMARKED: usize = 1;

const COMMENTS: [&str; 5] = ["comment", "comments", "commentlist", "disqus", "respond"];
/// What sites call the things around an article and within it.
const CLUTTER: [&str; 46] = [
    "ad",
    "ads",
    "advert",
    "advertisement",
    "author",
    "banner",
    "bio",
    "breadcrumb",
    "breadcrumbs",
    "byline",
    "caption",
    "consent",
    "cookie",
    "cookies",
    "credit",
    "footer",
    "gallery",
    "menu",
    "meta",
    "modal",
    "nav",
    "navigation",
    "newsletter",
    "outbrain",
    "pagination",
    "popular",
    "popup",
    "promo",
    "recirc",
    "recommended",
    "related",
    "share",
    "sharing",
    "sharedaddy",
    "sidebar",
    "signup",
    "slideshow",
    "social",
    "sponsored",
    "subscribe",
    "subscription",
    "taboola",
    "tags",
    "teaser",
    "toolbar",
    "trending",
];

pub struct Content<'a> {
    /// A heading that stands before `root`.
    pub title: Option<Node<'a>>,
    pub root: Node<'a>,
    pub skipped: HashSet<usize>,
    /// What was left out, and how to get it.
    pub note: Option<String>,
}

impl<'a> Content<'a> {
    pub fn whole(root: Node<'a>) -> Content<'a> {
        Content { title: None, root, skipped: HashSet::new(), note: None }
    }

    fn noting(self, what: &str) -> Content<'a> {
        let inside =
            self.skipped.iter().filter_map(|&index| self.root.doc.node(index)).map(Node::text_size).sum::<usize>();
        let kept = self.root.text_size().saturating_sub(inside) + self.title.map_or(0, Node::text_size);
        let all = self.root.doc.root().map_or(0, Node::text_size);
        let share = (all.saturating_sub(kept) * 100).div_ceil(all.max(1));
        Content {
            note: (all >= kept + MIN_REMARKED)
                .then(|| format!("(left out: {what}, {share}% of the text; `read body` gives all)")),
            ..self
        }
    }
}

/// The text in and below a node.
#[derive(Clone, Copy, Default)]
struct Tally {
    /// In paragraphs.
    prose: usize,
    links: usize,
    all: usize,
}

/// By node index.
struct Tallies(Vec<Tally>);

impl Tallies {
    /// Nothing counts that is in one of `without`.
    fn of(root: Node, without: &HashSet<usize>) -> Tallies {
        let mut tallies = Tallies(vec![Tally::default(); root.index + root.subtree().len()]);
        tallies.count(root, without, false);
        tallies
    }

    /// Gives the text that is in no block yet.
    fn count(&mut self, node: Node, without: &HashSet<usize>, is_link: bool) -> Tally {
        let (is_link, mut loose, mut sum) = (is_link || node.has(flag::HREF), Tally::default(), Tally::default());
        if node.has(flag::TEXT) {
            loose = Tally { prose: 0, links: if is_link { node.text_size() } else { 0 }, all: node.text_size() };
            sum = loose;
        }
        for child in node.children().filter(|child| child.has(flag::HAS_TEXT) && !without.contains(&child.index)) {
            let (more, own) = (self.count(child, without, is_link), self.0[child.index]);
            (loose.links, loose.all) = (loose.links + more.links, loose.all + more.all);
            sum = Tally { prose: sum.prose + own.prose, links: sum.links + own.links, all: sum.all + own.all };
        }
        if node.has(flag::BLOCK) {
            let is_prose = loose.all >= MIN_PARAGRAPH && loose.links * 2 < loose.all && node.role() != "heading";
            sum.prose += if is_prose { loose.all } else { 0 };
            loose = Tally::default();
        }
        self.0[node.index] = sum;
        loose
    }

    fn at(&self, node: Node) -> Tally {
        self.0[node.index]
    }

    /// High for much prose with little else.
    fn score(&self, node: Node) -> i64 {
        let Tally { prose, links, all } = self.at(node);
        let other = all - prose;
        prose as i64 - (other / 2 + links.min(other)) as i64
    }
}

fn is_chrome(node: Node) -> bool {
    let is_banner = matches!(node.tag(), "header" | "footer")
        && !node.lineage().any(|outer| matches!(outer.role(), "main" | "article"));
    node.has(flag::BLOCK) && (is_banner || matches!(node.role(), "navigation" | "banner" | "contentinfo" | "search"))
}

fn indexes(nodes: Vec<Node>) -> HashSet<usize> {
    nodes.into_iter().map(|node| node.index).collect()
}

pub fn main_content(doc: &Doc) -> Option<Content<'_>> {
    let root = doc.root()?;
    let only = |role| match root.outermost(&|node| node.role() == role && node.has(flag::HAS_TEXT))[..] {
        [only] if role == "main" || only.text_size() > root.text_size() / 2 => Some(only),
        _ => None,
    };
    let main = only("main").unwrap_or(root);
    let page = || Content { skipped: indexes(main.outermost(&is_chrome)), ..Content::whole(main) }.noting("menus");
    Some(article(root).unwrap_or_else(page))
}

fn article(page: Node) -> Option<Content> {
    let whole = Tallies::of(page, &HashSet::new());
    let is_comments = |node: Node| {
        node.is_called(&COMMENTS) && node.tag() != "body" && !node.subtree().any(|inner| inner.tag() == "h1")
    };
    let comments = page.outermost(&is_comments);
    let uncommented = Tallies::of(page, &indexes(comments.clone()));
    let is_clutter = |node: Node| {
        let is_named = is_chrome(node)
            || matches!(node.role(), "complementary" | "dialog" | "form" | "button")
            || matches!(node.tag(), "figure" | "figcaption" | "footer")
            || node.is_called(&CLUTTER);
        comments.contains(&node) || (is_named && uncommented.at(node).prose * 2 < uncommented.at(page).prose)
    };
    let clutter = indexes(page.outermost(&is_clutter));
    let tallies = Tallies::of(page, &clutter);
    let root = page
        .subtree()
        .filter(|node| node.has(flag::BLOCK) && tallies.at(*node).prose > 0)
        .max_by_key(|node| tallies.score(*node))?;
    let _ = whole;
    if tallies.at(root).prose < MIN_ARTICLE {
        return None;
    }
    let is_links = |node: Node| {
        let Tally { prose, links, all } = tallies.at(node);
        node.has(flag::BLOCK) && prose == 0 && links * 10 > all * 7
    };
    let skipped = indexes(root.outermost(&|node| clutter.contains(&node.index) || is_links(node)));
    let title =
        page.subtree().filter(|node| node.tag() == "h1" && node.has(flag::HAS_TEXT) && node.index < root.index).last();
    Some(Content { title, root, skipped, note: None }.noting("what is around the article"))
}
