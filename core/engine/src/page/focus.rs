//! Leaving the person's focus alone.
//!
//! A mouse press raises its window, unless its tab is in the background. So in a window without the focus, a blank tab
//! is put in front for the moment of the press. A page that opens a dialog or a tab raises its window too, which no
//! extension can forbid. When the agent caused that, the focus is handed back at once.

use std::rc::Rc;

use bsk_api::{Result, TabId};
use bsk_policy::browser;
use futures_util::try_join;

use super::{Page, Tab};
use crate::runtime::{Runtime, timings};

/// Runs something that presses a mouse button.
pub async fn without_raising<T>(tab: &Tab, press: impl Future<Output = T>) -> T {
    let runtime = tab.runtime();
    let blank = if runtime.about.is_headless() { None } else { hide_behind_blank(tab).await.unwrap_or(None) };
    let pressed = press.await;
    if let Some(blank) = blank {
        let is_temporary = runtime.policy().holder(blank).is_none();
        if is_temporary || runtime.policy().controls(tab.id) {
            drop(runtime.tabs.activate(tab.id));
        }
        drop(is_temporary.then(|| runtime.tabs.close(blank)));
    }
    pressed
}

/// Puts a tab in front of the others in its window, unless the person is using that window.
pub async fn show(runtime: &Runtime, tab: TabId) -> Result<browser::Tab> {
    let may_show = runtime.policy().may_show(tab);
    if may_show { runtime.tabs.activate(tab).await } else { runtime.tabs.get(tab).await }
}

/// Gives the blank tab, if one was needed. In a window of the person's, it is made for this one press.
async fn hide_behind_blank(tab: &Tab) -> Result<Option<TabId>> {
    tab.check_not_paused()?;
    let (runtime, id) = (tab.runtime(), tab.progress.session()?);
    let (window, blank) = runtime.policy().session(id).map(|session| (session.window, session.front_blank))?;
    let (info, last) = try_join!(runtime.tabs.get(tab.id), runtime.tabs.last_focused_window())?;
    if !info.active || (last.focused && last.id == info.window_id) {
        return Ok(None);
    }
    let is_in_place = runtime.policy().is_in_place(tab.id) && runtime.tabs.window(info.window_id).await?.is_normal();
    if info.window_id != window && !is_in_place {
        // A popup window takes no second tab.
        hand_back(runtime, &tab.page, tab.id);
        return Ok(None);
    }
    let blank = match blank {
        _ if is_in_place => runtime.tabs.create(&runtime.blank_url(), info.window_id, None, false).await?.id,
        Some(blank) => blank,
        None => {
            let made = runtime.tabs.create(&runtime.blank_url(), window, None, false).await?.id;
            runtime.decide(|policy, _| policy.add_front_blank(id, made));
            made
        }
    };
    let _ = runtime.tabs.activate(blank).await;
    Ok(Some(blank))
}

/// Notes where the person is working, before the agent touches this tab.
pub fn note(tab: &Tab) {
    let (runtime, page) = (tab.runtime(), tab.page.clone());
    if runtime.policy().is_in_place(tab.id) {
        let (asked, page) = (runtime.tabs.all(), page.clone());
        runtime.spawn(async move {
            let all = asked.await.unwrap_or_default();
            let window = all.iter().find(|own| own.id == page.id).map(|own| own.window_id);
            let in_front = all.iter().find(|other| other.active && Some(other.window_id) == window);
            page.acting.write().tab_in_front = in_front.map(|other| other.id);
        });
    }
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
    let in_front =
        source.acting.read().tab_in_front.filter(|_| raised != source.id && runtime.policy().is_in_place(source.id));
    drop(in_front.map(|tab| runtime.tabs.activate(tab)));
    runtime.spawn(async move { _ = take_focus_from(&own, &source, raised).await });
}

async fn take_focus_from(runtime: &Runtime, source: &Page, raised: TabId) -> Option<()> {
    let end = runtime.now() + timings::WINDOW_RAISE;
    while runtime.now() < end && !runtime.policy().is_with_person(source.id) {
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
