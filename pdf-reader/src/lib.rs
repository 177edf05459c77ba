//! The text of a PDF. `pdf-worker.js` runs this in a worker that can be ended, since a file may make it loop or trap.

mod glyphs;
mod layout;

use hayro_interpret::{
    InterpreterCache,
    hayro_syntax::{LoadPdfError, Pdf},
};
use serde_json::json;
use wasm_bindgen::prelude::*;

/// Tells `report` the outcome of opening the file and then each page, as JSON, until it answers false.
#[wasm_bindgen]
pub fn read(bytes: Vec<u8>, report: &js_sys::Function) {
    let tell = |news: serde_json::Value| {
        report.call1(&JsValue::NULL, &news.to_string().into()).is_ok_and(|goes_on| goes_on.is_truthy())
    };
    let pdf = match Pdf::new(bytes) {
        Ok(pdf) => pdf,
        Err(error) => {
            tell(json!({ "stop": if matches!(error, LoadPdfError::Invalid) { "broken" } else { "encrypted" } }));
            return;
        }
    };
    tell(json!({ "page_count": pdf.pages().len() }));
    let cache = InterpreterCache::new();
    for page in pdf.pages().iter() {
        let drawn = glyphs::of(page, &cache);
        let text = layout::text(&drawn.glyphs);
        if !tell(
            json!({ "page": { "text": text, "has_pictures": drawn.has_pictures, "is_damaged": drawn.is_damaged } }),
        ) {
            return;
        }
    }
}
