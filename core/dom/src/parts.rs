//! The parts of long lists that a walk has left out as unchanged. Their lines are those of the look before.

use std::collections::HashMap;

use bsk_api::Ref;

use crate::{facts::Part, lines::Line, tree::Doc};

/// The lines of a look, by the part that they are in.
#[derive(Default)]
pub struct Parts<'a>(HashMap<u32, &'a [Line]>);

impl<'a> Parts<'a> {
    pub fn of(lines: &'a [Line]) -> Self {
        let runs = lines.chunk_by(|one, next| one.part == next.part);
        Parts(runs.filter_map(|run| Some((run[0].part?, run))).collect())
    }

    pub fn ids(&self) -> Vec<u32> {
        self.0.keys().copied().collect()
    }

    pub(crate) fn lines(&self, part: &Part) -> &'a [Line] {
        self.0.get(&part.id).copied().unwrap_or_default()
    }

    /// Whether a whole walk would have given the `lines` that `doc` and these parts have given. `last_ref` is from before.
    ///
    /// The unchanged parts that were walked must read as they did. And only the whole list tells which ref a new row gets,
    /// or whether an old ref is free to move.
    pub fn suffice(&self, doc: &Doc, lines: &[Line], last_ref: Ref) -> bool {
        let (new, gist) = (Parts::of(lines), |line: &Line| (line.text.clone(), line.depth, line.zone));
        let suffice_in = |doc: &Doc| {
            let walked = doc.parts().filter(|part| !part.is_kept && self.0.contains_key(&part.id));
            let is_new_thing = |(&index, &reference): (&usize, &u32)| reference > last_ref.0 && !doc.is_in_part(index);
            doc.fresh.borrow().iter().all(is_new_thing)
                && doc.parts().all(|part| !part.is_kept || new.0.contains_key(&part.id))
                && walked.into_iter().all(|part| self.lines(part).iter().map(gist).eq(new.lines(part).iter().map(gist)))
        };
        doc.docs().into_iter().filter(|doc| doc.has_kept_parts()).all(suffice_in)
    }
}

impl Doc {
    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.facts.extras.iter().flat_map(|extra| &extra.parts)
    }

    pub(crate) fn has_kept_parts(&self) -> bool {
        self.parts().any(|part| part.is_kept)
    }

    pub(crate) fn is_in_part(&self, index: usize) -> bool {
        self.node(index).is_some_and(|node| node.lineage().skip(1).any(|outer| !outer.extra().parts.is_empty()))
    }
}
