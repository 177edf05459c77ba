//! Hands a page's events to its trackers, and answers those that need an answer.

use std::rc::Rc;

use bsk_api::{
    TabId,
    report::{Answer, Dialog, Handled},
    see::ConsoleEntry,
    text,
};
use bsk_dom::mask;
use bsk_driver::{BoxState, BrowserBox, FrameEvent, PageEvent, RequestEvent, Source, exchange::ExchangeEvent};

use super::{Happening, Notes, Page, Pages, Seen, attach::Attachment, focus};
use crate::runtime::timings;

fn record(page: &Page, seen: Seen) {
    if page.recorded.read().is_some() {
        page.recorded.write().get_or_insert_default().push(seen);
    }
}

impl Pages {
    pub fn on_event(self: &Rc<Self>, tab: TabId, event: PageEvent) {
        let (Some(page), now) = (self.find(tab), self.runtime.now()) else { return };
        match event {
            PageEvent::DialogOpened { kind, message, default_text } => {
                page.notes.write().dialog_default = text::clip(&default_text, 10_000).into();
                let (count, closed_at) = page.acting.read().dialog_run;
                page.acting.write().dialog_run =
                    (if now < closed_at + timings::DIALOG_LOOP { count + 1 } else { 1 }, now);
                let message = text::clip(&message, 1000).into();
                self.on_dialog(&page, Dialog { kind, message, handled: Handled::Pending, next_step: None });
            }
            PageEvent::DialogClosed { accepted } => {
                record(&page, Seen::Answered(if accepted { Answer::Accept } else { Answer::Dismiss }));
                page.notes.write().dialog = None;
                page.acting.write().dialog_run.1 = now;
                self.save_notes();
                if self.due_handover(tab).is_some() {
                    self.runtime.replan.set(true);
                }
                // A dismissed leave-page dialog calls the reload off.
                self.intercept(&page, |interceptor| _ = interceptor.reload.take_if(|_| !accepted));
            }
            _ if page.attachment.get() == Attachment::Detached => {}
            PageEvent::Dropped => self.reattach(page),
            PageEvent::Crashed => page.frames.write().has_crashed = true,
            PageEvent::Frame(frame, event) => self.on_frame(&page, &frame, event),
            PageEvent::Request(id, event) => {
                match &event {
                    _ if !page.is_intercepted.get() => {}
                    RequestEvent::Sent { method, .. } if method != "GET" => page.traffic.write().on_announced(&id),
                    RequestEvent::Ended(_) if page.traffic.read().expects_request() => {
                        page.traffic.write().on_ended(&id)
                    }
                    _ => {}
                }
                let is_debounced = page.acting.read().typing.is_some_and(|typing| now < typing.at + timings::DEBOUNCE);
                let is_acting = page.acting.read().commands > 0 || is_debounced;
                page.requests.write().apply(now, id, event, &page.frames.read().top_id, is_acting);
            }
            PageEvent::Exchange(id, event) => {
                if matches!(event, ExchangeEvent::Message { is_sent: true, .. }) {
                    page.requests.write().message_sent_at = now;
                }
                page.exchanges.borrow_mut().apply(self.runtime.clock.date(), &page.frames.read().url, id, event)
            }
            PageEvent::ToolAdded(tool) => page.tools.write().add(tool),
            PageEvent::ToolRemoved { frame, name } => page.tools.write().remove(&frame, &name),
            PageEvent::ToolAnswered(call, answer) => page.tools.write().on_answer(call, answer),
            PageEvent::Console { date, .. } if date < page.fresh_from.get() => {}
            PageEvent::Console { entry, .. } => {
                page.console.borrow_mut().push(|sequence| ConsoleEntry { sequence, ..entry })
            }
            PageEvent::Box(seen, state) => {
                let seen = BrowserBox { detail: text::clip(&mask::url(&seen.detail), 200).into(), ..seen };
                page.boxes.write().apply(now, &seen, state);
                if state != BoxState::Closed {
                    page.happened(Happening::Box(seen, state));
                }
            }
            PageEvent::DownloadStarted { url, .. } if page.acting.read().taken.contains(&url) => {}
            PageEvent::DownloadStarted { name, .. } => page.happened(Happening::Download(text::clip_file_name(&name))),
            PageEvent::FileChooserOpened { frame, input } => page.happened(Happening::FileChooser { frame, input }),
            PageEvent::DragStarted(data) => page.happened(Happening::DragStarted(data)),
            PageEvent::WindowRequested { url, linked } => page.openings.write().announce(now, url, linked),
            PageEvent::Hit => page.acting.write().hits += 1,
            PageEvent::Stirred => page.memory.borrow_mut().is_stirred = true,
            PageEvent::Recorded(input) => record(&page, Seen::Input(input)),
            // Secrets, the clipboard, pauses and the guard belong to the session.
            PageEvent::Copied(content) => {
                page.happened(Happening::Copied(content.get("text/plain").map_or(0, |text| text.chars().count())))
            }
            PageEvent::Fields(_) | PageEvent::Pressed(_) | PageEvent::Held(_) => {}
        }
    }

    fn on_frame(&self, page: &Page, frame: &str, event: FrameEvent) {
        let is_top = frame == page.frames.read().top_id;
        // A page announces its own navigations before they start.
        let is_unannounced = page.frames.read().top().is_none_or(|top| top.pending.is_none());
        page.frames.write().apply(self.runtime.now(), frame, &event);
        if matches!(event, FrameEvent::Committed { .. } | FrameEvent::Removed) {
            page.tools.write().keep_frames(|own| own != frame && page.frames.read().get(own).is_some());
        }
        match event {
            FrameEvent::NavigationStarted { url, .. } if is_top && is_unannounced => record(page, Seen::Went(url)),
            FrameEvent::MovedWithinDocument { url } if is_top => {
                // Whether the new history entry keeps a form's data depends on how it was made.
                page.requests.write().page_method.take_if(|method| method != "GET");
                record(page, Seen::Arrived(url));
            }
            FrameEvent::Committed { is_top: true, url, source, .. } => {
                let (is_restored, before) = (source == Source::Restore, page.notes.get());
                let Notes { ever_scripted, ever_sealed, .. } = before;
                page.requests.write().leave_document(is_restored || url.starts_with("about:"));
                page.traffic.write().leave_document();
                page.exchanges.borrow_mut().abandon(false, "its page was left before an answer came");
                page.notes.write().scripted = page.is_next_scripted.take()
                    || (ever_scripted && (is_restored || self.is_linked_to_script(page.id)));
                page.notes.write().sealed = ever_sealed && is_restored;
                page.notes.write().dialog = None;
                page.memory.borrow_mut().listing = None;
                page.boxes.write().forget_requests();
                page.acting.write().typing = None;
                page.acting.write().dialog_run = Default::default();
                record(page, Seen::Arrived(url));
                // A service worker may have answered the reload. Another document may be a form's, just before it.
                if source == Source::Reload {
                    self.intercept(page, |interceptor| interceptor.reload = None);
                }
                let is_marked = |notes: &Notes| notes.scripted || notes.sealed;
                if is_marked(&before) || is_marked(&page.notes.read()) {
                    self.save_notes();
                    self.intercept(page, |_| {});
                    self.runtime.replan.set(true);
                }
            }
            _ => {}
        }
    }

    fn on_dialog(&self, page: &Rc<Page>, mut dialog: Dialog) {
        if page.acting.read().commands > 0 {
            focus::hand_back(&self.runtime, page, page.id);
        }
        let answer = self.runtime.policy().answer_dialog(page.id, &dialog.kind, page.acting.read().dialog_answer);
        if let Some(accept) = answer.map(|answer| answer == Answer::Accept) {
            dialog.handled = if accept { Handled::Accepted } else { Handled::Dismissed };
            drop(self.ungranted(page).answer_dialog(accept, &page.notes.read().dialog_default));
        } else {
            page.notes.write().dialog = Some(dialog.clone());
            self.save_notes();
        }
        page.happened(Happening::Dialog(dialog));
    }
}
