// The bits of a node in a walk. `facts.rs` in core/dom says what they mean.

/** @param {number} first */
function bits(first) {
  return Array.from({ length: 12 }, (_, index) => 1 << (first + index));
}

export const [TEXT, BLOCK, UNSEEN, HIDDEN, ON_SCREEN, BESIDE, POINTER, HANDLER, PRE, FOCUSED, CHECKED, MIXED] = bits(0);
export const [DISABLED, INVALID, EDITABLE, HOVER, HREF, SPACED, FADED, CODE, BOLD, STRUCK, ALIKE, TICKING] = bits(12);
export const [ON_TOP, GRAB, INERT, FOCUSABLE, IN_GRAB, IN_POINTER, PART] = bits(24);
