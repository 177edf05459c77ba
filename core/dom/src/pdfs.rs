//! The PDFs that a page is, shows or links to.

use crate::tree::{Doc, Node};

fn is_named_pdf(url: &str) -> bool {
    url.split(['?', '#']).next().is_some_and(|path| path.to_ascii_lowercase().ends_with(".pdf"))
}

impl Doc {
    pub fn is_pdf(&self) -> bool {
        self.facts.gaps.iter().any(|gap| gap.is_pdf())
    }
}

impl Node<'_> {
    /// Whether it is a frame or an object with a PDF in it.
    pub fn shows_pdf(self) -> bool {
        let is_declared =
            || self.attribute("type") == Some("application/pdf") || self.attribute("url").is_some_and(is_named_pdf);
        let holds_it = || match self.frame() {
            Some(Ok(doc)) if doc.is_pdf() => true,
            Some(Ok(doc)) if !doc.is_blank() => false,
            _ => is_declared(),
        };
        matches!(self.tag(), "embed" | "object" | "iframe" | "frame") && !self.doc.is_pdf() && holds_it()
    }

    /// The address of the file that a frame or an object shows.
    fn embedded_address(self) -> Option<String> {
        let loaded =
            self.frame().and_then(Result::ok).map(|doc| doc.url.as_str()).filter(|url| !url.starts_with("about:"));
        loaded.or(self.attribute("url")).map(Into::into)
    }

    /// The address of the PDF that it shows, or that it is a link to by the look of it.
    pub fn pdf_address(self) -> Option<String> {
        let link = self.lineage().find(|outer| outer.tag() == "a");
        let says_pdf = |link: &Node| {
            let clues = [link.attribute("url"), link.attribute("type"), Some(&link.name())]
                .map(|clue| clue.unwrap_or_default().to_ascii_lowercase());
            clues.iter().any(|clue| crate::search::has_words(clue, "pdf"))
        };
        if self.shows_pdf() { self.embedded_address() } else { link.filter(says_pdf)?.attribute("url").map(Into::into) }
    }
}
