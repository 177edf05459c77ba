//! The Host's conversions, and the policy and the engine as WASM, over a stand-in `chrome`.
#![cfg(target_arch = "wasm32")]

use bsk_chromium::Host;
use bsk_ext_wasm::{ChromeHost, Worker, start};
use bsk_wire::{
    Frame, Header, PROTOCOL,
    pairing::{Handshake, Pairing, Role},
};

use js_sys::{Function, Uint8Array};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use web_sys::AbortController;

wasm_bindgen_test_configure!(run_in_browser);

#[wasm_bindgen(module = "/tests/chrome.js")]
extern "C" {
    fn install(stored: &str);
}

#[wasm_bindgen(js_namespace = relay)]
extern "C" {
    #[wasm_bindgen(js_name = say)]
    fn say_bytes(bytes: &[u8]);
    async fn hear() -> JsValue;
}

fn say(frame: impl Into<Frame>) {
    say_bytes(&frame.into().encode().unwrap());
}

async fn next() -> Frame {
    Frame::decode(&Uint8Array::new(&hear().await).to_vec()).unwrap()
}

struct Running(Worker, AbortController);

impl Drop for Running {
    fn drop(&mut self) {
        self.1.abort();
    }
}

async fn connected(stored: Value) -> Running {
    install(&stored.to_string());
    let life = AbortController::new().unwrap();
    let worker = start(life.signal(), Function::new_with_args("why", "console.error(why)")).await;
    let Header::Hello { nonce, .. } = next().await.header else { panic!("no hello") };
    let pairing = Pairing { version: 1, port: 1, secret: "s".into() };
    let handshake = Handshake { pairing: &pairing, browser_nonce: &nonce, relay_nonce: "r" };
    say(Header::Challenge { protocol: PROTOCOL, nonce: "r".into(), proof: handshake.prove(Role::Relay) });
    assert_eq!(next().await.header, Header::Proof { proof: handshake.prove(Role::Browser) });
    say(Header::Welcome {
        relay_version: "0".into(),
        idleness: bsk_wire::Idleness { session_idle_ms: 60_000, session_kept_ms: None },
    });
    Running(worker, life)
}

async fn call(method: &str, session: &Value, params: Value) -> Value {
    let payload = json!({ "method": method, "session": session, "params": params }).to_string().into();
    say(Frame { header: Header::Call { id: 1, to: None, wait_ms: 0, limit_ms: None }, payload });
    loop {
        if let Frame { header: Header::Reply { .. }, payload } = next().await {
            return serde_json::from_slice(&payload).unwrap();
        }
    }
}

#[wasm_bindgen_test]
async fn values_and_errors_cross_as_json() {
    install("{}");
    let host = ChromeHost::new(AbortController::new().unwrap().signal());
    assert_eq!(host.call("echo.now", r#"[{"a":[1,null]},"漢"]"#).await.as_deref(), Ok(r#"[{"a":[1,null]},"漢"]"#));
    assert_eq!(host.call("echo.later", "[]").await.as_deref(), Ok("null"));
    assert_eq!(host.call("echo.fail", r#"["refused"]"#).await, Err("refused".into()));
    assert_eq!(host.call("echo.none", "[]").await, Err("this browser has no chrome.echo.none".into()));
    assert_eq!(host.about().extension_version, "9.9.9");
}

#[wasm_bindgen_test]
async fn a_session_starts_keeps_to_its_tabs_and_stops() {
    let _running = connected(json!({ "settings": { "allow_help": false } })).await;
    let started = call("session start", &Value::Null, json!({})).await["ok"].take();
    assert_eq!(started["interaction"], json!({ "borrow_confirmation": "always", "request_help": "disabled" }));
    let id = &started["session_id"];
    let tabs = call("tab list", id, json!({})).await["ok"]["tabs"].take();
    assert_eq!([&tabs[0]["scope"], &tabs[1]["scope"]], ["user", "agent"]);
    assert_eq!(call("tab close", id, json!({ "tab": 10 })).await["error"]["data"]["reason"], "agent_window_scope");
    assert_eq!(call("session stop", &Value::Null, json!({ "id": id })).await["ok"]["stopped"], json!([id]));
    assert_eq!(call("tab list", id, json!({})).await["error"]["code"], "not_found");
}

#[wasm_bindgen_test]
async fn only_the_extensions_own_pages_change_a_setting() {
    let running = connected(json!({})).await;
    let own = js_sys::eval("location.origin").unwrap().as_string().unwrap();
    for (origin, expected) in [("https://mail.test", "always"), (&own, "never")] {
        let intent = json!({ "op": "set", "change": { "confirm_borrow": false } });
        JsFuture::from(running.0.message(intent.to_string(), json!({ "origin": origin }).to_string())).await.unwrap();
        let started = call("session start", &Value::Null, json!({})).await;
        assert_eq!(started["ok"]["interaction"]["borrow_confirmation"], expected);
    }
}
