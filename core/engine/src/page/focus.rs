//! Leaving the person's focus alone.
//!
//! A mouse press raises its window, unless its tab is in the background. So in a window without the focus, a blank tab
//! is put in front for the moment of the press. A page that opens a dialog or a tab raises its window too, which no
//! extension can forbid. When the agent caused that, the focus is handed back at once.

use std::rc::Rc;

use bsk_api::{Result, TabId};
use futures_util::try_join;

use super::{Page, Tab};
use crate::runtime::{Runtime, timings};

/// Runs something that presses a mouse button.
pub async fn without_raising<T>(tab: &Tab, press: impl Future<Output = T>) -> T {
    let runtime = tab.runtime();
    let is_hidden = !runtime.about.is_headless() && hide_behind_blank(tab).await.unwrap_or(false);
    let pressed = press.await;
    if is_hidden && runtime.policy().controls(tab.id) {
        let _ = runtime.tabs.activate(tab.id).await;
    }
    pressed
}

/// Says whether it had to.
async fn hide_behind_blank(tab: &Tab) -> Result<bool> {
    let (runtime, id) = (tab.runtime(), tab.progress.session()?);
    let (window, blank) = runtime.policy().session(id).map(|session| (session.window, session.front_blank))?;
    let (info, last) = try_join!(runtime.tabs.get(tab.id), runtime.tabs.last_focused_window())?;
    if !info.active || (last.focused && last.id == info.window_id) {
        return Ok(false);
    }
    if info.window_id != window {
        // A popup window takes no second tab.
        hand_back(runtime, &tab.page, tab.id);
        return Ok(false);
    }
    let blank = match blank {
        Some(blank) => blank,
        None => {
            let made = runtime.tabs.create(&runtime.blank_url(), window, None, false).await?.id;
            runtime.decide(|policy, _| policy.add_front_blank(id, made));
            made
        }
    };
    runtime.tabs.activate(blank).await.map(|_| true)
}

/// Notes where the person is working, before the agent touches this tab.
pub fn note(tab: &Tab) {
    let (runtime, page) = (tab.runtime(), tab.page.clone());
    if !runtime.about.is_headless() {
        let asked = runtime.tabs.last_focused_window();
        runtime.spawn(async move {
            let window = asked.await.ok();
            page.acting.write().focus_before = window;
        });
    }
}

/// `raised` is the tab whose window may come forward for what the agent did in `source`.
pub(super) fn hand_back(runtime: &Rc<Runtime>, source: &Rc<Page>, raised: TabId) {
    let (own, source) = (runtime.clone(), source.clone());
    runtime.spawn(async move { _ = take_focus_from(&own, &source, raised).await });
}

async fn take_focus_from(runtime: &Runtime, source: &Page, raised: TabId) -> Option<()> {
    let end = runtime.now() + timings::WINDOW_RAISE;
    while runtime.now() < end && !runtime.policy().is_helped(source.id) {
        let window = runtime.tabs.window(runtime.tabs.get(raised).await.ok()?.window_id).await.ok()?;
        let before = source.acting.read().focus_before.clone()?;
        let agent_window = runtime.policy().holder(source.id).map(|session| session.window);
        if before.focused && (before.id == window.id || Some(before.id) == agent_window) {
            break;
        }
        if window.focused {
            // Another program's window cannot be named, but it is next in line.
            drop(runtime.tabs.set_focused(if before.focused { before.id } else { window.id }, before.focused));
            break;
        }
        runtime.clock.sleep(timings::POLL).await;
    }
    None
}
