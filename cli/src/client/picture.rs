//! Saving a screenshot, and making it fit a model.

use std::io::{BufReader, Cursor};

use bsk_api::{Reason, Result, capture::Picture};
use image::{ImageFormat, ImageReader};
use serde_json::{Value, json};

use crate::{
    output::unreadable,
    platform::{Draft, first_free},
};

/// Models shrink a larger picture themselves, and then misjudge where things are. Some refuse it.
const MAX_SIDE: u32 = 1568;
/// Text is no longer legible where one pixel stands for more CSS pixels than this.
const LEGIBLE_SCALE: f64 = 2.0;

/// No larger than in CSS pixels, and within [`MAX_SIDE`].
fn fitting_size(&Picture { width, height, scale, .. }: &Picture) -> [u32; 2] {
    let factor = scale.min(1.0).min(f64::from(MAX_SIDE) / f64::from(width.max(height)));
    [width, height].map(|side| ((f64::from(side) * factor).round() as u32).max(1))
}

fn shrink(draft: &mut Draft, [width, height]: [u32; 2]) -> Result<Vec<u8>> {
    let (mut png, source) = (Cursor::new(Vec::new()), BufReader::new(draft.written()?));
    let whole = ImageReader::with_format(source, ImageFormat::Png).decode();
    whole.and_then(|whole| whole.thumbnail_exact(width, height).write_to(&mut png, ImageFormat::Png)).map_err(
        |error| {
            Reason::PageTooLong
                .error(format!("the picture cannot be shrunk: {error}"))
                .hint("capture a part of the page")
        },
    )?;
    Ok(png.into_inner())
}

pub fn keep(mut draft: Draft, fit: bool, mut result: Value) -> Result<Value> {
    let picture: Picture = serde_json::from_value(result.clone()).map_err(unreadable)?;
    result.as_object_mut().map(|fields| fields.shift_remove("head"));
    draft.rewind()?;
    draft.write(&picture.head)?;
    let size @ [width, height] = fitting_size(&picture);
    if fit && size != [picture.width, picture.height] {
        let scale = picture.scale * f64::from(picture.width.max(picture.height)) / f64::from(width.max(height));
        let png = shrink(&mut draft, size)?;
        if scale > LEGIBLE_SCALE {
            let whole = first_free((1..).map(|number| draft.path.with_extension(format!("full{number}.png"))));
            result["original"] = json!(draft.keep_part(0..u64::MAX, &whole, false)?);
        }
        draft.replace(&png)?;
        for (field, value) in [
            ("width", json!(width)),
            ("height", json!(height)),
            ("scale", json!(scale)),
            ("byte_size", json!(png.len())),
        ] {
            result[field] = value;
        }
    }
    result["path"] = json!(draft.keep()?);
    Ok(result)
}
