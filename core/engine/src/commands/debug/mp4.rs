//! Joining the takes of a video. Each is a fragmented MP4 of one track, whose key frames state their own size.

use std::ops::Range;

#[derive(Default)]
pub struct Joiner {
    /// What has come of the present take's next boxes.
    buffer: Vec<u8>,
    /// The file's first boxes, until a fragment follows them.
    head: Vec<u8>,
    /// A fragment's description, until its data is there too.
    description: Option<Vec<u8>>,
    ticks_per_second: u64,
    /// Where the present take starts, and where the latest fragment ends.
    offset: u64,
    end: u64,
    fragments: u32,
}

fn number(bytes: &[u8], at: usize, length: usize) -> Option<u64> {
    Some(bytes.get(at..at.checked_add(length)?)?.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
}

/// The size of the first box, if it is there whole.
fn first_size(bytes: &[u8]) -> Option<usize> {
    number(bytes, 0, 4).map(|size| size as usize).filter(|size| (8..=bytes.len()).contains(size))
}

/// The content of the box at a path of types.
fn find(bytes: &[u8], path: &[&[u8; 4]]) -> Option<Range<usize>> {
    path.iter().try_fold(0..bytes.len(), |Range { mut start, end }, kind| {
        loop {
            let size = first_size(&bytes[start..end])?;
            if bytes[start + 4..].starts_with(*kind) {
                return Some(start + 8..start + size);
            }
            start += size;
        }
    })
}

/// The ticks that the samples of a `trun` take.
fn duration(run: &[u8]) -> Option<u64> {
    let (flags, samples) = (number(run, 1, 3)?, number(run, 4, 4)? as usize);
    let [first, step] = [0x5, 0xf00].map(|fields| 4 * (flags & fields).count_ones() as usize);
    (flags & 0x100 != 0).then(|| (0..samples).map(|sample| number(run, 8 + first + sample * step, 4)).sum())?
}

impl Joiner {
    /// The box that a take has broken off in is dropped.
    pub fn begin_take(&mut self) {
        (self.buffer, self.description, self.offset) = (Vec::new(), None, self.end);
    }

    pub fn duration_ms(&self) -> u64 {
        self.end * 1000 / self.ticks_per_second.max(1)
    }

    /// Gives the fragment its number and its time in the whole video.
    fn place(&mut self, description: &mut [u8]) -> Option<()> {
        let (header, time) =
            (find(description, &[b"moof", b"mfhd"])?, find(description, &[b"moof", b"traf", b"tfdt"])?);
        let start = self.offset.checked_add(number(&description[time.clone()], 4, 8)?)?;
        let ticks = duration(&description[find(description, &[b"moof", b"traf", b"trun"])?])?;
        description[header].get_mut(4..8)?.copy_from_slice(&(self.fragments + 1).to_be_bytes());
        description[time][4..12].copy_from_slice(&start.to_be_bytes());
        (self.fragments, self.end) = (self.fragments + 1, start.saturating_add(ticks));
        Some(())
    }

    /// Takes the next bytes of a take, and gives the next of the video.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.buffer.extend_from_slice(bytes);
        let mut out = Vec::new();
        while let Some(size) = first_size(&self.buffer) {
            let whole = Vec::from_iter(self.buffer.drain(..size));
            match &whole[4..8] {
                b"ftyp" if self.fragments == 0 => self.head = whole,
                b"moov" if self.fragments == 0 => {
                    let media =
                        find(&whole, &[b"moov", b"trak", b"mdia", b"mdhd"]).map_or(&[][..], |range| &whole[range]);
                    self.ticks_per_second =
                        number(media, if media.first() == Some(&1) { 20 } else { 12 }, 4).unwrap_or(0);
                    self.head.extend(whole);
                }
                b"moof" => self.description = Some(whole),
                b"mdat" => {
                    if let Some(mut description) = self.description.take()
                        && self.place(&mut description).is_some()
                    {
                        out.extend([std::mem::take(&mut self.head), description, whole].concat());
                    }
                }
                // A take's index would be wrong for the whole.
                _ => {}
            }
        }
        out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn boxed(kind: &str, content: &[&[u8]]) -> Vec<u8> {
        [&(content.concat().len() as u32 + 8).to_be_bytes(), kind.as_bytes(), &content.concat()].concat()
    }

    /// Of two samples, which take 500 ticks together.
    fn fragment(number: u32, start: u64) -> Vec<u8> {
        let run = [0x0100_0305, 2, 0, 0, 200, 1, 300, 1].map(u32::to_be_bytes).concat();
        let track = boxed("traf", &[&boxed("tfdt", &[&[1, 0, 0, 0], &start.to_be_bytes()]), &boxed("trun", &[&run])]);
        [boxed("moof", &[&boxed("mfhd", &[&[0; 4], &number.to_be_bytes()]), &track]), boxed("mdat", &[b"ab"])].concat()
    }

    #[test]
    fn takes_follow_each_other_whole_or_broken_off() {
        let media = boxed("mdia", &[&boxed("mdhd", &[&[0; 12], &100u32.to_be_bytes()])]);
        let head = [boxed("ftyp", &[]), boxed("moov", &[&boxed("trak", &[&media])])].concat();
        let take = [head.clone(), fragment(1, 0), fragment(2, 500), boxed("mfra", &[])].concat();
        let (mut joiner, mut video) = (Joiner::default(), Vec::new());
        for length in [8, take.len() - 9, take.len()] {
            joiner.begin_take();
            take[..length].chunks(5).for_each(|piece| video.extend(joiner.push(piece)));
        }
        assert_eq!(video, [head, fragment(1, 0), fragment(2, 500), fragment(3, 1000)].concat());
        assert_eq!(joiner.duration_ms(), 15_000);
    }
}
