//! What a command can do in a page, as DevTools messages.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Result,
    capture::{Emulation, Format, JPEG_QUALITY},
};
use bsk_driver::{
    DocumentId, Evaluation, FrameId, Held, Input, LoadError, Mouse, NEVER, Page, PageTool, Reply, Script, Task, Token,
    parse,
    probe::{Call, Handle},
    refused,
};
use futures_util::{
    TryFutureExt,
    future::{join_all, ready},
};
use serde_json::{json, value::to_raw_value};

use crate::{
    cdp::{self, received},
    emulation,
    errors::load_error,
    input, interception, listeners, network, page_tools, probe,
    target::{Scales, Sender, World, WorldKind, pack, unpack},
};

const SAME_TAB: &str = include_str!("../probe/same-tab.js");
const SCRIPT_GROUP: &str = "bsk-evaluate";

received! {
    Room { width: Option<u32>, height: Option<u32> }
}

fn decode(base64: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(base64).map_err(|error| refused("the bytes", &error.to_string()))
}

async fn magnification(sender: &Sender) -> Result<cdp::Magnification> {
    Ok(sender.send(&None, cdp::GetLayoutMetrics {}).await?.css_visual_viewport)
}

impl Page for Sender {
    fn ping(&self) -> Reply {
        probe::ping(self, &None)
    }

    fn origin(&self, frame: &str) -> String {
        self.target.state.read().context(frame, WorldKind::Page).map(|own| own.origin.clone()).unwrap_or_default()
    }

    fn documents(&self) -> Vec<DocumentId> {
        let state = self.target.state.read();
        state.contexts.iter().filter(|context| context.has_probe).map(|context| context.world.document()).collect()
    }

    fn document(&self, frame: &str, owner: &str) -> Reply<DocumentId> {
        let (frame, owner) = (frame.to_string(), owner.to_string());
        self.begin(async move |sender| Ok(probe::install(&sender, &frame, &owner).await?.document()))
    }

    fn ask(&self, document: &DocumentId, call: Call) -> Reply<String> {
        probe::ask(self, &World::of(document), call)
    }

    fn introduce_frames(&self, document: &DocumentId, children: Vec<FrameId>) -> Reply {
        let world = World::of(document);
        self.begin(async move |sender| {
            probe::introduce_frames(&sender, &world, children).await;
            Ok(())
        })
    }

    fn seek_listeners(&self, document: &DocumentId) -> Reply {
        let world = World::of(document);
        self.begin(async move |sender| listeners::seek(&sender, &world).await)
    }

    fn model_text(&self, document: &DocumentId, field: Handle, is_whole: bool) -> Reply<Option<String>> {
        let world = World::of(document);
        self.begin(async move |sender| crate::models::model_text(&sender, &world, field, is_whole).await)
    }

    fn hold(&self, document: &DocumentId, node: &Token) -> Reply<Handle> {
        let (world, node) = (World::of(document), node.0.parse().unwrap_or(0));
        self.begin(async move |sender| {
            parse("the probe", &probe::ask_about(&sender, &world, node, "hold(this)").await?)
        })
    }

    fn record(&self, document: &DocumentId) -> Reply {
        let world = World::of(document);
        drop(self.tell(&world.channel, cdp::InterceptFileChooser { enabled: false }));
        drop(self.tell(
            &world.channel,
            cdp::AddBinding { name: probe::RECORD_BINDING, execution_context_id: Some(world.id) },
        ));
        Box::pin(probe::ask(self, &world, Call { name: "BeginRecording", arguments: String::new() }).map_ok(drop))
    }

    fn measure_for(&self, events: &[Input]) -> Reply {
        let has_wheel = events.iter().any(|event| matches!(event, Input::Mouse(Mouse::Wheel(..), ..)));
        let has_place = events.iter().any(|event| matches!(event, Input::Mouse(..) | Input::Drag(..)));
        self.begin(async move |sender| {
            let (target, mut scales) = (&sender.target, Scales::default());
            if has_wheel {
                scales.wheel = magnification(&sender).await.map(|each| each.zoom * each.scale)?;
            }
            // A tab that poses as a phone ignores the site's zoom, yet Chrome multiplies the pointer's place by it.
            if has_place && target.state.read().emulation.as_ref().is_some_and(|emulation| emulation.mobile) {
                scales.place = 1.0 / target.chrome.call::<f64>("tabs.getZoom", json!([target.tab])).await?;
            }
            target.scales.set(scales);
            Ok(())
        })
    }

    fn input(&self, events: Vec<Input>) -> Reply {
        let (scales, is_mac) = (self.target.scales.get(), self.target.chrome.about.is_mac());
        let sent = join_all(events.into_iter().map(|event| self.tell(&None, input::message(event, &scales, is_mac))));
        Box::pin(async { sent.await.into_iter().collect() })
    }

    fn take_over_drags(&self, enabled: bool) -> Reply {
        self.tell(&None, cdp::InterceptDrags { enabled })
    }

    fn answer_dialog(&self, accept: bool, text: &str) -> Reply {
        self.tell(&None, cdp::HandleDialog { accept, prompt_text: text.into() })
    }

    fn dismiss_passkeys(&self, document: &DocumentId) -> Reply {
        let World { channel, unique_id, .. } = World::of(document);
        let expression = "dispatchEvent(new Event('bsk-dismiss'))".into();
        self.tell(&channel, cdp::Evaluate { expression, unique_context_id: Some(unique_id), ..Default::default() })
    }

    fn script_context(&self, frame: &str) -> Reply<DocumentId> {
        let frame = frame.to_string();
        self.begin(async move |sender| {
            let state = &sender.target.state;
            let find = || state.read().context(&frame, WorldKind::Page).map(|own| own.world.document());
            if find().is_none() {
                // A document without scripts gets its context only when somebody asks for one.
                let channel = state.read().channel_of(&frame);
                drop(probe::ping(&sender, &channel));
            }
            sender.target.chrome.clock.until(NEVER, || find().is_some()).await;
            find().ok_or_else(bsk_driver::page_changed)
        })
    }

    fn evaluate(&self, context: &DocumentId, script: Script) -> Reply<Evaluation> {
        let World { channel, unique_id, .. } = World::of(context);
        let Script { source: expression, awaits_promise: await_promise, by_value, timeout_ms } = script;
        // The console's mode takes `await`, and a name that an earlier script declared, but awaits no plain promise.
        let is_console_word = |word| matches!(word, "await" | "const" | "let" | "class");
        let repl_mode = expression.split(|c: char| !c.is_alphanumeric()).any(is_console_word);
        let evaluate = cdp::Evaluate {
            expression,
            await_promise,
            repl_mode,
            return_by_value: by_value && !repl_mode,
            user_gesture: true,
            unique_context_id: Some(unique_id),
            object_group: Some(SCRIPT_GROUP),
            timeout: Some(timeout_ms),
        };
        self.begin(async move |sender| {
            let mut answer = sender.send(&channel, evaluate).await?;
            let is_unfinished = repl_mode && answer.exception_details.is_none();
            if let Some(object_id) = answer.result.object_id.take_if(|_| is_unfinished) {
                let function_declaration = "function () { 'use strict'; return this }".into();
                let finish = cdp::CallOn { object_id, function_declaration, await_promise, return_by_value: by_value };
                answer = sender.send(&channel, finish).await?;
            }
            let cdp::Evaluated { result, exception_details } = answer;
            if repl_mode || result.object_id.is_some() {
                drop(sender.tell(&channel, cdp::ReleaseGroup { object_group: SCRIPT_GROUP }));
            }
            let described =
                result.unserializable_value.or(result.description).and_then(|text| to_raw_value(&text).ok());
            Ok(exception_details.map_or(Ok(result.value.or(described)), |exception| Err(exception.thrown())))
        })
    }

    fn emulate(&self, emulation: &Emulation) -> Reply {
        let emulation = emulation.clone();
        self.begin(async move |sender| {
            let channels = sender.target.state.read().channels();
            for channel in channels {
                for message in emulation::messages(&emulation, &sender.target.chrome.about, &channel) {
                    // A frame may have gone, or may share its process with one that has been told.
                    sender.tell(&channel, message).await.or_else(|error| channel.as_ref().map(drop).ok_or(error))?;
                }
            }
            sender.target.state.write().emulation = Some(emulation).filter(|any| *any != Emulation::default());
            Ok(())
        })
    }

    fn navigate(&self, url: &str) -> Reply<Option<LoadError>> {
        // A blank page takes the origin of whoever leads to it, and that must not be the extension.
        if url.starts_with("about:") {
            let expression = format!("location.assign({})", json!(url));
            let script = cdp::Evaluate { expression, user_gesture: true, ..Default::default() };
            return Box::pin(self.tell(&None, script).map_ok(|()| None));
        }
        Box::pin(self.send(&None, cdp::Navigate { url: url.into() }).map_ok(|answer| answer.error_text.map(load_error)))
    }

    fn drop_fragment(&self) -> Reply {
        // The tab's title is its first address until the page has had another.
        let expression = "history.replaceState(null, '', location.href.split('#')[0]); \
            document.title = '-'; document.querySelector('title').remove()"
            .into();
        self.tell(&None, cdp::Evaluate { expression, ..Default::default() })
    }

    fn reload(&self, ignore_cache: bool) -> Reply {
        self.tell(&None, cdp::Reload { ignore_cache })
    }

    fn stop_loading(&self) -> Reply {
        self.tell(&None, cdp::StopLoading {})
    }

    fn history_entry(&self, step: i64) -> Reply<Option<(Token, String)>> {
        Box::pin(self.send(&None, cdp::GetHistory {}).map_ok(move |history| {
            let entry = history.entries.into_iter().nth(usize::try_from(history.current_index + step).ok()?)?;
            Some((Token(entry.id.to_string()), entry.url))
        }))
    }

    fn go_to_entry(&self, entry: &Token) -> Reply {
        self.tell(&None, cdp::GoToEntry { entry_id: entry.0.parse().unwrap_or(-1) })
    }

    /// For a clip or an emulated device, Chrome enlarges the tab's surface to the picture's size. A change of the tab's
    /// room undoes that, as when the debugging bar slides in, and Chrome then fills the picture with repeats.
    fn screenshot(&self, clip: Option<[f64; 4]>, format: Format) -> Reply<Vec<u8>> {
        self.begin(async move |sender| {
            let (target, mut shot) =
                (&sender.target, cdp::Screenshot { optimize_for_speed: true, ..Default::default() });
            if format == Format::Jpeg {
                (shot.format, shot.quality) = (Some("jpeg"), Some(JPEG_QUALITY));
            }
            if let Some(clip) = clip {
                let zoom = magnification(&sender).await?.zoom;
                let [x, y, width, height] = clip.map(|length| length * zoom);
                (shot.clip, shot.capture_beyond_viewport) =
                    (Some(cdp::Clip { x, y, width, height, scale: 1.0 }), Some(true));
            }
            let is_enlarged = clip.is_some() || target.state.read().emulation.is_some();
            let room =
                || target.chrome.call("tabs.get", json!([target.tab])).map_ok(|room: Room| (room.width, room.height));
            loop {
                let before = is_enlarged.then(room);
                let picture = sender.send(&None, shot.clone()).await?;
                let Some(before) = before else { return decode(&picture.data) };
                if before.await? == room().await? {
                    return decode(&picture.data);
                }
            }
        })
    }

    fn rough_picture(&self) -> Reply<String> {
        let (format, quality) = (Some("jpeg"), Some(40));
        let shot =
            self.send(&None, cdp::Screenshot { optimize_for_speed: true, format, quality, ..Default::default() });
        Box::pin(shot.map_ok(|picture| picture.data))
    }

    /// Such a tab draws while it is being filmed. No frame of the film is acknowledged, so few are encoded.
    fn keep_drawing(&self) -> Reply {
        if std::mem::replace(&mut self.target.state.write().is_filmed, true) {
            return Box::pin(ready(Ok(())));
        }
        self.tell(&None, cdp::StartScreencast { format: "jpeg", quality: 0, max_width: 16, max_height: 16 })
    }

    fn is_kept_drawing(&self) -> bool {
        self.target.state.read().is_filmed
    }

    /// Chrome films a tab for one purpose at a time, and a video keeps it drawing too.
    fn start_video(&self) -> Reply<Token> {
        drop((self.tell(&None, cdp::StopScreencast {}), self.stop_video()));
        self.target.state.write().is_filmed = true;
        let started = self.send(&None, cdp::StartRecording { max_width: 1280, max_height: 1024, frame_rate: 10 });
        Box::pin(started.map_ok(|started| pack(&started.stream, &None)))
    }

    fn stop_video(&self) -> Reply {
        self.target.state.write().is_filmed = false;
        self.tell(&None, cdp::StopRecording {})
    }

    fn print(&self) -> Reply<Token> {
        let print = cdp::Print { print_background: true, transfer_mode: "ReturnAsStream" };
        Box::pin(self.send(&None, print).map_ok(|printed| pack(&printed.stream, &None)))
    }

    fn read(&self, stream: &Token, size: usize) -> Reply<(Vec<u8>, bool)> {
        let (handle, channel) = unpack(&stream.0);
        let piece = self.send(&channel, cdp::ReadStream { handle, size });
        Box::pin(async {
            let cdp::Piece { base64_encoded, data, eof } = piece.await?;
            Ok((if base64_encoded { decode(&data)? } else { data.into_bytes() }, eof))
        })
    }

    fn close(&self, stream: &Token) -> Reply {
        let (handle, channel) = unpack(&stream.0);
        self.tell(&channel, cdp::CloseStream { handle })
    }

    fn request_body(&self, request: &Token) -> Reply<Option<Vec<u8>>> {
        network::body(self, request, |request_id| cdp::GetRequestBody { request_id })
    }

    fn response_body(&self, request: &Token) -> Reply<Option<Vec<u8>>> {
        network::body(self, request, |request_id| cdp::GetResponseBody { request_id })
    }

    fn call_tool(&self, tool: &PageTool, input: &str) -> Reply<Token> {
        page_tools::call(self, tool, input)
    }

    fn cancel_tool(&self, call: &Token) -> Reply {
        let (invocation_id, channel) = unpack(&call.0);
        self.tell(&channel, cdp::CancelTool { invocation_id })
    }

    fn answer(&self, held: &Token, status: u16, headers: &[cdp::Header], body: &str) -> Reply {
        interception::answer(self, held, status, headers, body)
    }

    fn resume(&self, held: &Token) -> Reply {
        let (request_id, channel) = unpack(&held.0);
        self.tell(&channel, cdp::ContinueRequest { request_id, ..Default::default() })
    }

    fn park(&self, held: &Held) -> Reply {
        interception::park(self, held)
    }

    fn release(&self, parked: &Held) -> Task<bool> {
        interception::release(self, parked)
    }

    fn abort(&self, held: &Token, shows_error_page: bool) -> Reply {
        interception::abort(self, held, shows_error_page)
    }

    fn take_body(&self, held: &Token) -> Reply<Token> {
        let (request_id, channel) = unpack(&held.0);
        Box::pin(self.send(&channel, cdp::TakeBody { request_id }).map_ok(move |taken| pack(&taken.stream, &channel)))
    }

    fn keep_in_tab(&self, context: &DocumentId, ms: u64) -> Reply {
        let World { channel, unique_id, .. } = World::of(context);
        let expression = match ms {
            0 => "window.open.restore?.()".into(),
            _ => SAME_TAB.replace("MILLISECONDS", &ms.to_string()),
        };
        self.tell(&channel, cdp::Evaluate { expression, unique_context_id: Some(unique_id), ..Default::default() })
    }
}
