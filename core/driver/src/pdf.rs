//! The text of PDFs. The reader is large, so a driver loads it only when it is used.

use serde::Deserialize;

use crate::clock::Reply;

pub trait PdfReader {
    /// Appends to a file, which is known by any name.
    fn add(&self, file: &str, bytes: &[u8]) -> Reply;
    /// Reads pages until one of the limits is met, and forgets the file.
    fn text(&self, file: &str, ms: u64, characters: usize) -> Reply<PdfText>;
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PdfText {
    pub pages: Vec<PdfPage>,
    pub page_count: usize,
    /// Why there are fewer pages than that.
    pub stop: Option<PdfStop>,
}

#[derive(Debug, Default, Deserialize)]
pub struct PdfPage {
    /// A glyph whose letter is not known is U+FFFD.
    pub text: String,
    pub has_pictures: bool,
    pub is_damaged: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PdfStop {
    Encrypted,
    Broken,
    Time,
    Size,
}
