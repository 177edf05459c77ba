//! `mcp`: the catalog's tools on standard input and output. A call becomes the same value as a command line does.

pub mod arguments;
mod batch;
mod guess;
mod sessions;
#[cfg(test)]
mod tests;
pub mod tools;

use std::{fs, sync::Arc, time::Duration};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{Error, Millis, Reason, Result, capture::Picture, session::Start};
use itertools::Itertools;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, ToolAnnotations,
    },
    service::RequestContext,
};
use serde_json::json;
use tokio::sync::{RwLock, mpsc};
use tokio_util::sync::CancellationToken;

use self::{
    arguments::is_blank,
    sessions::OwnSessions,
    tools::{GUIDE, Tool},
};
use crate::{
    client::Client,
    output::{Output, Printer},
    platform::{Home, VERSION, failed, interruption},
};

/// Models refuse a larger picture, so that stays a file.
const MAX_IMAGE_BYTES: u64 = 3_750_000;
/// Clients give up on a call that sends no progress for a while.
const HEARTBEAT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    /// The browser's id or label, when several are connected
    #[arg(long, value_name = "ID-or-LABEL")]
    browser: Option<String>,
    /// Open Agent Windows without taking the person's focus
    #[arg(long)]
    no_focus: bool,
    /// Without a timeout, give up on a target after this long if the page is at rest, such as 3s
    #[arg(long, value_name = "DURATION")]
    patience: Option<Millis>,
}

struct Server {
    home: Home,
    tools: [Tool; 7],
    sessions: OwnSessions,
    /// Cancelled when the client has gone.
    life: CancellationToken,
    /// Every call holds this for reading, so the end can wait for them all.
    calls: RwLock<()>,
}

fn attach(Picture { path, byte_size, legend, .. }: Picture, output: &Output) -> Result<Vec<ContentBlock>> {
    let about = output.remark.iter().chain(&legend).cloned().chain(output.warnings()).join("\n");
    if byte_size > MAX_IMAGE_BYTES {
        return Ok(vec![ContentBlock::text(format!("too large to attach, so it is saved as {path}: {about}"))]);
    }
    let png = fs::read(&path).and_then(|png| fs::remove_file(&path).map(|()| png)).map_err(failed("read", &path))?;
    Ok(vec![ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"), ContentBlock::text(about)])
}

impl Server {
    async fn call(&self, request: CallToolRequestParams, client: &mut Client) -> Result<Vec<ContentBlock>> {
        let unknown = || Error::invalid(format!("there is no tool {:?}", request.name), "list the tools");
        let mut arguments = request.arguments.clone().unwrap_or_default();
        arguments.retain(|name, given| !matches!(&**name, "command" | "session") || !is_blank(given));
        if request.name == batch::NAME {
            let steps = batch::steps(&self.tools, arguments.shift_remove("steps"))?;
            let text = self.sessions.run_batch(client, steps, arguments.shift_remove("session")).await?;
            return Ok(vec![ContentBlock::text(text)]);
        }
        let tool = self.tools.iter().find(|tool| tool.name == request.name).ok_or_else(unknown)?;
        let command = guess::command(&self.tools, tool, arguments.shift_remove("command"))?;
        let output = self.sessions.run(client, command, arguments).await?;
        if let Some(Ok(picture)) = (command.row.spec.tool == bsk_api::Tool::Screenshot).then(|| output.parse()) {
            return attach(picture, &output);
        }
        let warning = bsk_api::text::below(&output.aside());
        Ok(vec![ContentBlock::text(output.text + &warning)])
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("bsk", VERSION))
            .with_instructions(GUIDE)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = |tool: &Tool| {
            let hints = ToolAnnotations::new().read_only(tool.is_read_only()).destructive(tool.is_destructive());
            rmcp::model::Tool::new(tool.name, tool.description(), tool.input_schema()).with_annotations(hints)
        };
        let hints = ToolAnnotations::new().read_only(false).destructive(true);
        let batch = rmcp::model::Tool::new(batch::NAME, batch::ABOUT, batch::input_schema()).with_annotations(hints);
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(listed).chain([batch]).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let _running = self.calls.read().await;
        if let Some(Implementation { name, title, .. }) = context.peer.peer_info().map(|info| info.client_info.clone())
        {
            let _ = self.sessions.client_name.set(title.filter(|title| !title.is_empty()).unwrap_or(name));
        }
        let (sender, mut news) = mpsc::unbounded_channel();
        let (mut client, cancel) = (Client::new(self.home.clone(), Printer::QUIET), self.life.child_token());
        (client.cancel, client.progress) = (cancel.clone(), Some(sender));
        let mut call = std::pin::pin!(self.call(request, &mut client));
        let (mut done, mut total) = (0.0, None);
        let result = loop {
            tokio::select! {
                biased;
                Some(progress) = news.recv() => {
                    (done, total) = (progress.done as f64, (progress.total > 0).then_some(progress.total as f64));
                }
                result = &mut call => break result,
                () = context.ct.cancelled(), if !cancel.is_cancelled() => {
                    cancel.cancel();
                    continue;
                }
                // The protocol wants each figure to be larger than the last.
                () = tokio::time::sleep(HEARTBEAT) => done += 0.001,
            }
            if let Some(token) = context.meta.get_progress_token() {
                let mut news = ProgressNotificationParam::new(token, done);
                news.total = total;
                let _ = context.peer.notify_progress(news).await;
            }
        };
        let failure = |error: Error| {
            let (code, reason) = (json!(error.code()), error.reason_text());
            let text = format!("{}\ncode: {} ({reason})", error.text(), code.as_str().unwrap_or_default());
            let mut failure = CallToolResult::error(vec![ContentBlock::text(text)]);
            failure.structured_content = Some(json!(error));
            failure
        };
        Ok(result.map_or_else(failure, CallToolResult::success).into())
    }
}

/// Cancels `life` when standard input ends, since the server itself would first wait for its calls.
async fn pump_stdin(mut pipe: tokio::io::DuplexStream, life: CancellationToken) {
    let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut pipe).await;
    life.cancel();
}

pub async fn serve(home: Home, Options { browser, no_focus, patience }: Options) -> Result<()> {
    let start = Start { browser, no_focus, patience, ..Start::default() };
    let sessions = OwnSessions { start, client_name: Default::default(), ids: Default::default() };
    let life = CancellationToken::new();
    let server = Arc::new(Server {
        home,
        tools: Tool::all().map(Tool::saving_rows),
        sessions,
        life: life.clone(),
        calls: RwLock::default(),
    });
    let (input, pipe) = tokio::io::duplex(64 << 10);
    tokio::spawn(pump_stdin(pipe, life.clone()));
    let running = server.clone().serve((input, tokio::io::stdout())).await.map_err(|error| {
        Reason::BadRequest.error(format!("no MCP session began: {error}")).hint("have an MCP client start `bsk mcp`")
    })?;
    tokio::select! { _ = running.waiting() => {}, () = life.cancelled() => {}, () = interruption() => {} }
    life.cancel();
    let _ended = server.calls.write().await;
    server.sessions.stop_all(&mut Client::new(server.home.clone(), Printer::QUIET)).await;
    Ok(())
}
