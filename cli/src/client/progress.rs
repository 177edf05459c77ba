//! What becomes of the `Progress` frames of one call.

use bsk_api::{Wait, capture::Progress};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc::UnboundedSender;

use crate::output::Printer;

pub enum ProgressView {
    Hidden,
    /// The bar draws only on a terminal, and clears itself when it is dropped.
    Bar(Option<ProgressBar>),
    Forwarded(UnboundedSender<Progress>),
}

impl ProgressView {
    /// A payload that cannot be read is from a later version, and is passed over.
    pub fn show(&mut self, printer: &Printer, payload: &[u8]) {
        if let Ok(waits) = serde_json::from_slice::<Vec<Wait>>(payload) {
            return printer.verbose(|| Wait::line(&waits));
        }
        let Ok(progress) = serde_json::from_slice::<Progress>(payload) else { return };
        match self {
            ProgressView::Hidden => {}
            ProgressView::Forwarded(watcher) => drop(watcher.send(progress)),
            ProgressView::Bar(bar) => {
                let style = ProgressStyle::with_template(match progress {
                    Progress { is_rows: false, .. } => "capturing {wide_bar} {pos}/{len} px",
                    Progress { total: 0, .. } => "extracting: {pos} rows",
                    _ => "extracting {wide_bar} {pos}/{len} rows",
                });
                let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
                let bar = bar.get_or_insert_with(|| ProgressBar::new(progress.total).with_style(style));
                bar.set_length(progress.total);
                bar.set_position(progress.done);
            }
        }
    }
}
