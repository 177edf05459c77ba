//! `emulate`.

use bsk_api::{
    EffectState, Error, Reason, Result,
    capture::{self, Connection, Emulated, Emulation},
    text,
};
use bsk_driver::{About, probe::NextFrame};

use crate::{
    commands::{Run, session::check_size},
    session::Call,
};

/// Name, width, height, pixel ratio, and the platform in its user agent.
const DEVICES: [(&str, u32, u32, f64, &str); 7] = [
    ("iphone-14", 390, 844, 3.0, "iPhone; CPU iPhone OS 17_0 like Mac OS X"),
    ("iphone-14-pro-max", 430, 932, 3.0, "iPhone; CPU iPhone OS 17_0 like Mac OS X"),
    ("iphone-se", 375, 667, 2.0, "iPhone; CPU iPhone OS 17_0 like Mac OS X"),
    ("pixel-7", 412, 915, 2.625, "Linux; Android 14; Pixel 7"),
    ("galaxy-s23", 360, 780, 3.0, "Linux; Android 14; SM-S911B"),
    ("ipad-mini", 744, 1133, 2.0, "iPad; CPU OS 17_0 like Mac OS X"),
    ("galaxy-tab-s8", 800, 1280, 2.0, "Linux; Android 14; SM-X700"),
];

fn device(name: &str, about: &About) -> Result<Emulation> {
    let Some(&(_, width, height, dpr, platform)) =
        DEVICES.iter().find(|(own, ..)| own.eq_ignore_ascii_case(&name.trim().replace([' ', '_'], "-")))
    else {
        return Err(Error::invalid(
            format!("there is no device {}", text::quote(name)),
            format!("use one of {}", DEVICES.map(|(name, ..)| name).join(", ")),
        ));
    };
    let engine = match platform.starts_with("Linux") {
        true => format!(
            "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} {}Safari/537.36",
            about.browser().1,
            if width < 600 { "Mobile " } else { "" }
        ),
        false => "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.0 Mobile/15E148 Safari/604.1".into(),
    };
    let ua = Some(format!("Mozilla/5.0 ({platform}) {engine}"));
    Ok(Emulation {
        width: Some(width),
        height: Some(height),
        dpr: Some(dpr),
        mobile: true,
        ua,
        touch: true,
        ..Emulation::default()
    })
}

/// Also takes it as a shell has it, like `de_DE.UTF-8`.
fn locale(typed: &str) -> Result<String> {
    let tag = typed.trim().split('.').next().unwrap_or_default().replace('_', "-");
    let is_part = |(index, part): (usize, &str)| {
        (2..=if index == 0 { 3 } else { 8 }).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let unknown =
        || Error::invalid(format!("{} is no locale", text::quote(&text::clip(typed, 40))), "give one such as de-DE");
    if tag.split('-').enumerate().all(is_part) { Ok(tag) } else { Err(unknown()) }
}

fn merged(asked: capture::Emulate, earlier: Emulation, about: &About) -> Result<Emulation> {
    check_size(asked.width.into_iter().chain(asked.height))?;
    if asked.dpr.is_some_and(|dpr| !(0.25..=8.0).contains(&dpr))
        || asked.max_touch_points.is_some_and(|points| !(1..=16).contains(&points))
    {
        return Err(Error::invalid("a value is out of range", "give --dpr 0.25 to 8, and --max-touch-points 1 to 16"));
    }
    let base = asked.device.map(|name| device(&name, about)).transpose()?.unwrap_or(earlier.clone());
    Ok(Emulation {
        width: asked.width.or(base.width),
        height: asked.height.or(base.height),
        dpr: asked.dpr.or(base.dpr),
        mobile: (asked.mobile || base.mobile) && !asked.no_mobile,
        ua: asked.ua.or(base.ua),
        accept_language: asked.accept_language.or(earlier.accept_language),
        touch: (asked.touch || base.touch || asked.max_touch_points.is_some()) && !asked.no_touch,
        max_touch_points: asked.max_touch_points.or(earlier.max_touch_points),
        network: asked.offline.then_some(Connection::Offline).or(asked.network).or(earlier.network),
        color_scheme: asked.color_scheme.or(earlier.color_scheme),
        timezone: asked.timezone.map(|zone| zone.trim().replace(' ', "_")).or(earlier.timezone),
        locale: asked.locale.as_deref().map(locale).transpose()?.or(earlier.locale),
    })
}

impl Run for capture::Emulate {
    async fn run(self, call: &Call) -> Result<Emulated> {
        let (tab, about, cleared) = (call.tab().await?, &call.runtime.about, self.off);
        let earlier = tab.page.notes.get().emulation.unwrap_or_default();
        let wanted = if cleared { Emulation::default() } else { merged(self, earlier.clone(), about)? };
        if !cleared && wanted == Emulation::default() && earlier == wanted {
            return Err(Error::invalid("there is nothing to emulate", "give --device, a size, or another setting"));
        }
        // It takes several messages, and an earlier one may have been applied.
        let sent = tab.send(|page| page.emulate(&wanted)).await;
        if sent.as_ref().is_err_and(|error| error.reason() == Reason::BadArgument) {
            tab.send(|page| page.emulate(&earlier)).await?;
        }
        sent.map_err(|error| match error.reason() {
            Reason::DialogPending | Reason::BadArgument => error,
            _ => error.effect(EffectState::Unknown),
        })?;
        tab.touch();
        let applied = (!cleared).then_some(wanted);
        tab.update_notes(|notes| notes.emulation.clone_from(&applied));
        // The page learns of its new size with its next frame.
        tab.in_one_document(async || tab.ask_top(NextFrame {}).await).await?;
        Ok(Emulated { tab_id: tab.id, cleared, applied })
    }
}
