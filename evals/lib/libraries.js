// Pages that are built on other people's libraries. Each editor's page has `model()`, which gives its own text.

import { packageFolder } from './pages.js';

const MODULES = {
  '@codemirror/commands': 'dist/index.js',
  '@codemirror/language': 'dist/index.js',
  '@codemirror/state': 'dist/index.js',
  '@codemirror/streamparser': 'dist/index.js',
  '@codemirror/view': 'dist/index.js',
  '@lezer/common': 'dist/index.js',
  '@lezer/highlight': 'dist/index.js',
  '@lezer/lr': 'dist/index.js',
  '@marijn/find-cluster-break': 'src/index.js',
  crelt: 'index.js',
  orderedmap: 'dist/index.js',
  'prosemirror-model': 'dist/index.js',
  'prosemirror-schema-basic': 'dist/index.js',
  'prosemirror-state': 'dist/index.js',
  'prosemirror-transform': 'dist/index.js',
  'prosemirror-view': 'dist/index.js',
  'style-mod': 'src/style-mod.js',
  'w3c-keyname': 'index.js',
};

export function libraries(site) {
  const from = (name, file) => `${site.folder(name.replace('/', '-'), packageFolder(name))}/${file}`;
  const script = (name, file) => `<script src="${from(name, file)}"></script>`;
  const style = (name, file) => `<link rel=stylesheet href="${from(name, file)}">`;
  const module = (source) => {
    const imports = Object.fromEntries(Object.entries(MODULES).map(([name, file]) => [name, from(name, file)]));
    return `<script type=importmap>${JSON.stringify({ imports })}</script><script type=module>${source}</script>`;
  };
  const quoted = JSON.stringify;
  const editors = {
    Quill: (text) => `${style('quill', 'dist/quill.snow.css')}${script('quill', 'dist/quill.js')}<div id=e></div>
      <script>const quill = new Quill(e, { theme: 'snow' }); quill.setText(${quoted(text)}); model = () => quill.getText().slice(0, -1)</script>`,
    ProseMirror: (text) =>
      `${style('prosemirror-view', 'style/prosemirror.css')}<div id=e></div>${module(`
      import { schema } from 'prosemirror-schema-basic'; import { EditorState } from 'prosemirror-state'; import { EditorView } from 'prosemirror-view';
      const doc = schema.node('doc', null, ${quoted(text)}.split('\\n').map((line) => schema.node('paragraph', null, schema.text(line))));
      const view = new EditorView(e, { state: EditorState.create({ doc }) });
      window.model = () => view.state.doc.content.content.map((block) => block.textContent).join('\\n')`)}`,
    CodeMirror5: (
      text,
    ) => `${style('codemirror', 'lib/codemirror.css')}${script('codemirror', 'lib/codemirror.js')}<div id=e></div>
      <script>const mirror = CodeMirror(e, { value: ${quoted(text)}, lineNumbers: true }); model = () => mirror.getValue()</script>`,
    CodeMirror6: (doc) =>
      `<style>.cm-editor{height:300px}</style><div id=e></div>${module(`
      import { defaultKeymap } from '@codemirror/commands'; import { EditorView, keymap, lineNumbers } from '@codemirror/view';
      const view = new EditorView({ parent: e, doc: ${quoted(doc)}, extensions: [keymap.of(defaultKeymap), lineNumbers()] });
      window.model = () => String(view.state.doc)`)}`,
    Monaco: (text) => `${script('monaco-editor', 'min/vs/loader.js')}<div id=e style="height:300px"></div>
      <script>require.config({ paths: { vs: '${from('monaco-editor', 'min/vs')}' } });
      require(['vs/editor/editor.main'], () => { const editor = monaco.editor.create(e, { value: ${quoted(text)}, language: 'c' }); model = () => editor.getValue() })</script>`,
  };
  return { script, style, editors };
}
