//! Commands count in CSS pixels. Some of Chrome's messages do not, once a site is zoomed or a page is shown small.

use bsk_api::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::tab::Tab;

#[derive(Deserialize)]
pub struct Magnification {
    /// The site's zoom, as far as the layout follows it.
    pub zoom: f64,
    /// A pinch zoom, or a phone's fitting of a wide page.
    pub scale: f64,
}

impl Tab<'_> {
    pub async fn magnification(&self) -> Result<Magnification> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metrics {
            css_visual_viewport: Magnification,
        }
        Ok(self.send::<Metrics>("Page.getLayoutMetrics", json!({})).await?.css_visual_viewport)
    }

    /// A tab that poses as a phone ignores the site's zoom, yet Chrome multiplies the pointer's place by it.
    pub async fn unzoom(&self, events: &mut [(&'static str, Value)]) -> Result<()> {
        let is_phone = self.page.borrow().notes.emulation.as_ref().is_some_and(|emulation| emulation.mobile);
        if is_phone && events.iter().any(|(_, event)| event["x"].is_number()) {
            let zoom: f64 = self.engine.chrome("tabs.getZoom", json!([self.id])).await?;
            for (_, event) in events {
                for axis in ["x", "y"] {
                    if let Some(length) = event[axis].as_f64() {
                        event[axis] = json!(length / zoom);
                    }
                }
            }
        }
        Ok(())
    }
}
