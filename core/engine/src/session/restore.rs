//! Picking up where an earlier worker left off.

use std::collections::HashMap;

use bsk_api::{SessionId, TabId};
use bsk_dom::mask::Secrets;
use bsk_driver::Area;
use bsk_policy::{Policy, Run};
use futures_util::join;
use serde::{Deserialize, Serialize};

use super::{Services, typed::Typed};
use crate::page::{Notes, routes::Routes, vault::Vault, video::Video};

#[derive(Serialize, Deserialize)]
struct Identity {
    version: u32,
    id: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    browser: Option<Identity>,
    /// The policy.
    state: Option<String>,
    notes: HashMap<TabId, Notes>,
    secrets: HashMap<SessionId, Secrets>,
    typed: HashMap<SessionId, Typed>,
    vault: Vault,
    routes: HashMap<SessionId, Routes>,
    videos: HashMap<SessionId, Video>,
}

pub async fn restore(services: &Services) {
    let runtime = &services.runtime;
    let (disk, memory) = join!(
        runtime.load::<Stored>(Area::Disk, &["browser", "state"]),
        runtime.load::<Stored>(
            Area::Memory,
            &["browser", "state", "notes", "secrets", "typed", "vault", "routes", "videos"]
        )
    );
    // An id that could not be read may still be there, and must not be written over.
    let area = if disk.is_ok() { Area::Disk } else { Area::Memory };
    let (disk, mut memory) = (disk.unwrap_or_default(), memory.unwrap_or_default());
    let identity = disk.browser.unwrap_or_else(|| {
        let identity =
            memory.browser.take().unwrap_or(Identity { version: 1, id: hex::encode(runtime.clock.random::<4>()) });
        drop(runtime.store(area, "browser", &identity));
        identity
    });
    runtime.browser_id.replace(identity.id);

    let policy = match (&memory.state, &disk.state) {
        (Some(state), _) => Policy::restore(runtime.clock.date(), state, Run::Same),
        (None, Some(state)) => {
            let browser = runtime.tabs.snapshot().await.unwrap_or_default();
            Policy::restore(runtime.clock.date(), state, Run::Unknown(&browser))
        }
        (None, None) => Policy::default(),
    };
    services.pages.restore_notes(memory.notes);
    for session in policy.sessions() {
        let state = services.states.get(session.id);
        state.last_ref.set(session.ref_ceiling - 1);
        state.secrets.replace(memory.secrets.remove(&session.id).unwrap_or_default());
        state.typed.replace(memory.typed.remove(&session.id).unwrap_or_default());
        // The driver may still be attached to these, and a page is what has them released.
        for tab in session.tab_ids() {
            services.pages.get(tab);
        }
    }
    services.pages.vault.set(memory.vault);
    services.pages.routes.set(memory.routes);
    services.pages.videos.set(memory.videos);
    // A video of an earlier run of the browser's may still be on disk.
    services.pages.delete_videos(|_| false);
    policy.sessions().for_each(|session| services.pages.watch_take(session.id));
    runtime.note(|own, _| *own = policy);
    // After a restart of the browser, a restored blank tab may be all that keeps it open.
    if memory.state.is_some() {
        for tab in runtime.tabs.all().await.unwrap_or_default() {
            if tab.address() == runtime.blank_url() && runtime.policy().holder(tab.id).is_none() {
                drop(runtime.tabs.close(tab.id));
            }
        }
    }
    join!(services.settings.read(), services.site_rules.read(), services.activity.read());
    services.pages.drop_leftovers().await;
}
