//! Pixels: reading Chrome's PNGs, and writing one of any height without holding it in memory.

use std::{cell::RefCell, io, rc::Rc};

use bsk_api::Result;
use bsk_driver::refused;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
const FILTER_UP: u8 = 2;

/// Three bytes a pixel.
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<u8>,
}

/// A picture's width and height.
pub fn size_of(picture: &[u8]) -> Result<(u32, u32)> {
    let size = imagesize::blob_size(picture).map_err(|error| refused("the screenshot", &error.to_string()))?;
    Ok((size.width as u32, size.height as u32))
}

impl Image {
    pub fn decode(png: &[u8]) -> Result<Image> {
        let read = || -> Result<Image, png::DecodingError> {
            let mut decoder = png::Decoder::new(io::Cursor::new(png));
            decoder.ignore_checksums(true);
            let mut reader = decoder.read_info()?;
            let mut pixels = vec![0; reader.output_buffer_size().unwrap_or(0)];
            let info = reader.next_frame(&mut pixels)?;
            let (width, height) = (info.width as usize, info.height as usize);
            if info.color_type == png::ColorType::Rgba {
                (0..width * height).for_each(|pixel| pixels.copy_within(4 * pixel..4 * pixel + 3, 3 * pixel));
                pixels.truncate(3 * width * height);
            }
            Ok(Image { width, height, pixels })
        };
        let image = read().map_err(|error| refused("the screenshot", &error.to_string()))?;
        let is_rgb = image.pixels.len() == 3 * image.width * image.height;
        is_rgb.then_some(image).ok_or_else(|| refused("the screenshot", "its colour type is unknown"))
    }

    pub fn row(&self, y: usize) -> &[u8] {
        &self.pixels[3 * self.width * y..][..3 * self.width]
    }

    /// What falls outside the image is left out.
    pub fn fill(&mut self, left: i64, top: i64, width: i64, height: i64, colour: [u8; 3]) {
        let span = |start: i64, length: i64, end: usize| {
            start.clamp(0, end as i64) as usize..start.saturating_add(length).clamp(0, end as i64) as usize
        };
        for y in span(top, height, self.height) {
            for x in span(left, width, self.width) {
                self.pixels[3 * (y * self.width + x)..][..3].copy_from_slice(&colour);
            }
        }
    }

    /// The PNG of a part that lies inside the image.
    pub fn encode(&self, left: usize, top: usize, width: usize, height: usize) -> Result<Vec<u8>> {
        let mut writer = PngWriter::new(width)?;
        (top..top + height).try_for_each(|y| writer.add_row(&self.row(y)[3 * left..]))?;
        let (mut png, head) = writer.finish()?;
        png[..head.len()].copy_from_slice(&head);
        Ok(png)
    }
}

#[derive(Clone, Default)]
struct Pipe(Rc<RefCell<Vec<u8>>>);

impl io::Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a PNG row by row. The `png` crate wants the height first, which a growing page does not tell.
pub struct PngWriter {
    pub width: usize,
    pub height: usize,
    previous: Vec<u8>,
    filtered: Vec<u8>,
    compressor: fdeflate::Compressor<Pipe>,
    compressed: Pipe,
    is_begun: bool,
}

fn push_chunk(out: &mut Vec<u8>, kind: &[u8; 4], data: &[u8]) {
    out.extend((data.len() as u32).to_be_bytes());
    let start = out.len();
    out.extend(kind);
    out.extend(data);
    let checksum = crc32fast::hash(&out[start..]);
    out.extend(checksum.to_be_bytes());
}

fn head(width: usize, height: usize) -> Vec<u8> {
    let mut out = SIGNATURE.to_vec();
    push_chunk(
        &mut out,
        b"IHDR",
        &[&(width as u32).to_be_bytes()[..], &(height as u32).to_be_bytes(), &[8, 2, 0, 0, 0]].concat(),
    );
    out
}

fn unwritable(error: io::Error) -> bsk_api::Error {
    refused("the picture", &error.to_string())
}

impl PngWriter {
    pub fn new(width: usize) -> Result<PngWriter> {
        let compressed = Pipe::default();
        let compressor = fdeflate::Compressor::new(compressed.clone()).map_err(unwritable)?;
        Ok(PngWriter {
            width,
            height: 0,
            previous: vec![0; 3 * width],
            filtered: vec![FILTER_UP; 3 * width + 1],
            compressor,
            compressed,
            is_begun: false,
        })
    }

    /// Takes as much of `row` as the picture is wide.
    pub fn add_row(&mut self, row: &[u8]) -> Result<()> {
        let row = row.get(..3 * self.width).ok_or_else(|| refused("the picture", "the window changed its size"))?;
        if row == self.previous {
            self.filtered[1..].fill(0);
        } else {
            for ((out, own), above) in self.filtered[1..].iter_mut().zip(row).zip(&self.previous) {
                *out = own.wrapping_sub(*above);
            }
            self.previous.copy_from_slice(row);
        }
        self.height += 1;
        self.compressor.write_data(&self.filtered).map_err(unwritable)
    }

    /// The file's next bytes. Its first ones have no height yet.
    pub fn take(&mut self) -> Vec<u8> {
        let mut out = if std::mem::replace(&mut self.is_begun, true) { Vec::new() } else { head(self.width, 0) };
        push_chunk(&mut out, b"IDAT", &self.compressed.0.take());
        out
    }

    /// The file's last bytes, and those that must replace its first.
    pub fn finish(mut self) -> Result<(Vec<u8>, Vec<u8>)> {
        let mut out = self.take();
        push_chunk(&mut out, b"IDAT", &self.compressor.finish().map_err(unwritable)?.0.take());
        push_chunk(&mut out, b"IEND", &[]);
        Ok((out, head(self.width, self.height)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_reads_back() {
        let mut image = Image { width: 7, height: 5, pixels: (0..105).collect() };
        image.fill(-2, 3, 100, 100, [9, 8, 7]);
        let part = Image::decode(&image.encode(1, 2, 5, 3).unwrap()).unwrap();
        assert_eq!((part.width, part.height), (5, 3));
        assert_eq!((part.row(0), part.row(2)), (&image.row(2)[3..18], &[9, 8, 7].repeat(5)[..]));
    }
}
