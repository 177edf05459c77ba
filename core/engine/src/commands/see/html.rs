//! `get-html`.

use std::collections::HashSet;

use bsk_api::{
    Error, Result,
    see::{self, Html},
};
use bsk_dom::mask;
use bsk_driver::probe::{InputTag, Markup, ReadMarkup};

use crate::{action::resolve, commands::Run, session::Call};

const MAX_BYTES: usize = 8 << 20;
/// A little more is fetched, so that the cut does not fall inside a secret before it is masked.
const CUT_MARGIN: usize = 4096;

impl Run for see::GetHtml {
    async fn run(self, call: &Call) -> Result<Html> {
        let limit = self.max_bytes.unwrap_or(512 << 10) as usize;
        if limit > MAX_BYTES {
            let hint = "take the page's parts one by one with a target";
            return Err(Error::invalid(format!("--max-bytes is at most {MAX_BYTES}"), hint));
        }
        let (target, tab) = (self.on.optional()?, call.tab().await?);
        let read = async || {
            let (document, handle) = match &target {
                Some(target) => resolve::element(&tab, target).await.map(|own| (own.document, Some(own.handle)))?,
                None => (tab.top_document().await?, None),
            };
            tab.ask(&document, ReadMarkup { handle, limit: limit + CUT_MARGIN }).await
        };
        let Markup { html, size, inputs } = tab.in_one_document(read).await?;
        let is_secret =
            |input: &&InputTag| mask::names_secret(&input.clues) || (input.hidden && mask::names_token(&input.clues));
        let tags: HashSet<_> = inputs.iter().filter(is_secret).map(|input| &input.tag).collect();
        let html = tags.into_iter().fold(html, |html, tag| html.replace(tag, &mask::input_tag(tag)));
        let html = call.services.pages.vault.read().masks.hide(&mask::cards(&html), mask::Source::Page);
        let mut html = call.state().secrets.borrow().hide(&html, mask::Source::Page);
        let truncated = html.len() > limit || size > limit + CUT_MARGIN;
        html.truncate((0..=limit.min(html.len())).rev().find(|&end| html.is_char_boundary(end)).unwrap_or(0));
        Ok(Html { html, truncated, byte_size: size, tab_id: tab.id })
    }
}
