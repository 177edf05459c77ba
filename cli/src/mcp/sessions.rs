//! The sessions of one MCP client. It can reach no others.

use std::sync::OnceLock;

use bsk_api::{
    Error, Reason, Render, Result, SessionId, SessionRole,
    session::{Sessions, Start, Started, Stop},
};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::arguments::{Arguments, Signature, means_nothing};
use crate::{
    client::{
        Client, Command, CommonFlags,
        batch::{self, Step},
    },
    output::Output,
};

pub struct OwnSessions {
    /// How a session starts, unless a call says otherwise.
    pub start: Start,
    pub client_name: OnceLock<String>,
    /// The latest last. Held while one starts, so that calls which come together share it.
    pub ids: Mutex<Vec<SessionId>>,
}

/// A session that the person stopped is kept, so that calls go on saying so until another is started on purpose.
fn is_gone(error: &Error) -> bool {
    matches!(error.reason(), Reason::SessionNotFound | Reason::SessionExpired)
}

impl OwnSessions {
    /// The person sees a session under the client's name.
    fn usual_start(&self) -> Start {
        let name = self.client_name.get().filter(|name| !name.trim().is_empty());
        Start { name: Some(name.map_or("MCP", String::as_str).into()), ..self.start.clone() }
    }
    pub async fn run(&self, client: &mut Client, signature: &Signature, mut arguments: Arguments) -> Result<Output> {
        let (spec, asked) = (signature.row.spec, arguments.shift_remove("session"));
        if let (Some(SessionRole::Starts), Value::Object(usual)) = (spec.session_role, json!(self.usual_start())) {
            let is_open = |name: &String| arguments.get(name).is_none_or(means_nothing);
            arguments.extend(usual.into_iter().filter(|(name, _)| is_open(name)).collect::<Vec<_>>());
        }
        let mut command = signature.read(arguments)?;
        let is_stop = spec.session_role == Some(SessionRole::Stops);
        if is_stop && !command.needs_session {
            return Ok(Output { text: self.stop_all(client).await, ..Output::default() });
        }
        if command.needs_session || asked.is_some() {
            command.flags.session = Some(self.choose(client, asked, !is_stop).await?);
        }
        let (used, mut result) = (command.flags.session, client.run(command).await);

        let mut ids = self.ids.lock().await;
        match (spec.session_role, &mut result) {
            (Some(SessionRole::Starts), Ok(output)) => ids.push(output.parse::<Started>()?.session_id),
            (Some(SessionRole::Stops), Ok(_)) => ids.retain(|id| Some(*id) != used),
            (Some(SessionRole::Lists), Ok(output)) => {
                let mut listed: Sessions = output.parse()?;
                listed.0.retain(|session| ids.contains(&session.started.session_id));
                output.text = listed.text(spec.path);
            }
            // A session that started, though its first page did not load.
            (_, Err(error)) if used.is_none() => {
                ids.extend(error.detail("session_id").and_then(|id| id.as_str()?.parse::<SessionId>().ok()));
            }
            (_, Err(error)) if is_gone(error) => {
                ids.retain(|id| Some(*id) != used);
            }
            _ => {}
        }
        result
    }

    /// Gives what the steps printed. A failure's message starts with that.
    pub async fn run_batch(&self, client: &mut Client, steps: Vec<Step>, asked: Option<Value>) -> Result<String> {
        let session = Some(self.choose(client, asked, true).await?);
        let mut printed = Vec::new();
        let keep = |text: &str| {
            printed.push(text.to_string());
            Ok(())
        };
        match batch::run(client, steps, CommonFlags { session, ..Default::default() }, keep).await {
            Ok(_) => Ok(printed.join("\n")),
            Err(error) => {
                self.ids.lock().await.retain(|id| Some(*id) != session || !is_gone(&error));
                Err(error.reword(|why| [printed.join("\n"), why.into()].join("\n").trim_start().into()))
            }
        }
    }

    async fn choose(&self, client: &mut Client, asked: Option<Value>, may_start: bool) -> Result<SessionId> {
        let mut ids = self.ids.lock().await;
        if asked.is_none() && ids.is_empty() && may_start {
            let started = client.run(Command::new(self.usual_start(), Default::default())).await?;
            ids.push(started.parse::<Started>()?.session_id);
        }
        let none = |message: String| Reason::SessionNotFound.error(message).hint("see `session list`");
        let Some(asked) = asked else { return ids.last().copied().ok_or(none("this client has no session".into())) };
        let own = ids.iter().find(|id| asked == id.to_string());
        own.copied().ok_or(none(format!("{asked} is not a session of this client's")))
    }

    /// Gives what each stop printed.
    pub async fn stop_all(&self, client: &mut Client) -> String {
        let mut said = Vec::new();
        for id in std::mem::take(&mut *self.ids.lock().await) {
            let stop = Command::new(Stop { id: Some(id), all: false }, Default::default());
            said.extend(client.run(stop).await.map(|stopped| stopped.text));
        }
        if said.is_empty() { "stopped nothing".into() } else { said.join("\n") }
    }
}
