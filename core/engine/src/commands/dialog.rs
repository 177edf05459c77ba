use bsk_api::{
    Reason, Result,
    act::{self, Done, OpenDialog},
    report::{Acted, ActionFlags, Dialog, Handled},
};
use serde_json::json;

use crate::{
    act::act,
    call::Call,
    dispatch::Run,
    page::{Happening, frames::Pending},
    tab::unless_dialog,
};

async fn answer(call: &Call, flags: &ActionFlags, accept: bool, text: Option<String>) -> Result<Acted<Done>> {
    act(call, flags, None, async |action| {
        let tab = &action.tab;
        let Some(dialog) = tab.page.borrow_mut().notes.dialog.take() else {
            return Err(Reason::NoDialog.error("no dialog is open").hint("observe the page"));
        };
        action.begin();
        let is_leaving = accept && dialog.kind == "beforeunload";
        let text = text.unwrap_or_else(|| std::mem::take(&mut tab.page.borrow_mut().notes.dialog_default));
        {
            let mut page = tab.page.borrow_mut();
            page.happened(Happening::Dialog(Dialog {
                handled: if accept { Handled::Accepted } else { Handled::Dismissed },
                ..dialog
            }));
            let top = page.frames.top.clone();
            if is_leaving {
                page.frames.entry(&top).asked(tab.now(), Pending::Requested);
            }
        }
        tab.touch();
        match tab.rescuing().tell("Page.handleJavaScriptDialog", json!({ "accept": accept, "promptText": text })).await
        {
            Err(error) if error.reason() != Reason::PageChanged => return Err(error),
            _ if is_leaving => {}
            // The script that was held up goes on now, and may navigate or open the next dialog.
            _ => drop(unless_dialog(tab.at_most(1000).ping(&None).await)),
        }
        Ok(Done {})
    })
    .await
}

impl Run for act::AcceptDialog {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        answer(call, &self.flags, true, self.text).await
    }
}

impl Run for act::DismissDialog {
    async fn run(self, call: &Call) -> Result<Acted<Done>> {
        answer(call, &self.flags, false, None).await
    }
}

impl Run for act::DialogStatus {
    async fn run(self, call: &Call) -> Result<OpenDialog> {
        let tab = call.tab().await?;
        tab.rescuing().check()?;
        let dialog = tab.page.borrow().notes.dialog.clone();
        Ok(OpenDialog {
            tab_id: tab.id,
            dialog: dialog.map(|dialog| Dialog { message: tab.mask(&dialog.message), ..dialog }),
        })
    }
}
