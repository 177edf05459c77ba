// A scripted agent. It knows a page only by what `bsk observe` prints, and acts only through `bsk`.

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const CONTROL = new RegExp(
  String.raw`(@e\d+) (\w+)(?: (${QUOTED}))?((?: \[[^\]]*\]| \w+=${QUOTED}(?:,${QUOTED})*)*)`,
  'g',
);

/** What an observation says. */
class Seen {
  constructor(text) {
    this.text = text;
    this.lines = text.split('\n').slice(1);
    /** Each has its `ref`, `role`, `name`, `states` and `value`, the whole of that as `text`, and its `line`. */
    this.controls = this.lines.flatMap((line, row) =>
      [...line.matchAll(CONTROL)].map(([whole, ref, role, name = '""', states]) => ({
        ref,
        role,
        name: JSON.parse(name),
        states,
        value: JSON.parse(states.match(`value=(${QUOTED})`)?.[1] ?? '""'),
        text: whole.slice(ref.length + 1),
        line,
        row,
      })),
    );
    /** The text of each line, outside its controls. */
    this.words = this.lines.map((line) =>
      [...line.replace(CONTROL, '').matchAll(new RegExp(QUOTED, 'g'))].map(([each]) => JSON.parse(each)).join(' '),
    );
  }

  /** The controls that start like `button "Save"`, or match a pattern, on lines that have `near`. */
  all(like, near = '') {
    const fits = ({ text }) => (like instanceof RegExp ? like.test(text) : text.startsWith(like));
    return this.controls.filter((control) => fits(control) && control.line.includes(near));
  }

  ref(like, near) {
    const [first] = this.all(like, near);
    if (!first) throw new Error(`no ${like}${near ? ` near ${near}` : ''} in\n${this.text}`);
    return first.ref;
  }
}

export class Reader {
  /** `bsk` runs a command that must succeed, and gives its output. */
  constructor(bsk) {
    this.bsk = bsk;
  }

  read(observation) {
    return (this.seen = new Seen(observation));
  }

  async look(...flags) {
    return this.read(await this.bsk('observe', ...flags));
  }

  /** Acts on a control, and looks again first if the last look did not show it. `like` may be a pair for `Seen.all`. */
  async act(command, like, ...flags) {
    const wanted = [like].flat();
    const seen = this.seen?.all(...wanted).length ? this.seen : await this.look();
    const out = await this.bsk(command, seen.ref(...wanted), ...flags);
    if (command !== 'fill' && command !== 'check') this.seen = null;
    return out;
  }

  click(like, ...flags) {
    return this.act('click', like, ...flags);
  }

  fill(like, value) {
    return this.act('fill', like, '--value', value);
  }

  select(like, ...values) {
    return this.act('select', like, ...values.flatMap((value) => ['--value', value]));
  }
}
