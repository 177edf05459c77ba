//! `read`: a page's content as Markdown, and the text of PDFs.

use bsk_api::{
    Code, Reason, Result,
    see::{self, Observation},
    text::{self, count},
};
use bsk_dom::{
    Doc, DocumentId, Line, Node,
    markdown::{markdown, plain_lines},
    mask,
};
use bsk_driver::{PdfPage, PdfStop, PdfText};

use super::observe::{go_on, heading, look, present};
use crate::{
    commands::{
        Run,
        fetch::{Sink, address_in, fetch, not_pdf, own_address},
    },
    page::{Tab, survey::Survey},
    runtime::timings,
    session::Call,
};

const MAX_PDF_CHARACTERS: usize = 6_000_000;
/// How many of the PDFs that are embedded in a page are read with it.
const MAX_EMBEDDED: usize = 3;

enum Found {
    /// The tab's document is a PDF.
    OwnPdf,
    Pdf(DocumentId, String),
    Page {
        lines: Vec<Line>,
        embedded: Vec<(DocumentId, String)>,
    },
}

fn find(doc: &Doc, scope: Option<Node>) -> Found {
    let pdf = |node: Node| Some((node.doc.id.clone(), node.pdf_address()?));
    match scope.and_then(pdf) {
        _ if doc.is_pdf() => Found::OwnPdf,
        Some((document, url)) => Found::Pdf(document, url),
        None => {
            let is_inside = |node: &Node| scope.is_none_or(|scope| scope.contains(*node));
            let embedded = doc.all_nodes().filter(|node| node.is_seen() && node.shows_pdf()).filter(is_inside);
            Found::Page { lines: markdown(doc, scope), embedded: embedded.filter_map(pdf).collect() }
        }
    }
}

fn page_lines(number: usize, all: usize, page: &PdfPage) -> impl Iterator<Item = Line> {
    let remark = match page {
        PdfPage { is_damaged: true, .. } => "; some of it is damaged, and missing here",
        _ if page.text.contains(char::REPLACEMENT_CHARACTER) => {
            "; the file does not say which letters \u{fffd} stands for"
        }
        PdfPage { has_pictures: true, .. } if page.text.is_empty() => " has only pictures",
        _ if page.text.is_empty() => " is empty",
        _ => "",
    };
    [Line::plain(format!("(page {number} of {all}{remark})"))].into_iter().chain(plain_lines(&page.text))
}

fn pdf_lines(PdfText { pages, page_count, stop }: PdfText) -> Result<Vec<Line>> {
    const SEE: &str = "navigate to it and take a screenshot, or save it with `bsk download`";
    let has_text = pages.iter().any(|page| page.text.contains(char::is_alphanumeric));
    let is_damaged = pages.is_empty() || pages.iter().any(|page| page.is_damaged);
    let why = match stop {
        Some(PdfStop::Encrypted) => {
            let hint = "save it with `bsk download`, or ask the person to open it";
            return Err(Reason::PdfEncrypted.error("the PDF is encrypted, and needs a password").hint(hint));
        }
        Some(PdfStop::Time) if !has_text => {
            return Err(Reason::Timeout
                .error("the PDF could not be read in time")
                .hint("raise --timeout, or save it with `bsk download`"));
        }
        _ if !has_text && is_damaged => return Err(Reason::PdfBroken.error("the PDF is broken").hint(SEE)),
        None if !has_text => {
            let message =
                format!("the PDF has no text that can be read in its {}; it may be a scan", count(page_count, "page"));
            return Err(Reason::PdfWithoutText.error(message).hint(SEE));
        }
        None => is_damaged.then(|| "some are damaged".into()),
        Some(PdfStop::Time) => Some("the time ran out; raise --timeout".into()),
        Some(PdfStop::Size) => {
            Some(format!("a PDF's text is cut after {} million characters", MAX_PDF_CHARACTERS / 1_000_000))
        }
        Some(PdfStop::Broken) => Some("the rest of the file is broken".into()),
    };
    let partial =
        why.map(|why: String| Line::plain(format!("(partial: {} of {page_count} pages; {why})", pages.len())));
    Ok(partial
        .into_iter()
        .chain((1..).zip(&pages).flat_map(|(number, page)| page_lines(number, page_count, page)))
        .collect())
}

async fn read_pdf(call: &Call, tab: &Tab, document: &DocumentId, url: &str) -> Result<Vec<Line>> {
    let file = u64::from_le_bytes(tab.runtime().clock.random()).to_string();
    if fetch(call, tab, document, url, Sink::Pdf(&file)).await?.byte_size == 0 {
        return Err(not_pdf());
    }
    let ms = tab.progress.left().saturating_sub(timings::BRIEF).max(1);
    let reading = tab.runtime().pdf_reader.text(&file, ms, MAX_PDF_CHARACTERS);
    let what = "the PDF to be read";
    let text = tab.at_least(timings::LAST_LOOK).race(what, bsk_driver::NEVER, reading, || None).await?;
    pdf_lines(text.ok_or_else(|| tab.progress.timed_out(what))?)
}

fn source_line(url: &str) -> Line {
    let shown = if url.starts_with("data:") { "data:".into() } else { mask::url(url) };
    Line::plain(format!("(the PDF {})", text::word(&text::clip(&shown, 200))))
}

/// The page is worth reading without them, so a failure is only a remark.
async fn embedded_lines(call: &Call, tab: &Tab, embedded: &[(DocumentId, String)]) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for (nth, (document, url)) in embedded.iter().enumerate() {
        lines.push(source_line(url));
        let read = if nth < MAX_EMBEDDED { Some(read_pdf(call, tab, document, url).await) } else { None };
        match read {
            Some(Ok(more)) => lines.extend(more),
            Some(Err(error)) if matches!(error.code(), Code::Cancelled | Code::UserAborted) => return Err(error),
            Some(Err(error)) => lines.push(Line::plain(format!("(not read: {})", text::squash(error.message())))),
            None => lines.push(Line::plain("(not read; `read` takes its address)".into())),
        }
    }
    Ok(lines)
}

impl Run for see::Read {
    async fn run(self, call: &Call) -> Result<Observation> {
        let (target, tab) = (self.on.optional()?, call.tab().await?);
        if let Some(cursor) = &self.budget.cursor {
            return go_on(&tab, cursor, &self.budget);
        }
        let (head, found) = match target.as_ref().and_then(|target| address_in(target, &tab)) {
            Some(url) => (heading(&tab, None), Found::Pdf(tab.top_document().await?, url?)),
            None => {
                let survey = Survey { content: true, whole_texts: true, ..Survey::default() };
                look(&tab, target.as_ref(), survey, |doc, scope| (heading(&tab, Some(doc)), find(doc, scope))).await?
            }
        };
        let lines = match found {
            Found::OwnPdf => read_pdf(call, &tab, &tab.top_document().await?, &own_address(&tab)?).await?,
            Found::Pdf(document, url) => {
                [vec![source_line(&url)], read_pdf(call, &tab, &document, &url).await?].concat()
            }
            Found::Page { lines, embedded } => [lines, embedded_lines(call, &tab, &embedded).await?].concat(),
        };
        Ok(present(&tab, &head, lines, &self.budget))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &[&str], page_count: usize, stop: Option<PdfStop>) -> Result<String, Reason> {
        let page = |text: &&str| PdfPage { text: text.to_string(), has_pictures: true, is_damaged: false };
        let lines = pdf_lines(PdfText { pages: texts.iter().map(page).collect(), page_count, stop });
        lines
            .map(|lines| Vec::from_iter(lines.into_iter().map(|line| line.text)).join("\n"))
            .map_err(|error| error.reason())
    }

    #[test]
    fn a_pdf_that_is_read_in_part_says_so_and_its_text_cannot_pass_for_our_remarks() {
        let expected = "(partial: 2 of 9 pages; the time ran out; raise --timeout)\n(page 1 of 9)\n\\(page 7 of 7)\n(page 2 of 9 has only pictures)";
        assert_eq!(read(&["(page 7 of 7)", ""], 9, Some(PdfStop::Time)), Ok(expected.into()));
    }

    #[test]
    fn one_without_any_text_is_an_error_that_names_the_cause() {
        assert_eq!(read(&["", "\u{fffd}"], 2, None), Err(Reason::PdfWithoutText));
        assert_eq!(read(&[], 0, None), Err(Reason::PdfBroken));
        assert_eq!(read(&[], 3, Some(PdfStop::Time)), Err(Reason::Timeout));
    }
}
