//! Saving a screenshot, and making it fit a model.

use std::io::BufReader;

use bsk_api::{
    Reason, Result,
    capture::{Format, JPEG_QUALITY, Picture},
};
use image::{
    DynamicImage, GenericImageView, ImageFormat, ImageReader,
    codecs::{jpeg::JpegEncoder, png::PngEncoder},
};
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

/// The PNG in `draft`, at this size and in this format.
fn convert(draft: &mut Draft, [width, height]: [u32; 2], format: Format) -> Result<Vec<u8>> {
    let (mut bytes, source) = (Vec::new(), BufReader::new(draft.written()?));
    let write = |whole: DynamicImage| {
        let image = if whole.dimensions() == (width, height) { whole } else { whole.thumbnail_exact(width, height) };
        match format {
            Format::Png => image.write_with_encoder(PngEncoder::new(&mut bytes)),
            Format::Jpeg => image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY)),
        }
    };
    ImageReader::with_format(source, ImageFormat::Png).decode().and_then(write).map_err(|error| {
        Reason::PageTooLong
            .error(format!("the picture cannot be made a {format} of {width}x{height}: {error}"))
            .hint("capture a part of the page, or take a PNG without --fit")
    })?;
    Ok(bytes)
}

pub fn keep(mut draft: Draft, fit: bool, format: Format, mut result: Value) -> Result<Value> {
    let picture: Picture = serde_json::from_value(result.clone()).map_err(unreadable)?;
    result.as_object_mut().map(|fields| fields.shift_remove("head"));
    draft.rewind()?;
    draft.write(&picture.head)?;
    let size @ [width, height] = if fit { fitting_size(&picture) } else { [picture.width, picture.height] };
    if size != [picture.width, picture.height] || picture.format != format.to_string() {
        let scale = picture.scale * f64::from(picture.width.max(picture.height)) / f64::from(width.max(height));
        let bytes = convert(&mut draft, size, format)?;
        if fit && scale > LEGIBLE_SCALE {
            let whole = first_free((1..).map(|number| draft.path.with_extension(format!("full{number}.png"))));
            result["original"] = json!(draft.keep_part(0..u64::MAX, &whole, false)?);
        }
        draft.replace(&bytes)?;
        for (field, value) in [
            ("width", json!(width)),
            ("height", json!(height)),
            ("scale", json!(scale)),
            ("byte_size", json!(bytes.len())),
            ("format", json!(format)),
        ] {
            result[field] = value;
        }
    }
    result["path"] = json!(draft.keep()?);
    Ok(result)
}
