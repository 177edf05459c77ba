//! `upload`. The files are built inside the page from their bytes, so the extension needs no access to file URLs.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Error, Modifiers, Reason, Result, Target,
    act::{self, Button, MAX_TRANSFER_BYTES, UploadMode, Uploaded, too_large},
    report::Acted,
};
use serde_json::json;

use super::{Action, act, aim::Purpose, fields::Kind};
use crate::{
    call::Call,
    dispatch::Run,
    locate::{Attempt, Element, Obstacle, attempt, label},
    page::{Happening, Page},
    probe,
    tab::{Tab, unless_dialog},
};

const CHOOSER_MS: u64 = 3000;

impl Action<'_> {
    /// The file input that a target is or has, or else the one that a click on it opens.
    async fn file_input(&self, tab: &Tab<'_>, target: &Target) -> Attempt<Element> {
        let element = attempt!(tab.locate(target).await);
        let field = tab.field(&element, &[Kind::File]).await?;
        if field.facts.kind == Kind::File {
            // It is often hidden on purpose. Any other obstacle stands.
            return Ok(match tab.aim(&field.element, Purpose::Keys, None).await? {
                Ok(aimed) => Ok(tab.disarm(&aimed).await).map(|_| field.element),
                Err(Obstacle::Hidden | Obstacle::OffScreen) if !field.facts.disabled => Ok(field.element),
                Err(_) if field.facts.disabled => Err(Obstacle::Disabled),
                Err(obstacle) => Err(obstacle),
            });
        }
        let aimed = attempt!(tab.aim(&element, Purpose::Pointer, None).await);
        attempt!(self.click(&aimed, Button::Left, 1, Modifiers::default()).await);
        let opened = |page: &Page| {
            page.happenings.iter().find_map(|each| {
                if let Happening::FileChooser { frame, node } = each { Some((frame.clone(), (*node)?)) } else { None }
            })
        };
        let Some((frame, node)) = tab.until(tab.now() + CHOOSER_MS, opened).await? else {
            let message = format!("{} was clicked, but opened no file input", label(target));
            return Err(Reason::NoFileChooser.error(message).hint("give the file input itself, or try --mode drop"));
        };
        tab.page.borrow_mut().happenings.retain(|each| !matches!(each, Happening::FileChooser { .. }));
        let world = tab.world(&frame).await?;
        Ok(Ok(Element { handle: tab.probe_node(&world, node, "hold", json!([])).await?, world }))
    }
}

impl Run for act::Upload {
    async fn run(self, call: &Call) -> Result<Acted<Uploaded>> {
        let (target, is_drop) = (self.action.on.required()?, self.mode == Some(UploadMode::Drop));
        let size = self.manifest.iter().fold(0u64, |sum, file| sum.saturating_add(file.byte_size));
        if size > MAX_TRANSFER_BYTES {
            return Err(too_large());
        }
        if self.manifest.is_empty() {
            return Err(Error::invalid("there is no file to upload", "give --file PATH"));
        }
        act(call, &self.action.flags, Some(&target), async |action| {
            let tab = &action.tab;
            let element = if is_drop {
                action
                    .on(&target, Purpose::Look, None, async |element, aimed| {
                        Ok(Ok((element.clone(), tab.disarm(&aimed).await).0))
                    })
                    .await?
            } else {
                tab.persist(&target, async |tab| action.file_input(tab, &target).await).await?
            };
            if self.manifest.len() > 1 && !is_drop && !tab.field(&element, &[]).await?.facts.multiple {
                return Err(Error::invalid(format!("{} takes one file", label(&target)), "give --file once"));
            }

            let Element { world, handle } = &element;
            tab.poke(world, "dropParts", json!([])).await?;
            tab.on_end(&world.channel, "Runtime.evaluate", probe::invocation(world, "dropParts", &json!([])));
            let (mut received, mut in_flight) = (0, None);
            while received < size {
                let chunk = call.next_chunk().await?;
                received += chunk.len() as u64;
                if let Some(earlier) =
                    in_flight.replace(tab.poke(world, "addPart", json!([BASE64_STANDARD.encode(chunk)])))
                {
                    earlier.await?;
                }
            }
            if let Some(last) = in_flight {
                last.await?;
            }
            action.begin();
            drop(tab.poke(world, "beginAction", json!([])));
            tab.touch();
            if unless_dialog(tab.probe(world, "giveFiles", json!([handle, self.manifest, is_drop])).await)?
                == Some(false)
            {
                let refusal = Reason::DropRefused.error(format!("{} did not take the files", label(&target)));
                return Err(refusal.hint("give the drop zone itself, or the file input without --mode"));
            }
            Ok(Uploaded { file_names: self.manifest.iter().map(|file| file.name.clone()).collect() })
        })
        .await
    }
}
