//! Answering a page's dialog, and showing or leaving a box of the browser's own.

use bsk_api::{
    Reason, Result,
    act::{self, Done, OpenDialog},
    report::{Acted, ActionFlags, Dialog, Handled},
};
use bsk_driver::{BoxKind, BrowserBox, Cause};

use crate::{
    action::{Action, act_in},
    commands::{Run, navigate::leave_sign_in},
    page::{Happening, Tab},
    runtime::timings,
    session::Call,
};

async fn open_box(tab: &Tab) -> Option<BrowserBox> {
    if tab.shows_warning().await {
        return Some(BrowserBox::of(BoxKind::Warning));
    }
    tab.look_for_boxes().await;
    tab.page.boxes.read().open().into_iter().next()
}

/// Only the person says yes to a box. A request for a sign-in or a passkey can be called off.
async fn leave_box(action: &Action<'_>, accept: bool) -> Result<()> {
    let tab = &action.tab;
    let open =
        open_box(tab).await.ok_or_else(|| Reason::NoDialog.error("no dialog is open").hint("observe the page"))?;
    if accept || !matches!(open.kind, BoxKind::SignIn | BoxKind::Passkey) {
        return Err(open.error().reword(|what| format!("{what}; an agent cannot answer this box")));
    }
    action.begin();
    tab.touch();
    let is_for_page =
        tab.page.requests.read().document.error.as_ref().is_some_and(|own| own.cause == Cause::Box(open.kind));
    match open.kind {
        _ if is_for_page => leave_sign_in(action).await?,
        BoxKind::SignIn => tab.send(|page| page.stop_loading()).await?,
        _ => {
            let frames = tab.page.frames.read().loaded();
            for frame in frames {
                let Ok(document) = tab.at_most(timings::FRAME_ANSWER).script_context(&frame).await else { continue };
                tab.send(|page| page.dismiss_passkeys(&document)).await?;
            }
        }
    }
    let gone_by = tab.now() + timings::BOX_APPEARS;
    while tab.check_unblocked().is_err() && tab.now() < gone_by {
        tab.pause("the box to close", timings::STATE_POLL).await?;
        tab.review_boxes().await;
    }
    tab.check_unblocked().map_err(|stays| stays.hint("it has not closed; `bsk navigate` to another site closes it"))
}

async fn answer(call: &Call, flags: &ActionFlags, accept: bool, text: Option<String>) -> Result<Acted<Done>> {
    act_in(call, call.tab().await?, flags, None, async |action| {
        let (tab, page) = (&action.tab, &action.tab.page);
        let dialog = page.notes.write().dialog.take();
        let Some(dialog) = dialog else { return leave_box(action, accept).await.map(|()| Done {}) };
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
        let tab = call.unattached_tab().await?;
        match call.tab().await {
            Err(error) if error.reason() == Reason::BrowserBox => {}
            attached => attached?.rescuing().check()?,
        }
        let dialog = match tab.page.notes.get().dialog {
            Some(dialog) => Some(Dialog { message: call.mask_message(&dialog.message), ..dialog }),
            None => open_box(&tab).await.map(|open| open.as_dialog(true)),
        };
        Ok(OpenDialog { tab_id: tab.id, dialog })
    }
}
