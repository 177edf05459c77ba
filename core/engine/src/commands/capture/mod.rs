//! Screenshots and PDFs.

mod annotate;
mod image;
mod long;
mod stage;
mod stitch;

use bsk_api::{
    Error, Result, Target,
    capture::{self, Extent, Format, Picture, Printed},
};
use bsk_driver::probe::{Align, HideMark, HidePointer, NextFrame, ShowMark, Viewport};

use self::image::{Image, size_of};
pub use self::long::capture_long;
use super::{
    Run,
    fetch::{Sink, pass_stream},
};
use crate::{
    action::{Obstacle, resolve, reveal},
    page::{
        Tab,
        drawing::painted,
        survey::{Survey, bind},
    },
    runtime::timings,
    session::Call,
};

/// Past this, a graphics card may repeat or blank a picture without an error.
const MAX_SIDE: f64 = 8192.0;

/// Asks at once, not when awaited.
fn shoot(tab: &Tab, clip: Option<[f64; 4]>, format: Format) -> impl Future<Output = Result<Vec<u8>>> {
    painted(tab, tab.send(|page| page.screenshot(clip, format)))
}

fn picture(tab: &Tab, (width, height): (u32, u32), byte_size: u64, ratio: f64) -> Picture {
    let ((path, legend, gap, original, head), format) = (Default::default(), "png".into());
    Picture { tab_id: tab.id, width, height, format, path, byte_size, scale: 1.0 / ratio, legend, gap, original, head }
}

/// An element's box, once scrolling has brought it as far into view as it goes.
async fn frame_element(tab: &Tab, target: &Target) -> Result<[f64; 4]> {
    let attempt = async |tab: &Tab| {
        let element = resolve::locate(tab, target).await?;
        let bounds = reveal(tab, &element, Some(Align::Nearest)).await?;
        // An outer frame in another process scrolls a moment later.
        tab.ask_top(NextFrame {}).await?;
        if reveal(tab, &element, None).await? == bounds { Ok(bounds) } else { Err(Obstacle::Moving.into()) }
    };
    resolve::retry(tab, target, attempt).await
}

/// Draws the refs of the controls in `area`, and gives their legend.
async fn label_controls(tab: &Tab, image: &mut Image, view: Viewport, area: [f64; 4]) -> Result<Vec<String>> {
    let doc = Survey { boxes: true, listeners: true, ..Survey::default() }.take(tab).await?;
    let mut labels = annotate::labels(&doc, [0.0, 0.0, view.width, view.height]);
    labels.retain(|label| label.touches(area));
    let left_out = labels.split_off(labels.len().min(annotate::MAX_LABELS)).len();
    bind(tab, &doc).await?;
    labels.iter().for_each(|label| label.draw(image, view.ratio));
    let partial = (left_out > 0).then(|| format!("(partial: {left_out} more controls have no label)"));
    Ok(labels.into_iter().map(|label| label.legend).chain(partial).collect())
}

/// Gives the picture, the image pixels in a CSS pixel, and the legend. Only the plain viewport may be other than a PNG.
async fn capture_view(
    tab: &Tab,
    bounds: Option<[f64; 4]>,
    annotate: bool,
    format: Format,
) -> Result<(Vec<u8>, f64, Vec<String>)> {
    let document = tab.top_document().await?;
    let hidden = tab.ask(&document, HideMark { ms: tab.progress.left() });
    tab.ask_on_end(&document, ShowMark {});
    // The page takes both in order. Asked for any later, the picture would have to wait for a second frame.
    let whole = bounds.is_none().then(|| shoot(tab, None, format));
    let view = hidden.await?;
    let area @ [x, y, width, height] = bounds.unwrap_or([0.0, 0.0, view.width, view.height]);
    let fits = x >= -0.5 && y >= -0.5 && x + width <= view.width + 0.5 && y + height <= view.height + 0.5;
    if !fits && width.max(height) * view.ratio > MAX_SIDE {
        return Err(Error::invalid(format!("the element is over the limit of {MAX_SIDE} px"), "use --full-page"));
    }
    let clip = (!fits).then_some([view.x + x, view.y + y, width, height]);
    let png = whole.unwrap_or_else(|| shoot(tab, clip, format)).await?;
    if !fits || !(annotate || bounds.is_some()) {
        return Ok((png, view.ratio, Vec::new()));
    }
    let mut image = Image::decode(&png)?;
    let legend = if annotate { label_controls(tab, &mut image, view, area).await? } else { Vec::new() };
    let span = |start: f64, length: f64, size: usize| {
        let edge = |at: f64, last: usize| ((at * view.ratio).round().max(0.0) as usize).min(last);
        let first = edge(start, size.saturating_sub(1));
        (first, edge(start + length, size).saturating_sub(first).max(1))
    };
    let ((left, width), (top, height)) = (span(x, width, image.width), span(y, height, image.height));
    Ok((image.encode(left, top, width, height)?, view.ratio, legend))
}

impl Run for capture::Screenshot {
    async fn run(self, call: &Call) -> Result<Picture> {
        // A peek leaves the mark in the page, since another command may be at work there.
        if self.peek {
            let tab = call.unattached_tab().await?;
            tab.attach().await?;
            let view = tab.ask_top(HidePointer { ms: timings::PAINT }).await?;
            call.permit_picture(&tab).await?;
            let png = shoot(&tab, None, Format::Png).await?;
            call.permit_picture(&tab).await?;
            return Ok(picture(&tab, size_of(&png)?, call.send_bytes(&png).await?, view.ratio));
        }
        let (target, tab) = (self.on.optional()?, call.tab().await?);
        let permit = async || tab.in_one_document(async || call.permit_picture(&tab).await).await;
        permit().await?;
        if self.full_page {
            if self.annotate {
                return Err(Error::invalid("--full-page does not take --annotate", "give one of them"));
            }
            return capture_long(&tab, &call.transfer, target.as_ref(), self.scope.unwrap_or(Extent::Follow)).await;
        }
        let format = self.format.filter(|_| target.is_none() && !self.annotate).unwrap_or(Format::Png);
        let capture = async || match &target {
            Some(target) => capture_view(&tab, Some(frame_element(&tab, target).await?), self.annotate, format).await,
            None => capture_view(&tab, None, self.annotate, format).await,
        };
        let captured = tab.in_one_document(capture).await;
        drop(tab.undo());
        let (bytes, ratio, legend) = captured?;
        permit().await?;
        let format = format.to_string();
        Ok(Picture { legend, format, ..picture(&tab, size_of(&bytes)?, call.send_bytes(&bytes).await?, ratio) })
    }
}

impl Run for capture::Pdf {
    async fn run(self, call: &Call) -> Result<Printed> {
        let tab = call.tab().await?;
        call.permit_picture(&tab).await?;
        let size = pass_stream(&tab, tab.send(|page| page.print()).await?, Sink::Caller(call)).await;
        tab.undo().await;
        Ok(Printed { tab_id: tab.id, path: String::new(), byte_size: size? })
    }
}
