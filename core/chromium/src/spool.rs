//! The spool. `spool.js` in the extension is the other side.

use std::rc::Rc;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_driver::{Reply, Spool, refused};
use serde_json::json;

use crate::chrome::Chrome;

pub struct CacheSpool(pub Rc<Chrome>);

impl Spool for CacheSpool {
    fn put(&self, file: &str, index: u32, bytes: &[u8]) -> Reply {
        self.0.tell("spool.put", json!([file, index, BASE64_STANDARD.encode(bytes)]))
    }

    fn get(&self, file: &str, index: u32) -> Reply<Vec<u8>> {
        let piece = self.0.call::<String>("spool.get", json!([file, index]));
        Box::pin(async {
            BASE64_STANDARD.decode(piece.await?).map_err(|error| refused("spool.get", &error.to_string()))
        })
    }

    fn keep_only(&self, files: Vec<String>) -> Reply {
        self.0.tell("spool.keepOnly", json!([files]))
    }
}
