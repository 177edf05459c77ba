//! The sessions of one MCP client. It can reach no others.

use bsk_api::{
    Error, Reason, Render, Result, SessionId,
    session::{Sessions, Started},
};
use serde_json::Value;
use tokio::sync::Mutex;

use crate::{client::Client, output::Output, remote::run_words, table::unreadable, tools::Line};

pub struct Own {
    /// Flags for the sessions that start by themselves.
    pub start_flags: Vec<String>,
    /// The latest last. Held while one starts, so that calls which come together share it.
    pub ids: Mutex<Vec<SessionId>>,
}

fn started(output: &Output) -> Result<SessionId> {
    serde_json::from_str::<Started>(&output.json).map(|started| started.session_id).map_err(unreadable)
}

async fn send(client: &mut Client, line: Line) -> Result<Output> {
    let command = line.command.split(' ').map(String::from);
    run_words(client, command.chain(line.flags).chain(["--".into()]).chain(line.positionals)).await
}

impl Own {
    async fn choose(&self, client: &mut Client, asked: Option<Value>, may_start: bool) -> Result<SessionId> {
        let mut ids = self.ids.lock().await;
        let none = |message: String| Reason::SessionNotFound.error(message).hint("see `session list`");
        match (asked, ids.last()) {
            (Some(asked), _) => {
                let own = ids.iter().find(|id| asked == id.to_string());
                own.copied().ok_or_else(|| none(format!("{asked} is not a session of this client's")))
            }
            (None, Some(latest)) => Ok(*latest),
            (None, None) if may_start => {
                let words = ["session", "start"].into_iter().chain(self.start_flags.iter().map(String::as_str));
                let id = started(&run_words(client, words).await?)?;
                ids.push(id);
                Ok(id)
            }
            (None, None) => Err(none("this client has no session".into())),
        }
    }

    /// Gives what each stop printed.
    pub async fn stop_all(&self, client: &mut Client) -> String {
        let mut said = Vec::new();
        for id in std::mem::take(&mut *self.ids.lock().await) {
            said.extend(run_words(client, ["session", "stop", &id.to_string()]).await.map(|stopped| stopped.text));
        }
        if said.is_empty() { "stopped nothing".into() } else { said.join("\n") }
    }

    /// A session that the person stopped is kept, so that calls go on saying so until another is started on purpose.
    async fn forget_if_over(&self, id: SessionId, is_stop: bool, error: Option<&Error>) {
        let is_gone =
            error.is_some_and(|error| matches!(error.reason(), Reason::SessionNotFound | Reason::SessionExpired));
        if is_gone || (is_stop && error.is_none()) {
            self.ids.lock().await.retain(|own| *own != id);
        }
    }

    pub async fn run(&self, client: &mut Client, mut line: Line, session: Option<Value>) -> Result<Output> {
        let (command, is_stop) = (line.command, line.command == "session stop");
        if is_stop && line.flags.iter().any(|flag| flag == "--all") {
            return Ok(Output { text: self.stop_all(client).await, ..Output::default() });
        }
        if line.needs_session || session.is_some() {
            let id = self.choose(client, session, !is_stop).await?;
            line.flags.push(format!("--session={id}"));
            let result = send(client, line).await;
            self.forget_if_over(id, is_stop, result.as_ref().err()).await;
            return result;
        }
        if matches!(command, "open" | "session start") {
            let name = |flag: &str| flag.split('=').next().map(String::from);
            let usual: Vec<_> = self
                .start_flags
                .iter()
                .filter(|usual| line.flags.iter().all(|flag| name(flag) != name(usual)))
                .cloned()
                .collect();
            line.flags.extend(usual);
        }
        let mut result = send(client, line).await;
        match (command, &mut result) {
            ("open" | "session start", Ok(output)) => self.ids.lock().await.push(started(output)?),
            ("session list", Ok(output)) => {
                let (mut listed, ids) =
                    (serde_json::from_str::<Sessions>(&output.json).map_err(unreadable)?, self.ids.lock().await);
                listed.0.retain(|session| ids.contains(&session.started.session_id));
                output.text = listed.text(command);
            }
            (_, Err(error)) => self
                .ids
                .lock()
                .await
                .extend(error.detail("session_id").and_then(|id| id.as_str()?.parse::<SessionId>().ok())),
            _ => {}
        }
        result
    }
}
