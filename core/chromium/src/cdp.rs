//! The DevTools commands that we send, and their replies. A field after `;` may be left out.

use bsk_api::act::Button;
pub use bsk_api::network::Header;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::value::RawValue;

use crate::console::{Exception, RemoteObject};

/// The DevTools session of a frame in another process. The tab's own has none.
pub type Channel = Option<String>;

pub trait Command: Serialize {
    type Reply: DeserializeOwned + 'static;
    const METHOD: &str;
}

macro_rules! commands {
    (@reply) => { IgnoredAny };
    (@reply $reply:ty) => { $reply };
    ($($method:literal $name:ident { $($field:ident: $type:ty),* $(; $($optional:ident: $inner:ty),*)? }
        $(-> $reply:ty)?;)*) => {$(
        #[derive(Clone, Default, Serialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $(pub $field: $type,)*
            $($(#[serde(skip_serializing_if = "Option::is_none")] pub $optional: Option<$inner>,)*)?
        }

        impl Command for $name {
            type Reply = commands!(@reply $($reply)?);
            const METHOD: &str = $method;
        }
    )*};
}

/// Structures that DevTools sends.
macro_rules! received {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* })*) => {$(
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name { $($(#[$meta])* pub $field: $type),* }
    )*};
}
pub(crate) use received;

type Word = &'static str;

commands! {
    "DOM.describeNode" DescribeNode { object_id: String } -> Described;
    "DOM.getFrameOwner" GetFrameOwner { frame_id: String } -> Node;
    "DOM.resolveNode" ResolveNode { backend_node_id: i64, execution_context_id: i64; object_group: Word } -> Resolved;
    "DOMDebugger.getEventListeners" GetEventListeners { object_id: String, depth: i32 } -> Listeners;
    "Emulation.clearDeviceMetricsOverride" ClearDeviceMetrics {};
    "Emulation.setDeviceMetricsOverride"
        SetDeviceMetrics { width: u32, height: u32, device_scale_factor: f64, mobile: bool };
    "Emulation.setEmulatedMedia" EmulateMedia { features: Vec<Header> };
    "Emulation.setFocusEmulationEnabled" EmulateFocus { enabled: bool };
    "Emulation.setLocaleOverride" SetLocale { ; locale: String };
    "Emulation.setTimezoneOverride" SetTimezone { timezone_id: String };
    "Emulation.setTouchEmulationEnabled" EmulateTouch { enabled: bool, max_touch_points: u32 };
    "Emulation.setUserAgentOverride" SetUserAgent { user_agent: String, accept_language: String };
    "Fetch.continueRequest" ContinueRequest { request_id: String; url: String, intercept_response: bool };
    "Fetch.disable" DisableFetch {};
    "Fetch.enable" EnableFetch { patterns: Vec<Pattern> };
    "Fetch.failRequest" FailRequest { request_id: String, error_reason: Word };
    "Fetch.fulfillRequest" FulfillRequest { request_id: String, response_code: u16, response_headers: Vec<Header>, body: String };
    "Fetch.takeResponseBodyAsStream" TakeBody { request_id: String } -> Stream;
    "Input.dispatchDragEvent" DispatchDrag { r#type: Word, x: f64, y: f64, data: Box<RawValue> };
    "Input.dispatchKeyEvent" DispatchKey {
        r#type: Word, key: String, code: String, windows_virtual_key_code: u32, modifiers: u8, location: u8;
        text: String, commands: Vec<String>
    };
    "Input.dispatchMouseEvent" DispatchMouse {
        r#type: Word, x: f64, y: f64, modifiers: u8;
        button: Button, buttons: u8, click_count: u8, force: f64, delta_x: f64, delta_y: f64
    };
    "Input.insertText" InsertText { text: String };
    "Input.setInterceptDrags" InterceptDrags { enabled: bool };
    "IO.close" CloseStream { handle: String };
    "IO.read" ReadStream { handle: String, size: usize } -> Piece;
    "Log.enable" EnableLog {};
    "Network.emulateNetworkConditions"
        EmulateNetwork { offline: bool, latency: u16, download_throughput: i32, upload_throughput: i32 };
    "Network.enable" EnableNetwork {
        max_total_buffer_size: u32, max_resource_buffer_size: u32, max_post_data_size: u32, enable_durable_messages: bool
    };
    "Network.getRequestPostData" GetRequestBody { request_id: String } -> Body;
    "Network.getResponseBody" GetResponseBody { request_id: String } -> Body;
    "Network.setBypassServiceWorker" BypassServiceWorker { bypass: bool };
    "Network.streamResourceContent" StreamContent { request_id: String } -> Buffered;
    "Page.addScriptToEvaluateOnNewDocument" AddScript { source: String, run_immediately: bool };
    "Page.captureScreenshot"
        Screenshot { optimize_for_speed: bool; clip: Clip, capture_beyond_viewport: bool, format: Word, quality: u8 } -> Picture;
    "Page.createIsolatedWorld" CreateWorld { frame_id: String, world_name: Word };
    "Page.enable" EnablePage {};
    "Page.getFrameTree" GetFrameTree {} -> Frames;
    "Page.getLayoutMetrics" GetLayoutMetrics {} -> Metrics;
    "Page.getNavigationHistory" GetHistory {} -> History;
    "Page.handleJavaScriptDialog" HandleDialog { accept: bool, prompt_text: String };
    "Page.navigate" Navigate { url: String } -> Navigated;
    "Page.navigateToHistoryEntry" GoToEntry { entry_id: i64 };
    "Page.printToPDF" Print { print_background: bool, transfer_mode: Word } -> Stream;
    "Page.reload" Reload { ignore_cache: bool };
    "Page.setInterceptFileChooserDialog" InterceptFileChooser { enabled: bool };
    "Page.setLifecycleEventsEnabled" EnableLifecycle { enabled: bool };
    "Page.startScreencast" StartScreencast { format: Word, quality: u8, max_width: u32, max_height: u32 };
    "Page.startScreenRecording" StartRecording { max_width: u32, max_height: u32, frame_rate: u8 } -> Stream;
    "Page.stopLoading" StopLoading {};
    "Page.stopScreencast" StopScreencast {};
    "Page.stopScreenRecording" StopRecording {};
    "Runtime.addBinding" AddBinding { name: Word; execution_context_id: i64 };
    "Runtime.callFunctionOn" CallOn {
        object_id: String, function_declaration: String, await_promise: bool, return_by_value: bool
    } -> Evaluated;
    "Runtime.callFunctionOn" CallWith {
        object_id: String, function_declaration: String, arguments: Vec<Argument>, return_by_value: bool, silent: bool
    } -> Evaluated;
    "Runtime.disable" DisableRuntime {};
    "Runtime.enable" EnableRuntime {};
    "Runtime.evaluate" Evaluate {
        expression: String, await_promise: bool, return_by_value: bool, user_gesture: bool, repl_mode: bool;
        unique_context_id: String, object_group: Word, timeout: u64
    } -> Evaluated;
    "Runtime.evaluate" EvaluateToText {
        expression: String, unique_context_id: String, await_promise: bool, return_by_value: bool, silent: bool
    } -> Evaluated<Text>;
    "Runtime.queryObjects" QueryObjects { prototype_object_id: String, object_group: Word } -> Objects;
    "Runtime.releaseObject" ReleaseObject { object_id: String };
    "Runtime.releaseObjectGroup" ReleaseGroup { object_group: Word };
    "Runtime.runIfWaitingForDebugger" RunIfWaiting {};
    "Target.setAutoAttach"
        AutoAttach { auto_attach: bool, wait_for_debugger_on_start: bool; flatten: bool, filter: Vec<TargetFilter> };
    "WebMCP.cancelInvocation" CancelTool { invocation_id: String };
    "WebMCP.disable" DisableTools {};
    "WebMCP.enable" EnableTools {};
    "WebMCP.invokeTool" InvokeTool { frame_id: String, tool_name: String, input: Box<RawValue>; tool_id: String } -> Invoked;
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pattern {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<Word>,
    pub request_stage: Word,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Argument {
    pub object_id: String,
}

#[derive(Clone, Serialize)]
pub struct TargetFilter {
    pub r#type: Word,
}

#[derive(Clone, Serialize)]
pub struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scale: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluated<T = RemoteObject> {
    pub result: T,
    pub exception_details: Option<Exception>,
}

received! {
    Text { #[serde(default)] value: String }
    Node { backend_node_id: i64 }
    Described { node: Node }
    Objects { objects: RemoteObject }
    Resolved { object: RemoteObject }
    Listeners { listeners: Vec<Listener> }
    Listener { r#type: String, backend_node_id: Option<i64> }
    Stream { stream: String }
    Piece { #[serde(default)] base64_encoded: bool, data: String, eof: bool }
    Picture { data: String }
    Body { #[serde(alias = "postData")] body: String, #[serde(default)] base64_encoded: bool }
    Buffered { buffered_data: String }
    Invoked { invocation_id: String }
    Frames { frame_tree: FrameTree }
    FrameTree { frame: Frame, #[serde(default)] child_frames: Vec<FrameTree> }
    Frame {
        id: String, parent_id: Option<String>, url: String, #[serde(default)] url_fragment: String,
        unreachable_url: Option<String>, #[serde(default)] loader_id: String
    }
    Metrics { css_visual_viewport: Magnification }
    Magnification {
        /// The site's zoom, as far as the layout follows it.
        zoom: f64,
        /// A pinch zoom, or a phone's fitting of a wide page.
        scale: f64
    }
    History { current_index: i64, entries: Vec<HistoryEntry> }
    HistoryEntry { id: i64, url: String }
    Navigated { error_text: Option<String> }
}

impl Frame {
    /// An error page goes by the URL that failed.
    pub fn address(&self) -> String {
        self.unreachable_url.clone().unwrap_or_else(|| format!("{}{}", self.url, self.url_fragment))
    }
}
