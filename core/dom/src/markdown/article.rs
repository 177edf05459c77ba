//! Finds the article of a page: the element with the most running text and the least else, less the clutter in it.
//!
//! A page that declares itself an article, as news and blogs do, is cut close. Any other loses only what is
//! plainly clutter.

use std::collections::HashSet;

use super::{
    content::{Content, indexes, is_chrome},
    prose::Tallies,
};
use crate::{facts::flag, tree::Node};

/// The least prose, in bytes, of an article that is declared, of one that is not, and of one that outweighs its comments.
const MIN_DECLARED: usize = 200;
const MIN_UNDECLARED: usize = 600;
const MIN_COMMENTED: usize = 1500;
const MAX_TEASER: usize = 600;

const COMMENTS: [&str; 5] = ["comment", "comments", "commentlist", "disqus", "respond"];
/// What sites call the things that are never content.
const CLUTTER: [&str; 27] = [
    "ad",
    "ads",
    "advert",
    "advertisement",
    "breadcrumb",
    "breadcrumbs",
    "consent",
    "cookie",
    "cookies",
    "footer",
    "gdpr",
    "newsletter",
    "outbrain",
    "popular",
    "promo",
    "recirc",
    "recommended",
    "related",
    "relatedposts",
    "share",
    "sharedaddy",
    "sharing",
    "sidebar",
    "social",
    "sponsored",
    "taboola",
    "trending",
];
/// What else stands in and around a declared article.
const FURNITURE: [&str; 23] = [
    "author",
    "banner",
    "bio",
    "byline",
    "caption",
    "copyright",
    "credit",
    "date",
    "disclaimer",
    "gallery",
    "menu",
    "meta",
    "modal",
    "nav",
    "navigation",
    "pagination",
    "popup",
    "signup",
    "slideshow",
    "subscribe",
    "subscription",
    "tags",
    "teaser",
];

const POINTERS: [&str; 8] =
    ["also read", "don't miss", "more:", "read also", "read more", "related", "see also", "see more"];

fn holds(node: Node, test: impl Fn(Node) -> bool) -> bool {
    node.subtree().any(|inner| inner.is_seen() && test(inner))
}

fn is_picture(node: Node) -> bool {
    let is_text = |inner: Node| matches!(inner.tag(), "table" | "pre" | "blockquote");
    node.tag() == "img" || (node.tag() == "figure" && !holds(node, is_text))
}

/// Whether it is a list of other articles, each with a link and a few lines.
fn is_teasers(node: Node) -> bool {
    let is_teaser = |item: &Node| {
        let first = || item.subtree().find(|inner| inner.tag() == "img" || inner.is_words());
        let is_link =
            |first: Node| first.lineage().take_while(|outer| item.contains(*outer)).any(|outer| outer.has(flag::HREF));
        item.has(flag::BLOCK)
            && item.tag() != "p"
            && (1..MAX_TEASER).contains(&item.text_size())
            && holds(*item, |inner| inner.tag() == "img" || inner.role() == "heading")
            && first().is_some_and(is_link)
    };
    let teasers: Vec<_> = node.children().filter(is_teaser).map(Node::text_size).collect();
    teasers.len() > 2 && teasers.iter().sum::<usize>() * 10 > node.text_size() * 6
}

/// Whether a paragraph that is mostly a link leads to another article.
fn is_pointer(paragraph: Node) -> bool {
    let text = paragraph.text().to_lowercase();
    POINTERS.iter().any(|start| text.starts_with(start))
        || (paragraph.pieces().all(|piece| piece.has(flag::BOLD)) && text.split(' ').count() > 6)
}

fn is_clutter(node: Node, is_declared: bool) -> bool {
    let is_furniture = || {
        is_picture(node)
            || is_teasers(node)
            || node.is_called(&FURNITURE)
            || matches!(node.role(), "dialog" | "form" | "button")
            || matches!(node.tag(), "footer" | "figcaption")
    };
    // An aside within the text of a manual is a note or a warning.
    let is_aside = node.role() == "complementary"
        && (is_declared || node.parent().is_none_or(|parent| parent.children().all(|other| other.tag() != "p")));
    // A manual names its sections by their headings.
    let is_named = node.is_called(&CLUTTER)
        && (is_declared || node.attribute("class").is_some() && node.tag() != "section" && node.role() != "heading");
    !node.has(flag::TEXT) && (is_chrome(node) || is_aside || is_named || (is_declared && is_furniture()))
}

/// Goes down to the element that has nearly all the prose, unless paragraphs stand right beside that.
fn tighten<'a>(root: Node<'a>, tallies: &Tallies) -> Node<'a> {
    let has_most =
        |child: &Node| child.has(flag::HAS_TEXT) && tallies.at(*child).prose * 100 >= tallies.at(root).prose * 85;
    let is_matter = |child: Node| {
        matches!(child.tag(), "p" | "table" | "ul" | "ol" | "") && tallies.at(child).all > tallies.at(child).links
    };
    let inner =
        root.children().find(has_most).filter(|inner| !matches!(inner.tag(), "p" | "ul" | "ol" | "blockquote" | ""));
    let loses_matter =
        |inner: &Node| (tallies.at(root).matter - tallies.at(*inner).matter) * 2 > tallies.at(*inner).prose;
    let inner =
        inner.filter(|inner| !loses_matter(inner) && !root.children().any(|child| child != *inner && is_matter(child)));
    inner.map_or(root, |inner| tighten(inner, tallies))
}

/// Whether the page has other posts that are built like the one in `root`.
fn is_thread(page: Node, root: Node, tallies: &Tallies) -> bool {
    let in_parts = |node: &Node| {
        node.children().filter(|child| child.tag() != "p").map(|child| tallies.at(child).prose).sum::<usize>()
    };
    let own_prose = |node: &Node| if node.tag() == "p" { 0 } else { tallies.at(*node).prose - in_parts(node) };
    let body = root.subtree().filter(|node| tallies.at(*node).prose > 0).max_by_key(own_prose).unwrap_or(root);
    let build = |node: Node| {
        Vec::from_iter(node.lineage().take(2).map(|own| format!("{:?}", (own.tag(), own.attribute("class")))))
    };
    let is_post = |node: Node| {
        node.kind() == body.kind() && !body.contains(node) && !node.contains(body) && build(node) == build(body)
    };
    // A page builder makes its sections alike too, but gives them no author.
    let is_signature =
        |inner: Node| inner.tag() == "time" || inner.is_called(&["author", "avatar", "user", "username", "poster"]);
    let is_signed = |node: Node| {
        let post = node.lineage().take_while(|outer| !outer.contains(body)).take(4).last();
        post.is_some_and(|post| post.subtree().any(|inner| !node.contains(inner) && is_signature(inner)))
    };
    body.kind().1.is_some()
        && page.subtree().any(|node| {
            node.has(flag::HAS_TEXT)
                && is_post(node)
                && tallies.at(node).links * 2 < node.text_size()
                && is_signed(node)
        })
}

/// Whether it is something that a person would work with or look up, as on the page of a product.
fn is_substance(node: Node) -> bool {
    let is_price = || node.has(flag::BLOCK) && node.text_size() < 30 && node.is_called(&["price"]);
    matches!(node.tag(), "pre" | "select") || node.role() == "spinbutton" || is_price()
}

/// The bits before the first paragraph and after the last, such as a date or the heading of a list that is left out.
fn trimmings<'a>(root: Node<'a>, tallies: &Tallies, skipped: &HashSet<usize>) -> Vec<Node<'a>> {
    let is_text = |node: &Node| {
        tallies.at(*node).prose + tallies.at(*node).matter > 0 || !node.has(flag::BLOCK) || node.tag() == "p"
    };
    let parts: Vec<_> =
        root.children().filter(|child| child.has(flag::HAS_TEXT) && !skipped.contains(&child.index)).collect();
    let leading = parts.iter().take_while(|part| !is_text(part)).filter(|part| part.role() != "heading");
    leading
        .chain(parts.iter().rev().take_while(|part| !is_text(part)))
        .copied()
        .filter(|_| parts.iter().any(is_text))
        .collect()
}

/// Whether it is a block of several links and little else.
fn is_link_list(node: Node, tallies: &Tallies) -> bool {
    node.has(flag::BLOCK)
        && tallies.at(node).is_links()
        && node.subtree().filter(|inner| inner.has(flag::HREF)).nth(2).is_some()
}

/// The article of a page, before it is decided how much to leave out.
struct Candidate<'a> {
    page: Node<'a>,
    root: Node<'a>,
    /// The main heading, if that is before `root`.
    title: Option<Node<'a>>,
    clutter: HashSet<usize>,
    has_comments: bool,
    /// Without the clutter.
    tallies: Tallies,
}

impl<'a> Candidate<'a> {
    fn find(page: Node<'a>, is_declared: bool) -> Option<Self> {
        let is_comments = |node: Node| {
            node.has(flag::BLOCK)
                && node.is_called(&COMMENTS)
                && !holds(node, |inner| inner.tag() == "h1" || inner.role() == "main")
        };
        let comments = indexes(page.outermost(&is_comments));
        let uncommented = Tallies::of(page, &comments);
        let is_dispensable = |node: Node| {
            // A wrapper may be named for what stands beside the article in it.
            let is_small = uncommented.at(node).prose * 2 < uncommented.at(page).prose;
            // An app's side bar has the fields of what is open.
            let is_side = node.role() == "complementary" || node.is_called(&["sidebar"]);
            if is_declared {
                is_small || is_teasers(node)
            } else {
                is_small && (!is_side || is_link_list(node, &uncommented))
            }
        };
        let clutter = indexes(page.outermost(&|node| {
            comments.contains(&node.index) || (is_clutter(node, is_declared) && is_dispensable(node))
        }));
        let tallies = Tallies::of(page, &clutter);
        let blocks = page.subtree().filter(|node| node.has(flag::BLOCK) && tallies.at(*node).prose > 0);
        let best = blocks.max_by_key(|node| tallies.at(*node).score())?;
        let root = if is_declared { tighten(best, &tallies) } else { best };
        let is_title = |node: &Node| node.tag() == "h1" && node.has(flag::HAS_TEXT) && !node.contains(root);
        let title = page.subtree().take(root.index).filter(is_title).last();
        (!is_thread(page, root, &tallies)).then_some(Candidate {
            page,
            root,
            title,
            clutter,
            has_comments: !comments.is_empty(),
            tallies,
        })
    }

    /// Only its text.
    fn cut_close(self) -> Option<Content<'a>> {
        let Candidate { page, root, title, clutter, tallies, .. } = self;
        let mut head = page.subtree().take(root.index).skip(title.map_or(root.index, |title| title.index));
        if tallies.at(root).prose < MIN_DECLARED || head.any(|node| node.is_seen() && is_substance(node)) {
            return None;
        }
        // The first line of every `read` has the page's title.
        let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric())).to_lowercase();
        let is_said = |heading: &Node| letters(&page.doc.facts.title).contains(&letters(&heading.text()));
        let is_needless = |node: Node| match node.tag() {
            "p" => tallies.at(node).is_links() && is_pointer(node),
            "h1" => is_said(&node),
            "li" | "table" | "tbody" | "tr" | "td" => false,
            _ => node.has(flag::BLOCK) && tallies.at(node).is_links(),
        };
        let mut skipped = indexes(root.outermost(&|node| clutter.contains(&node.index) || is_needless(node)));
        skipped.extend(indexes(trimmings(root, &tallies, &skipped)));
        let before = Vec::from_iter(title.filter(|title| !is_said(title)));
        Some(Content { before, root, skipped, left_out: "article only" })
    }

    /// The whole of `main`, but for its clutter and the lists of links outside the article.
    fn cut_gently(self, main: Node<'a>) -> Option<Content<'a>> {
        let Candidate { root, clutter, has_comments, tallies, .. } = self;
        let prose = tallies.at(root).prose;
        let outweighs_comments =
            prose >= MIN_COMMENTED && root.lineage().chain(root.children()).any(|own| own.role() == "article");
        let is_article = prose >= MIN_UNDECLARED && prose * 10 >= tallies.at(root).all * 6 && main.contains(root);
        let is_needless = |node: Node| {
            let is_outside = !root.contains(node) && !node.contains(root) && !holds(node, |inner| inner.tag() == "h1");
            clutter.contains(&node.index) || (is_outside && is_link_list(node, &tallies))
        };
        (is_article && (!has_comments || outweighs_comments)).then(|| Content {
            skipped: indexes(main.outermost(&is_needless)),
            left_out: "article only",
            ..Content::of_main(main)
        })
    }
}

pub fn article<'a>(page: Node<'a>, main: Node<'a>) -> Option<Content<'a>> {
    // What has code in it is more likely a manual.
    let is_declared = page.doc.facts.is_article && !holds(main, |node| node.tag() == "pre" && node.text_size() > 40);
    let candidate = Candidate::find(page, is_declared)?;
    if is_declared { candidate.cut_close() } else { candidate.cut_gently(main) }
}
