// The person in the soak: they have tabs, answer prompts, flip switches and close things.

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { until } from '../lib/until.js';
import { PAGE } from './worker.js';

export class Owner {
  constructor(world, ledger) {
    Object.assign(this, { world, ledger });
  }

  async moveIn() {
    const { person, site } = this.world;
    await person.rule({ 'pay.localhost': 'confirm' });
    // The worker is stopped at any moment, so the browser is watched from the popup.
    this.popup = await person.popup();
    const pages = (window) => [1, 2, 3, 4].map((n) => site.page(`<title>Own ${window}${n}</title>${PAGE}`));
    const [first, second] = [await person.openWindow(pages('A')), await person.openWindow(pages('B'))];
    // A tab that is never lent keeps each window open.
    for (const { id } of [first, second])
      await this.chrome('tabs.create', { windowId: id, url: site.page('<title>Stays</title>') });
    await this.chrome('tabs.update', first.tabs[0], { pinned: true });
    const group = await this.chrome('tabs.group', {
      tabIds: second.tabs.slice(1, 3),
      createProperties: { windowId: second.id },
    });
    await this.chrome('tabGroups.update', group, { title: 'Trip', color: 'green' });
    await until(async () => (await this.chrome('tabs.query', { title: 'Stays' })).length === 2);
    await this.popup.evaluate(
      `moves = []; chrome.tabs.onAttached.addListener((tab, { newWindowId }) => moves.push({ tab, window: newWindowId }))`,
    );
    this.before = await this.layout();
    return this;
  }

  chrome(api, ...args) {
    return this.popup.evaluate(`chrome.${api}(...${JSON.stringify(args)})`);
  }

  /** Every tab of the browser. A tab that was closed with an Agent Window comes back with a new id. */
  async layout() {
    const [tabs, groups] = [await this.chrome('tabs.query', {}), await this.chrome('tabGroups.query', {})];
    const line = ({ windowId, index, url, pinned, groupId }) => {
      const group = groups.find(({ id }) => id === groupId);
      return [windowId, index, url, pinned, group?.title, group?.color].join(' ');
    };
    return tabs.map(line).toSorted();
  }

  async checkLayout() {
    const isAsBefore = async () => isDeepStrictEqual(await this.layout(), this.before);
    if (await until(isAsBefore, 20_000).catch(() => false)) return;
    const now = await this.layout();
    const only = (these, others) => these.filter((line) => !others.includes(line)).join('\n  ');
    this.ledger.breach(
      `tabs are lost, misplaced or left behind. Missing:\n  ${only(this.before, now)}\nFound:\n  ${only(now, this.before)}`,
    );
    this.before = now;
  }

  async anyTab(dice) {
    return dice.pick(
      await until(async () => this.chrome('tabs.query', { title: 'Own *' }).then((tabs) => tabs.length && tabs)),
    );
  }

  /** Until the signal, allows most requests and refuses a few. */
  async answer(dice, signal) {
    const { person } = this.world;
    for (; !signal.aborted; await sleep(100)) {
      for (const { targetId } of await person.targets('/prompt.html')) {
        const prompt = await person.attach(targetId).catch(() => null);
        const ready =
          'document.querySelector("#yes")?.disabled === false && !document.body.hidden && document.body.innerText';
        const text = await prompt?.evaluate(ready).catch(() => null);
        const isAllowed = text && dice.below(12) > 0;
        if (isAllowed) this.ledger.allowed.push({ text, at: Date.now() });
        if (text)
          await prompt.evaluate(`${isAllowed ? 'yes' : 'no'}.focus()`).then(
            () => prompt.press('Enter'),
            () => {},
          );
        await prompt?.detach();
      }
    }
  }

  /** Sends what the popup's button would, again if the worker was stopped. */
  order(op, session) {
    const intent = JSON.stringify({ op, session, note: '' });
    return this.popup.until(`chrome.runtime.sendMessage(${intent}).then((answer) => answer && 'ok' in answer)`);
  }

  /** A session that ends in a pause leaves its own tabs to the person. */
  async closeInherited(windowId) {
    const isInherited = ({ url }) => !this.before.some((line) => line.includes(` ${url} `)) || url === 'about:blank';
    const tabs = await this.chrome('tabs.query', { windowId });
    for (const { id } of tabs.filter(isInherited)) await this.chrome('tabs.remove', id).catch(() => {});
  }

  /** The saved settings tell when confirmation was off. */
  async flip(id) {
    const isOn = async () => (await this.chrome('storage.local.get', 'settings')).settings?.[id] ?? true;
    const wasOn = await isOn();
    if (id === 'confirm_borrow' && wasOn) this.ledger.unasked.push({ from: Date.now(), to: Infinity });
    // By keyboard, since the switches move as sessions come and go.
    await this.popup.until(`${id}.focus(), document.activeElement === ${id} && ${id}.checked === ${wasOn}`);
    await this.popup.press(' ');
    await until(async () => (await isOn()) !== wasOn);
    if (id === 'confirm_borrow' && !wasOn) this.ledger.unasked.at(-1).to = Date.now();
  }
}
