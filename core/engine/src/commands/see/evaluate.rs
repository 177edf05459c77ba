//! `evaluate`.

use bsk_api::{
    Code, EffectState, Reason, Result,
    report::ActionFlags,
    see::{self, Evaluated},
};
use bsk_driver::Script;

use crate::{action::Action, commands::Run, session::Call};

impl Run for see::Evaluate {
    /// A script can encode anything, so masking would only spoil honest results. It does not run where a secret of the
    /// person's is.
    const IS_MASKED: bool = false;

    async fn run(self, call: &Call) -> Result<Evaluated> {
        let tab = call.tab().await?;
        let context = tab.in_one_document(async || tab.script_context(&tab.top_frame().await?).await).await?;
        call.permit_script(&tab, &context.frame).await?;
        call.note_deed(&tab, None).await;
        let action =
            Action::new(call, tab.clone(), &ActionFlags { no_changes: true, dialog: self.dialog, expect: None });
        tab.check()?;
        action.begin();
        call.progress.set_effect(EffectState::Unknown);
        let (awaits_promise, by_value) = (self.await_promise.unwrap_or(true), self.return_by_value.unwrap_or(true));
        let script = Script { source: self.expression, awaits_promise, by_value, timeout_ms: tab.progress.left() };
        let _waiting = call.progress.waiting("the script");
        let (value, error) = match tab.send(|page| page.evaluate(&context, script)).await {
            Ok(Ok(value)) => (value, None),
            Ok(Err(thrown)) => (None, Some(thrown)),
            Err(error) if error.reason() == Reason::DialogPending => {
                return Err(error.reword(|why| format!("the script is held up: {why}")).effect(EffectState::Committed));
            }
            Err(error) if error.code() == Code::Timeout => return Err(call.progress.timed_out("the script")),
            Err(error) => return Err(error),
        };
        Ok(Evaluated { ok: error.is_none(), tab_id: tab.id, value, error, dialogs: action.dialogs() })
    }
}
