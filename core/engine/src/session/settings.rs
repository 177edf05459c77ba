//! The person's settings in storage. They take effect by being read back, so a failed write changes nothing.

use std::rc::Rc;

use bsk_api::Result;
use bsk_driver::{Area, Watched};
use bsk_policy::Settings;
use serde::Deserialize;

use crate::runtime::Runtime;

pub struct StoredSettings {
    runtime: Rc<Runtime>,
    /// Why they cannot be read. The last good ones stay in force meanwhile.
    pub error: Watched<Option<String>>,
}

#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    settings: Settings,
}

impl StoredSettings {
    pub fn new(runtime: Rc<Runtime>) -> Self {
        StoredSettings { runtime, error: Watched::default() }
    }

    pub async fn read(&self) {
        let read = self.runtime.load(Area::Disk, &["settings"]).await;
        self.error.set(read.as_ref().err().map(ToString::to_string));
        if let Ok(Stored { settings }) = read
            && settings != *self.runtime.policy().settings()
        {
            self.runtime.decide(|policy, now| policy.set_settings(now, settings));
        }
    }

    pub async fn write(&self, settings: &Settings) -> Result<()> {
        self.runtime.store(Area::Disk, "settings", settings).await?;
        self.read().await;
        Ok(())
    }
}
