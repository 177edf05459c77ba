//! The long screenshot: scroll, capture a tile, append its new rows, and pass the bytes on.

use bsk_api::{
    Code, Reason, Result, Target,
    capture::{Extent, Format, Picture},
};
use bsk_driver::{
    DocumentId, NEVER, page_changed,
    probe::{Grown, Measure, NextFrame, ReadViewport, RushTile, ScrollCapture, StayedStill},
};

use super::{
    image::size_of,
    picture, shoot,
    stage::Stage,
    stitch::{Stitcher, Tile, offset_for, pixels},
};
use crate::{
    page::{Tab, drawing::painted},
    runtime::{Transfer, timings},
};

/// In CSS pixels.
const MAX_HEIGHT: f64 = 250_000.0;
const MAX_WIDTH: f64 = 8000.0;
/// What sticks out by less is a stray margin.
const MIN_SIDEWAYS: f64 = 40.0;
/// A page that never rests is captured as it is after this many waits at one place.
const MAX_ROUNDS: usize = 4;

pub async fn capture_long(tab: &Tab, transfer: &Transfer, target: Option<&Target>, extent: Extent) -> Result<Picture> {
    let stage = tab.in_one_document(async || Stage::choose(tab, target).await).await?;
    let document = stage.document();
    // The browser may never answer for a document that has gone.
    let is_gone =
        || (!tab.knows(|page| page.documents()).contains(document)).then(|| tab.check().and(Err(page_changed())));
    let captured = tab.runtime().clock.race(NEVER, scroll_through(tab, &stage, transfer, extent), is_gone).await;
    tab.undo().await;
    let picture = captured.unwrap_or(Err(page_changed())).map_err(|error| match error.reason() {
        _ if error.code() == Code::Timeout => (tab.progress.timed_out("the end of the page"))
            .hint("if the page never ends, use --scope current; otherwise raise --timeout"),
        Reason::PageChanged => Reason::NavigatedDuringCapture
            .error("the page navigated during the capture")
            .hint("capture it again when it is at rest"),
        _ => error,
    })?;
    let gaps = Vec::from_iter(picture.gap.clone().into_iter().chain(stage.left_out(tab).await));
    Ok(Picture { gap: Some(gaps.join("; ")).filter(|all| !all.is_empty()), ..picture })
}

/// The pictures to the right of the first, up to `range`.
async fn shoot_sideways(tab: &Tab, stage: &Stage, first: &Measure, range: f64) -> Result<Vec<(Vec<u8>, f64)>> {
    let (mut shots, mut left) = (Vec::new(), 0.0);
    while left < range && first.region[2] >= MIN_SIDEWAYS {
        left = range.min(left + first.region[2] - 4.0).floor();
        painted(tab, tab.ask(stage.document(), ScrollCapture { top: first.offset, left })).await?;
        stage.prepare_tile(tab, false, false).await?;
        shots.push((shoot(tab, None, Format::Png).await?, left));
    }
    Ok(shots)
}

async fn scroll_through(tab: &Tab, stage: &Stage, transfer: &Transfer, extent: Extent) -> Result<Picture> {
    let (document, mut start) = (stage.document(), stage.begin(tab).await?);
    let range =
        Some((start.total_width.min(MAX_WIDTH) - start.region[2]).floor()).filter(|range| *range >= MIN_SIDEWAYS);
    let gap = (start.total_width > MAX_WIDTH).then(|| format!("the picture is cut at a width of {MAX_WIDTH} px"));
    let limit = if extent == Extent::Current { start.total } else { f64::INFINITY };
    let (mut stitcher, mut size, mut done, mut waiting) = (Stitcher::default(), 0, 0, None::<Tile>);
    let is_in_frame = document.frame != tab.page.frames.read().top_id;
    // Until the page reacts to a scroll, a tile is taken at once, and whether that was too soon is asked afterwards.
    // Not in a pane: under load, Chrome may move a pane's scrollbar a frame before its content.
    let (mut may_rush, mut total_so_far, mut before_retaken) = (start.is_page, 0.0, None);
    while !waiting.as_ref().is_some_and(|tile| tile.is_last) {
        let wanted = offset_for(&start, done).min((limit - start.region[3]).max(0.0));
        let requests = before_retaken.take().unwrap_or(tab.page.requests.read().started);
        let is_inner = done > 0 && wanted + start.region[3] < total_so_far - 1.0;
        let rushed = match may_rush && is_inner {
            true => painted(tab, tab.ask(document, RushTile { top: wanted })).await?,
            false => None,
        };
        let seen = if let Some(seen) = rushed {
            seen
        } else {
            scroll_and_load(tab, document, wanted, extent, requests).await?
        };
        let total = seen.total.min(limit);
        if total > MAX_HEIGHT {
            let message = format!("the page is over the limit of {MAX_HEIGHT} px");
            return Err(Reason::PageTooLong
                .error(message)
                .hint("capture an element or the viewport; if the page never ends, use --scope current"));
        }
        let is_last = seen.offset + seen.region[3] >= total - 1.0;
        total_so_far = total;
        let measure =
            if rushed.is_some() && !is_last { seen } else { stage.prepare_tile(tab, done == 0, is_last).await? };
        let (is_resized, pixels) = (measure.region[2..] != start.region[2..], |length| pixels(&measure, length));
        if is_resized && stitcher.writer.is_none() && tab.progress.left() > 0 {
            // The debugging bar may still be sliding in.
            (start, done, waiting) = (measure, 0, None);
            continue;
        }
        // The browser takes this tile while the one before it is encoded.
        let shot = shoot(tab, None, Format::Png);
        let previous = waiting.as_ref().filter(|_| is_in_frame).map(|tile| tile.png.clone());
        if let Some(tile) = waiting.take() {
            size += transfer.send_bytes(&tab.progress, &stitcher.add(tile)?).await?;
        }
        let png = freshen(tab, document, shot.await?, previous).await?;
        if rushed.is_some()
            && !(tab.ask(document, StayedStill {}).await? && tab.page.requests.read().started == requests)
        {
            (may_rush, before_retaken) = (false, Some(requests));
            continue;
        }
        if (size_of(&png)?.1 as usize).abs_diff(pixels(measure.viewport.height)) > pixels(2.0) {
            continue;
        }
        let (top, height) =
            (pixels(measure.offset), (measure.region[3] * measure.viewport.ratio - 1.0).max(0.0) as usize);
        let end = match is_last {
            true => pixels(total.min(measure.offset + measure.region[3])),
            false => (top + height).min(pixels(total - measure.footer)),
        };
        let is_misshapen = is_resized && !(measure.is_page && measure.region[2] == start.region[2]);
        if top > done || (end <= done && !is_last) || is_misshapen {
            let message = "the page moved or changed its size by itself, so the picture would have a gap";
            return Err(Reason::CaptureUnstable.error(message).hint("capture it again, or take viewport screenshots"));
        }
        let sideways = shoot_sideways(tab, stage, &measure, range.unwrap_or(0.0)).await?;
        (waiting, done) = (Some(Tile { png, sideways, measure, rows: done..end.max(done), is_last }), end);
        transfer.tell_share(done as u64, pixels(total) as u64);
    }
    // The last tile may be of another document.
    tab.ask(document, ReadViewport {}).await?;
    let last = waiting.map(|tile| stitcher.add(tile)).transpose()?.unwrap_or_default();
    let writer = stitcher.writer.ok_or_else(page_changed)?;
    let ((width, height), (tail, head)) = ((writer.width as u32, writer.height as u32), writer.finish()?);
    size += transfer.send_bytes(&tab.progress, &[last, tail].concat()).await?;
    Ok(Picture { head, gap, ..picture(tab, (width, height), size, start.viewport.ratio) })
}

/// The browser does not wait for a frame in another process to be drawn, so a picture may show it before the scroll.
async fn freshen(tab: &Tab, document: &DocumentId, mut png: Vec<u8>, previous: Option<Vec<u8>>) -> Result<Vec<u8>> {
    for _ in 0..MAX_ROUNDS {
        if previous.as_ref() != Some(&png) {
            break;
        }
        tab.ask(document, NextFrame {}).await?;
        png = shoot(tab, None, Format::Png).await?;
    }
    Ok(png)
}

/// Scrolls, and waits for whatever the page loads in answer, from the request with the number `first` on.
async fn scroll_and_load(tab: &Tab, document: &DocumentId, top: f64, extent: Extent, first: u64) -> Result<Measure> {
    let scroll = || painted(tab, tab.ask(document, ScrollCapture { top, left: 0.0 }));
    let is_loading = || tab.page.requests.read().is_loading_since(first);
    let (mut measure, end, mut may_grow) =
        (scroll().await?, tab.now() + timings::TILE_REQUESTS, extent == Extent::Follow);
    for _ in 0..MAX_ROUNDS {
        if is_loading() {
            tab.until("the page's requests", end, || !is_loading()).await?;
        } else if measure.offset + measure.region[3] >= measure.total - 1.0 && std::mem::take(&mut may_grow) {
            tab.ask(document, Grown { ms: timings::GROWTH }).await?;
        } else if !measure.reacted {
            break;
        }
        measure = scroll().await?;
    }
    Ok(measure)
}
