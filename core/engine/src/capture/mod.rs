//! Screenshots and PDFs.

mod annotate;
mod image;
mod long;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use bsk_api::{
    Error, Result, Target,
    capture::{self, Extent, Picture, Printed},
};
use serde::Deserialize;
use serde_json::{Value, json};

use self::image::Image;
use crate::{
    call::Call,
    chrome::failed,
    dispatch::Run,
    engine::NEVER,
    locate::{Obstacle, attempt},
    observe::{Listeners, Survey},
    tab::{Tab, page_changed},
};

/// Past this, a graphics card may repeat or blank a picture without an error.
const MAX_SIDE: f64 = 8192.0;

/// How long a picture may take before the tab is taken to be out of sight.
const PAINT_MS: u64 = 400;

/// In CSS pixels.
#[derive(Deserialize)]
struct Viewport {
    width: f64,
    height: f64,
    /// The image pixels in one of them.
    ratio: f64,
    x: f64,
    y: f64,
}

/// The room that a tab has in its window.
#[derive(Deserialize, PartialEq)]
struct Room {
    width: Option<u32>,
    height: Option<u32>,
}

impl<'a> Tab<'a> {
    /// Asks at once, not when awaited.
    ///
    /// For a clip or an emulated device, Chrome enlarges the tab's surface to the picture's size. A change of the tab's
    /// room undoes that, as when the debugging bar slides in, and Chrome then fills the picture with repeats.
    fn shoot(&self, params: Value) -> impl Future<Output = Result<Vec<u8>>> + use<'a> {
        let is_enlarged = params.get("clip").is_some() || self.page.borrow().notes.emulation.is_some();
        let tab = self.clone();
        let room = move |tab: &Tab<'a>| tab.engine.chrome::<Room>("tabs.get", json!([tab.id]));
        let ask = move |tab: &Tab<'a>| (is_enlarged.then(|| room(tab)), tab.shoot_once(params.clone()));
        let mut asked = ask(self);
        async move {
            loop {
                let png = asked.1.await?;
                let Some(before) = asked.0 else { return Ok(png) };
                if before.await? == room(&tab).await? {
                    return Ok(png);
                }
                asked = ask(&tab);
            }
        }
    }

    fn shoot_once(&self, mut params: Value) -> impl Future<Output = Result<Vec<u8>>> + use<'a> {
        #[derive(Deserialize)]
        struct Shot<'a> {
            data: &'a str,
        }
        params["optimizeForSpeed"] = json!(true);
        let sent = self.send_raw(&None, "Page.captureScreenshot", params);
        let documents = |tab: &Tab| tab.page.borrow().frames.top().map(|top| top.documents);
        let (tab, asked_of) = (self.clone(), documents(self));
        async move {
            // A picture that was asked of one document may never come from the next.
            let is_gone = || documents(&tab) != asked_of;
            let answer = tab.painted(sent, is_gone).await?;
            let bytes =
                serde_json::from_str::<Shot>(&answer).ok().and_then(|shot| BASE64_STANDARD.decode(shot.data).ok());
            bytes.ok_or_else(|| failed("Page.captureScreenshot", "it gave no picture"))
        }
    }

    /// Waits for work that needs a frame. A tab that is out of sight may paint nothing until it is being filmed. No
    /// frame of the film is acknowledged, so it costs next to nothing, and it ends with the attachment.
    async fn painted<T>(&self, work: impl Future<Output = Result<T>>, is_gone: impl Fn() -> bool) -> Result<T> {
        let mut work = std::pin::pin!(work);
        if let Some(done) = self.engine.within(PAINT_MS, &mut work).await {
            return done;
        }
        let film = json!({ "format": "jpeg", "quality": 0, "maxWidth": 16, "maxHeight": 16 });
        drop(self.tell("Page.startScreencast", film));
        self.engine.race(NEVER, work, || is_gone().then(|| Err(page_changed()))).await.unwrap_or(Err(page_changed()))
    }

    fn picture(&self, width: u32, height: u32, byte_size: u64, ratio: f64) -> Picture {
        let (path, legend, head) = Default::default();
        Picture {
            tab_id: self.id,
            width,
            height,
            format: "png".into(),
            path,
            byte_size,
            scale: 1.0 / ratio,
            legend,
            head,
        }
    }

    /// An element's box, once scrolling has brought it as far into view as it goes.
    async fn frame_element(&self, target: &Target) -> Result<[f64; 4]> {
        let reveal = async |tab: &Tab| {
            let element = attempt!(tab.locate(target).await);
            let bounds = attempt!(tab.reveal(&element, Some("nearest")).await);
            // An outer frame in another process scrolls a moment later.
            tab.poke(&tab.top_world().await?, "nextFrame", json!([])).await?;
            Ok(if attempt!(tab.reveal(&element, None).await) == bounds { Ok(bounds) } else { Err(Obstacle::Moving) })
        };
        self.persist(target, reveal).await
    }

    async fn capture_view(&self, bounds: Option<[f64; 4]>, annotate: bool) -> Result<(Picture, Vec<u8>)> {
        let world = self.top_world().await?;
        let view: Viewport = self.probe(&world, "hideMark", json!([self.deadline.saturating_sub(self.now())])).await?;
        self.on_end(&None, "Runtime.evaluate", crate::probe::invocation(&world, "showMark", &json!([])));
        let [x, y, width, height] = bounds.unwrap_or([0.0, 0.0, view.width, view.height]);
        let fits = x >= -0.5 && y >= -0.5 && x + width <= view.width + 0.5 && y + height <= view.height + 0.5;
        if !fits && width.max(height) * view.ratio > MAX_SIDE {
            return Err(Error::invalid(format!("the element is over the limit of {MAX_SIDE} px"), "use --full-page"));
        }
        let zoom = if fits { 1.0 } else { self.magnification().await?.zoom };
        let [left, top, wide, high] = [view.x + x, view.y + y, width, height].map(|length| length * zoom);
        let clip = json!({ "x": left, "y": top, "width": wide, "height": high, "scale": 1 });
        let mut png =
            self.shoot(if fits { json!({}) } else { json!({ "clip": clip, "captureBeyondViewport": true }) }).await?;

        let mut legend = Vec::new();
        if fits && (annotate || bounds.is_some()) {
            let mut image = Image::decode(&png)?;
            if annotate {
                let doc = self.survey(Survey { boxes: true, listeners: Listeners::First, ..Survey::default() }).await?;
                let mut labels = annotate::labels(&doc, [0.0, 0.0, view.width, view.height]);
                labels.retain(|label| label.touches([x, y, width, height]));
                let left_out = labels.split_off(labels.len().min(annotate::MAX_LABELS)).len();
                self.bind(&doc).await?;
                labels.iter().for_each(|label| label.draw(&mut image, view.ratio));
                legend = labels.into_iter().map(|label| label.legend).collect();
                legend.extend((left_out > 0).then(|| format!("(partial: {left_out} more controls have no label)")));
            }
            let edge = |length: f64, size: usize| ((length * view.ratio).round().max(0.0) as usize).min(size);
            let (left, top) = (edge(x, image.width.saturating_sub(1)), edge(y, image.height.saturating_sub(1)));
            png = image.encode(
                left,
                top,
                edge(x + width, image.width).saturating_sub(left).max(1),
                edge(y + height, image.height).saturating_sub(top).max(1),
            )?;
        }
        let (width, height) = image::size_of(&png)?;
        Ok((Picture { legend, ..self.picture(width, height, png.len() as u64, view.ratio) }, png))
    }
}

/// It changes nothing in the page, not even the mark, since another command may be at work there.
async fn peek(call: &Call) -> Result<Picture> {
    let tab = call.unattached_tab().await?;
    tab.attach().await?;
    let (view, png) = futures_util::join!(
        async { tab.probe::<Viewport>(&tab.top_world().await?, "viewport", json!([])).await },
        tab.shoot(json!({}))
    );
    let (png, ratio) = (png?, view?.ratio);
    let (width, height) = image::size_of(&png)?;
    call.send_bytes(&png).await.map(|()| tab.picture(width, height, png.len() as u64, ratio))
}

impl Run for capture::Screenshot {
    async fn run(self, call: &Call) -> Result<Picture> {
        if self.peek {
            return peek(call).await;
        }
        let (target, tab) = (self.on.optional()?, call.tab().await?);
        if self.full_page {
            if target.is_some() || self.annotate {
                return Err(Error::invalid("--full-page takes neither a target nor --annotate", "give one of them"));
            }
            return tab.capture_long(self.scope.unwrap_or(Extent::Follow)).await;
        }
        let capture = async || match &target {
            Some(target) => tab.capture_view(Some(tab.frame_element(target).await?), self.annotate).await,
            None => tab.capture_view(None, self.annotate).await,
        };
        let captured = tab.steadily(capture).await;
        drop(tab.start_undo());
        let (picture, png) = captured?;
        call.send_bytes(&png).await.map(|()| picture)
    }
}

impl Run for capture::Pdf {
    async fn run(self, call: &Call) -> Result<Printed> {
        #[derive(Deserialize)]
        struct Print {
            stream: String,
        }
        let tab = call.tab().await?;
        let Print { stream } =
            tab.send("Page.printToPDF", json!({ "printBackground": true, "transferMode": "ReturnAsStream" })).await?;
        let size = tab.pass_stream(&None, &stream).await;
        tab.undo().await;
        Ok(Printed { tab_id: tab.id, path: String::new(), byte_size: size? })
    }
}
