// Runs in the page's own world, on the field of a code editor or a terminal, and gives the text that its library holds.
// It gives nothing if the library's object is out of reach. It is then called once more, with all objects of the page.

/**
 * @this {any}
 * @param {boolean} isWhole Whether a terminal's scrollback is wanted.
 * @param {any[] | undefined} objects
 */
// oxlint-disable-next-line no-unused-vars
function modelText(isWhole, objects) {
  const [terminal, monaco] = [this.closest('.xterm'), this.closest('.monaco-editor')];
  const content = this.closest('.cm-content');
  const view = content?.cmTile?.root?.view ?? content?.cmView?.rootView?.view ?? content?.cmView?.view;
  if (view) return String(view.state.doc);
  const editor =
    this.closest('.CodeMirror')?.CodeMirror ??
    this.closest('.ace_editor')?.env?.editor ??
    Reflect.get(window, 'monaco')
      ?.editor?.getEditors?.()
      .find((/** @type {any} */ each) => monaco && each.getDomNode() === monaco);
  if (editor) return editor.getValue();
  if (!terminal && !monaco) return null;

  const FOUND = Symbol.for('bsk.model');
  /** @type {(object: any, name: string) => any} A getter of the page's must not run. */
  const own = (object, name) => Object.getOwnPropertyDescriptor(object, name)?.value;
  /** @param {any} object */
  const isModel = (object) => {
    try {
      if (terminal) return own(object, 'element') === terminal && own(object, '_bufferService');
      return own(object, '_domElement') === monaco.parentElement && object.getValue && object.getDomNode() === monaco;
    } catch {
      return false;
    }
  };
  if (objects) Object.defineProperty(this, FOUND, { value: objects.find(isModel) ?? null, configurable: true });
  const model = this[FOUND];
  if (!model || !terminal) return model && model.getValue();

  const { lines, ybase } = model.buffer;
  let text = '';
  for (let row = isWhole ? 0 : ybase; row < lines.length; row++) {
    const goesOn = row + 1 < lines.length && lines.get(row + 1).isWrapped;
    text += lines.get(row).translateToString(true) + (goesOn ? '' : '\n');
  }
  return text.trimEnd();
}
