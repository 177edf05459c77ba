//! Emulation as DevTools takes it.

use bsk_api::capture::{Connection, Emulation};
use bsk_driver::About;

use crate::{
    cdp::{self, Channel},
    target::Message,
};

/// The figures are those of DevTools' own presets: milliseconds, and bytes a second.
pub fn connection(wanted: Connection) -> cdp::EmulateNetwork {
    let (latency, download_throughput, upload_throughput) = match wanted {
        Connection::Slow3g => (2000, 50_000, 50_000),
        Connection::Fast3g => (563, 180_000, 84_375),
        Connection::Fast4g => (165, 1_012_500, 168_750),
        Connection::Offline | Connection::Normal => (0, -1, -1),
    };
    cdp::EmulateNetwork { offline: wanted == Connection::Offline, latency, download_throughput, upload_throughput }
}

/// The messages that make a channel pose as `emulation` says, whatever it posed as before. Those that Chrome may refuse
/// come first.
pub fn messages(emulation: &Emulation, about: &About, channel: &Channel) -> Vec<Message> {
    let Emulation {
        width,
        height,
        dpr,
        mobile,
        ua,
        accept_language,
        touch,
        max_touch_points,
        network,
        color_scheme,
        timezone,
        locale,
    } = emulation.clone();
    let accept_language = accept_language.or(locale.clone());
    let user_agent = ua.or(accept_language.as_ref().map(|_| about.user_agent.clone())).unwrap_or_default();
    let scheme =
        color_scheme.map(|scheme| cdp::Header { name: "prefers-color-scheme".into(), value: scheme.to_string() });
    let mut messages = vec![
        // Chrome takes any name as a change of the time zone, and checks only a first one.
        cdp::SetTimezone { timezone_id: String::new() }.into(),
        cdp::SetTimezone { timezone_id: timezone.unwrap_or_default() }.into(),
        cdp::SetLocale { locale }.into(),
        cdp::SetUserAgent { user_agent, accept_language: accept_language.unwrap_or_default() }.into(),
        cdp::EmulateMedia { features: scheme.into_iter().collect() }.into(),
        connection(network.unwrap_or(Connection::Normal)).into(),
    ];
    if channel.is_none() {
        let has_metrics = width.or(height).is_some() || dpr.is_some() || mobile;
        let (width, height, device_scale_factor) = (width.unwrap_or(0), height.unwrap_or(0), dpr.unwrap_or(0.0));
        let metrics = cdp::SetDeviceMetrics { width, height, device_scale_factor, mobile };
        messages.push(if has_metrics { metrics.into() } else { cdp::ClearDeviceMetrics {}.into() });
        messages.push(
            cdp::EmulateTouch { enabled: touch, max_touch_points: max_touch_points.map_or(5, Into::into) }.into(),
        );
    }
    messages
}
