//! `upload`. The files are built inside the page from their bytes, so the extension needs no access to file URLs.

use std::collections::BTreeSet;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Error, Reason, Result, Target,
    act::{self, FileInfo, MAX_TRANSFER_BYTES, UploadMode, Uploaded, too_large},
    report::Acted,
};
use bsk_driver::probe::{self, AddPart, DropParts, GiveFiles, Kind, Purpose};

use crate::{
    action::{
        Action, Attempt, Obstacle, act,
        fields::Field,
        resolve::{self, Halt, label},
    },
    commands::Run,
    page::{Happening, Tab, survey::Element, unless_dialog},
    runtime::timings,
    session::Call,
};

/// The file input that a target is or has, or else the one that a click on it opens.
async fn file_input(action: &Action<'_>, tab: &Tab, target: &Target) -> Attempt<Element> {
    let element = resolve::locate(tab, target).await?;
    let field = Field::of(tab, &element, None, &[Kind::File]).await?;
    if field.facts.kind == Kind::File {
        return match action.aim(tab, &field.element, Purpose::Keys, None).await {
            Err(Halt::Blocked(_)) if field.facts.disabled => Err(Obstacle::Disabled.into()),
            // It is often hidden on purpose. Any other obstacle stands.
            Ok(_) | Err(Halt::Blocked(Obstacle::Hidden | Obstacle::OffScreen)) => Ok(field.element),
            Err(other) => Err(other),
        };
    }
    action.plain_click(&action.aim(tab, &element, Purpose::Pointer, None).await?).await?;
    let opened = || {
        tab.page.acting.read().happenings.iter().find_map(|each| match each {
            Happening::FileChooser { frame, input: Some(input) } => Some((frame.clone(), input.clone())),
            _ => None,
        })
    };
    tab.until("a file chooser", tab.now() + timings::FILE_CHOOSER, || opened().is_some() || tab.page.has_met_box())
        .await?;
    let (frame, input) = opened().ok_or_else(|| {
        let message = format!("{} was clicked, but opened no file input", label(target));
        Reason::NoFileChooser.error(message).hint("give the file input itself, or try --mode drop")
    })?;
    tab.page.acting.write().happenings.retain(|each| !matches!(each, Happening::FileChooser { .. }));
    let document = tab.document(&frame).await?;
    Ok(Element { handle: tab.send(|page| page.hold(&document, &input)).await?, document })
}

fn check_fit(files: &[FileInfo], field: &probe::Field, is_drop: bool) -> Result<()> {
    let folders = BTreeSet::from_iter(files.iter().map(|file| file.relative_path.as_ref()?.split('/').next()));
    match (field.takes_folder, Vec::from_iter(folders).as_slice()) {
        (true, [Some(_)]) => Ok(()),
        (true, _) => Err(Error::invalid("takes one folder", "give --file once, with the folder")),
        (false, [None]) if files.len() == 1 || is_drop || field.multiple => Ok(()),
        (false, [None]) => Err(Error::invalid("takes one file", "give --file once")),
        (false, _) => Err(Error::invalid(
            "takes files, and a folder can go only to an input that asks for one",
            "give each file with --file, or name the page's control for folders",
        )),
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
            call.permit_change(tab, &tab.top_frame().await?)?;
            let element = match is_drop {
                true => action.on(&target, Purpose::Look, None, async |element, _| Ok(element.clone())).await?,
                false => action.retry(&action.tab, &target, async |tab| file_input(action, tab, &target).await).await?,
            };
            check_fit(&self.manifest, &Field::of(tab, &element, None, &[]).await?.facts, is_drop)
                .map_err(|error| error.reword(|why| format!("{} {why}", label(&target))))?;
            let Element { document, handle } = element;
            call.permit_change(tab, &document.frame)?;
            call.note_deed(tab, None).await;
            tab.ask_on_end(&document, DropParts {});
            // One part is on its way to the page while the next comes from the caller.
            let (mut received, mut in_flight) = (0, tab.ask(&document, DropParts {}));
            while received < size {
                let chunk = call.transfer.next_chunk(&call.progress).await?;
                received += chunk.len() as u64;
                let next = tab.ask(&document, AddPart { base64: BASE64_STANDARD.encode(chunk) });
                std::mem::replace(&mut in_flight, next).await?;
            }
            in_flight.await?;
            action.begin_in(&document);
            tab.touch();
            let name = |file: &FileInfo| file.relative_path.clone().unwrap_or_else(|| file.name.clone());
            let files = self.manifest.iter().map(|file| (name(file), file.mime_type.clone(), file.byte_size)).collect();
            if unless_dialog(tab.ask(&document, GiveFiles { handle, files, is_drop }).await)? == Some(false) {
                let refusal = Reason::DropRefused.error(format!("{} did not take the files", label(&target)));
                return Err(refusal.hint("give the drop zone itself, or the file input without --mode"));
            }
            Ok(Uploaded { file_names: self.manifest.iter().map(name).collect() })
        })
        .await
    }
}
