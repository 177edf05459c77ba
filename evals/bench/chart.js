// The README's chart: our time as a share of agent-browser's.

import { number } from '../lib/stats.js';

const [LEFT, BAR, STEP, TOP] = [210, 360, 28, 40];

/** Takes rows of a name, our milliseconds and theirs. */
export function chart(rows) {
  const unit = BAR / Math.max(1, ...rows.map(([, own, theirs]) => own / theirs));
  const bottom = TOP + rows.length * STEP;
  const bar = ([name, own, theirs], index) => {
    const y = TOP + index * STEP;
    return `<text x="${LEFT - 10}" y="${y + 14}" text-anchor="end">${name}</text>
<rect x="${LEFT}" y="${y}" width="${((unit * own) / theirs).toFixed(1)}" height="19" rx="3"/>
<text x="${LEFT + BAR + 12}" y="${y + 14}"><tspan font-weight="600">${(own / theirs).toFixed(2)}×</tspan> ${number(own)} / ${number(theirs)} ms</text>`;
  };
  const line = (LEFT + unit).toFixed(1);
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 ${bottom + 6}" font-family="system-ui, sans-serif" font-size="13">
<style>text{fill:#1d1d27}rect{fill:#6a5cf5}#page{fill:#fff}line{stroke:#8d8da0}@media(prefers-color-scheme:dark){text{fill:#ececf3}#page{fill:#17171d}}</style>
<rect id="page" width="100%" height="100%" rx="8"/>
<text x="12" y="24" font-weight="600">Time of bsk; shorter is better</text>
<text x="${line}" y="24" text-anchor="middle">agent-browser</text>
${rows.map(bar).join('\n')}
<line x1="${line}" x2="${line}" y1="${TOP - 8}" y2="${bottom}" stroke-dasharray="4 3"/>
</svg>
`;
}
