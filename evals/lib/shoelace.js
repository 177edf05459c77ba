// A settings page made of Shoelace's web components.

import { startHosted } from './hosted.js';
import { packed } from './pages.js';

const state = {
  name: 'Ada',
  languages: ['English', 'German'],
  digest: false,
  mentions: true,
  frequency: 'Daily',
  volume: 30,
  rating: 0,
  comment: '',
  folders: ['Invoices'],
};

const options = (names) => names.map((name) => `<sl-option value=${name}>${name}</sl-option>`).join('');
const item = (name, ...children) =>
  `<sl-tree-item ${children.length ? '' : `data-name="${name}"`}>${name}${children.join('')}</sl-tree-item>`;
const TREE = [
  item('Documents', item('Invoices'), item('Contracts', item('Signed'), item('Drafts'))),
  item('Photos', item('Family'), item('Travel', item('Iceland'), item('Peru'), item('Vietnam'))),
  item('Music', item('Albums'), item('Podcasts')),
];

const html = `<title>Settings</title>
<link rel=stylesheet href=/lib/cdn/themes/light.css>
<style>body{font:16px system-ui;max-width:44rem;margin:2rem auto}sl-tab-panel>*{display:block;margin-bottom:1rem}
  sl-switch,sl-rating{width:fit-content}</style>
<h1>Settings</h1>
<sl-tab-group>
  <sl-tab slot=nav panel=profile>Profile</sl-tab>
  <sl-tab slot=nav panel=alerts>Notifications</sl-tab>
  <sl-tab slot=nav panel=sync>Sync</sl-tab>
  <sl-tab slot=nav panel=feedback>Feedback</sl-tab>
  <sl-tab-panel name=profile>
    <sl-input id=name label="Display name"></sl-input>
    <sl-select id=languages label=Languages multiple hoist>
      ${options(['Arabic', 'English', 'French', 'German', 'Hindi', 'Japanese', 'Korean', 'Polish', 'Swahili'])}
    </sl-select>
  </sl-tab-panel>
  <sl-tab-panel name=alerts>
    <sl-switch id=digest>Email digest</sl-switch>
    <sl-switch id=mentions>Mentions</sl-switch>
    <sl-radio-group id=frequency label=Frequency>
      ${['Daily', 'Weekly', 'Monthly'].map((each) => `<sl-radio-button value=${each}>${each}</sl-radio-button>`).join('')}
    </sl-radio-group>
    <sl-range id=volume label="Alert volume" step=5></sl-range>
  </sl-tab-panel>
  <sl-tab-panel name=sync><p>Folders to keep on this device</p><sl-tree selection=multiple>${TREE.join('')}</sl-tree></sl-tab-panel>
  <sl-tab-panel name=feedback>
    <sl-rating id=rating label="Your rating"></sl-rating>
    <sl-textarea id=comment label=Comment></sl-textarea>
  </sl-tab-panel>
</sl-tab-group>
<sl-button id=ask variant=primary>Save</sl-button> <span role=status></span>
<sl-dialog label="Save the settings?">They apply to all your devices.
  <sl-button slot=footer id=cancel>Cancel</sl-button> <sl-button slot=footer id=confirm variant=primary>Confirm</sl-button>
</sl-dialog>
<script type=module>
  import '/lib/cdn/shoelace.js';
  const $ = (selector) => document.querySelector(selector);
  const leaves = [...document.querySelectorAll('[data-name]')];
  const fields = Object.keys(saved).map((id) => $('#' + id)).filter(Boolean);
  const property = (field) => (field.localName === 'sl-switch' ? 'checked' : 'value');
  for (const field of fields) field[property(field)] = saved[field.id];
  for (const leaf of leaves) leaf.selected = saved.folders.includes(leaf.dataset.name);
  $('#ask').onclick = () => $('sl-dialog').show();
  $('#cancel').onclick = () => $('sl-dialog').hide();
  $('#confirm').onclick = () => {
    const values = Object.fromEntries(fields.map((field) => [field.id, field[property(field)]]));
    const folders = leaves.filter((leaf) => leaf.selected).map((leaf) => leaf.dataset.name);
    save({ ...values, languages: [...values.languages].sort(), folders: folders.sort() });
    $('sl-dialog').hide();
    $('[role=status]').textContent = 'Saved';
  };
</script>`;

/** Gives `url`, `stop()` and `state()`, which is the settings as last saved. */
export const startShoelace = () =>
  startHosted({ folders: { lib: packed('@shoelace-style/shoelace@2.20.1') }, html, state });
