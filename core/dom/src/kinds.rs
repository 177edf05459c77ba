//! What a page calls its elements, and where they stand. Only a walk for `content` reports these.

use crate::{facts::flag, tree::Node};

/// In the viewport.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub left: f64,
    pub top: f64,
    pub height: f64,
}

/// The words of a name such as `article-shareBar__2`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
            let (word, tail) =
                rest.split_at(rest.as_bytes().windows(2).position(is_hump).map_or(rest.len(), |at| at + 1));
            rest = tail;
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

impl<'a> Node<'a> {
    pub(crate) fn place(self) -> Option<Place> {
        let places = &self.doc.facts.places;
        let (_, left, top, height) = places[places.binary_search_by_key(&self.index, |place| place.0).ok()?];
        Some(Place { left, top, height })
    }

    /// Its tag and its first class. Later classes often tell a state.
    pub(crate) fn kind(self) -> (&'a str, Option<&'a str>) {
        (self.tag(), self.attribute("class").and_then(|all| all.split_whitespace().next()))
    }

    /// The kind of its first element with text.
    pub(crate) fn inner_kind(self) -> Option<(&'a str, Option<&'a str>)> {
        self.children().find(|child| !child.has(flag::TEXT) && child.has(flag::HAS_TEXT)).map(Node::kind)
    }

    /// Whether one of these words is in its classes or its id. A class with a colon, such as `disabled:opacity-50`, is a
    /// condition, and one such as `tag-news` tells a post's subject.
    pub(crate) fn is_called(self, wanted: &[&str]) -> bool {
        let names = ["class", "id", "itemprop"]
            .into_iter()
            .filter_map(|name| self.attribute(name))
            .flat_map(str::split_whitespace);
        let is_its_own = |name: &&str| {
            !name.contains(':')
                && !["tag-", "category-", "has-", "with-", "no-"].iter().any(|start| name.starts_with(start))
        };
        names.filter(is_its_own).flat_map(words).any(|word| wanted.iter().any(|own| own.eq_ignore_ascii_case(word)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_split_at_marks_and_humps() {
        assert_eq!(Vec::from_iter(super::words("ag-shareBar__2URL")), ["ag", "share", "Bar", "URL"]);
    }
}
