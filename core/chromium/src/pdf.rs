//! Reading PDFs in an offscreen document. `pdf.js` in the extension is the other side.

use std::rc::Rc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_driver::{PdfReader, PdfText, Reply, parse, refused};
use serde_json::json;

use crate::chrome::{Chrome, at_once};

const PAGE: &str = "pdf.html";
/// For the reader to say that its time has run out.
const ANSWER_MS: u64 = 2000;

pub struct OffscreenReader(pub Rc<Chrome>);

impl PdfReader for OffscreenReader {
    fn add(&self, file: &str, bytes: &[u8]) -> Reply {
        let (chrome, message) = (self.0.clone(), json!([{ "pdf": file, "part": BASE64_STANDARD.encode(bytes) }]));
        at_once(async move {
            let document = json!([{ "url": PAGE, "reasons": ["WORKERS"], "justification": "Reads the text of a PDF" }]);
            // This fails while the document is open, which it stays for a while after each file.
            let _ = chrome.tell("offscreen.createDocument", document).await;
            chrome.tell("runtime.sendMessage", message).await
        })
    }

    fn text(&self, file: &str, ms: u64, characters: usize) -> Reply<PdfText> {
        let message = json!([{ "pdf": file, "limits": { "ms": ms, "characters": characters } }]);
        let (answer, clock) = (self.0.call_raw("runtime.sendMessage", &message.to_string()), self.0.clock.clone());
        Box::pin(async move {
            let answer = clock.within(ms + ANSWER_MS, answer).await.unwrap_or(Err("it did not answer".into()));
            parse("the PDF reader", &answer.map_err(|words| refused("the PDF reader", &words))?)
        })
    }
}
