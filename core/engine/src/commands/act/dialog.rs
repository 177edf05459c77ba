//! Answering a page's dialog.

use bsk_api::{
    Reason, Result,
    act::{self, Done, OpenDialog},
    report::{Acted, ActionFlags, Dialog, Handled},
};

use crate::{action::act, commands::Run, page::Happening, runtime::timings, session::Call};

async fn answer(call: &Call, flags: &ActionFlags, accept: bool, text: Option<String>) -> Result<Acted<Done>> {
    act(call, flags, None, async |action| {
        let (tab, page) = (&action.tab, &action.tab.page);
        let Some(dialog) = page.notes.write().dialog.take() else {
            return Err(Reason::NoDialog.error("no dialog is open").hint("observe the page"));
        };
        action.begin();
        let is_leaving = accept && dialog.kind == "beforeunload";
        let text = text.unwrap_or_else(|| std::mem::take(&mut page.notes.write().dialog_default));
        let handled = if accept { Handled::Accepted } else { Handled::Dismissed };
        page.happened(Happening::Dialog(Dialog { handled, ..dialog }));
        if is_leaving {
            page.frames.write().expect_navigation(tab.now());
        }
        tab.touch();
        match tab.rescuing().send(|page| page.answer_dialog(accept, &text)).await {
            Err(error) if error.reason() != Reason::PageChanged => return Err(error),
            _ if is_leaving => {}
            // The script that was held up goes on now, and may navigate or open the next dialog.
            _ => drop(tab.at_most(timings::PAGE_ANSWER).send(|page| page.ping()).await),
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
        let masked = |dialog: Dialog| Dialog { message: call.mask_message(&dialog.message), ..dialog };
        Ok(OpenDialog { tab_id: tab.id, dialog: tab.page.notes.get().dialog.map(masked) })
    }
}
