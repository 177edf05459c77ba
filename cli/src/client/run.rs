//! A command's way from its value to its output.

use std::time::Instant;

use bsk_api::{Class, EffectState, Reason, Result, Route, SessionRole, address};
use bsk_wire::{PROTOCOL, Version};
use serde_json::{Value, json};

use super::{Client, Command, browser_wait_ms, command::Prepared};
use crate::{
    install::skill,
    output::{Output, unreadable},
};

impl Client {
    pub async fn run(&mut self, command: Command) -> Result<Output> {
        let (spec, started) = (command.spec, Instant::now());
        let mut command = command.prepare(self)?;
        if spec.session_role == Some(SessionRole::Starts) {
            skill::sync();
        }
        if command.needs != (0, 0) {
            self.check_versions(spec.path, &command).await?;
        }
        let json = match command.address.clone() {
            None if spec.route == Route::EveryBrowser => self.call_every_browser(&mut command).await,
            address => self.call(address, &mut command).await,
        };
        let json = match json {
            Ok(json) => json,
            Err(error) if command.notices.is_empty() => return Err(command.transfer.salvage(error)),
            Err(error) => return Err(command.transfer.salvage(error).with("notices", command.notices)),
        };
        self.printer.verbose(|| format!("{} took {:.1?}", spec.path, started.elapsed()));
        let effect = if command.class == Class::Input { EffectState::Committed } else { EffectState::None };
        Ok(Output { effect, ..command.transfer.finish(json, command.render)? }.with_notices(command.notices))
    }

    async fn call_every_browser(&mut self, command: &mut Prepared) -> Result<String> {
        let mut all = (command.empty_result)();
        for browser in self.browsers(browser_wait_ms()?).await? {
            let result = self.call(Some(address::browser(&browser.instance_id)), command).await?;
            append(&mut all, serde_json::from_str(&result).map_err(unreadable)?);
        }
        Ok(all.to_string())
    }

    /// A peer of an earlier minor version would ignore what it does not know, so the call is not sent to it.
    async fn check_versions(&mut self, path: &str, Prepared { address, needs, .. }: &Prepared) -> Result<()> {
        let check = |part: &str, speaks: Version, minor: u16, hint: &str| {
            let needed = Version { minor, ..PROTOCOL };
            let message = format!("this use of `{path}` needs protocol {needed}, and the {part} speaks {speaks}");
            if speaks < needed { Err(Reason::VersionTooOld.error(message).hint(hint)) } else { Ok(()) }
        };
        let daemon = self.status(0).await?;
        check("daemon", daemon.protocol, needs.0, "run `bsk daemon restart`")?;
        let browser = address.as_ref().and_then(|to| daemon.peers.iter().find(|own| own.peer.addresses.contains(to)));
        let reload = "run `bsk extension path`, then reload the extension in the browser";
        browser.map_or(Ok(()), |browser| check("extension", browser.protocol, needs.1, reload))
    }
}

/// Puts lists end to end, at any depth. Of other values, the latest stands.
fn append(all: &mut Value, more: Value) {
    match (all, more) {
        (Value::Array(all), Value::Array(more)) => all.extend(more),
        (Value::Object(all), Value::Object(more)) => {
            more.into_iter().for_each(|(key, more)| append(all.entry(key).or_insert(json!(null)), more))
        }
        (all, more) => *all = more,
    }
}
