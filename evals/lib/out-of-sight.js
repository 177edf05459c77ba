// Tests that hold both headless and on a display: work goes on where nobody looks.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { PNG } from 'pngjs';
import { sized } from './world.js';

export function testOutOfSight(world) {
  const { site } = world;
  const HIDINGS = {
    'a covered window': () => world.person.openWindow(['about:blank'], { state: 'maximized' }),
    'a minimised window': (agent) => world.person.chrome('windows.update', agent.window, { state: 'minimized' }),
    'a background tab': (agent) => world.person.chrome('tabs.create', { windowId: agent.window, url: 'about:blank' }),
  };
  for (const [name, hide] of Object.entries(HIDINGS)) {
    test(`everything works in ${name}`, async () => {
      const agent = await world.session('--no-focus');
      await agent.text('screenshot', '--out', 'a.png');
      await hide(agent);
      const framed = site.elsewhere(site.page('<a href="#" onclick="log(\'framed\')">In</a>'));
      await agent.text(
        'navigate',
        site.page(`<input><button onmouseenter="log('hover')" onclick="document.body.style.background = document.querySelector('input').value">Paint</button>
        <iframe src="${framed}"></iframe><div style="height:2000px"></div>`),
      );
      site.take();
      await agent.text('hover', 'button');
      await agent.text('click', 'a');
      for (const [colour, pixel, ...flags] of [
        ['red', [255, 0, 0]],
        ['blue', [0, 0, 255]],
        ['lime', [0, 255, 0], '--full-page'],
      ]) {
        await agent.text('fill', 'input', '--value', colour);
        await agent.text('click', 'button', '--no-changes');
        const { data } = PNG.sync.read(readFileSync(await agent.text('screenshot', '--out', 'a.png', ...flags)));
        assert.deepEqual([...data.subarray(0, 3)], pixel);
      }
      assert.deepEqual(site.take().slice(0, 2), ['hover', 'framed']);
      const window = await world.person.chrome('windows.get', agent.window, { populate: true });
      assert.deepEqual(
        [window.state === 'minimized', window.tabs[0].active],
        [name.includes('minimised'), !name.includes('background')],
      );
    });

    test(`a wheel goes its whole distance in ${name}, which draws its frames`, async () => {
      const agent = await world.session('--no-focus');
      await agent.text('navigate', site.page('<div style="height:9000px">Tall</div>'));
      await hide(agent);
      for (const place of [400, 800, 1200, 1600, 2000]) {
        assert.match(await agent.text('wheel', '--delta-y', 400), new RegExp(`scrolled to y=${place} `));
        assert.equal(await agent.value('scrollY'), place);
      }
      // At one frame a second, this would outlast the command.
      const frames = 'for (let left = 60; left--; ) await new Promise(requestAnimationFrame)';
      await agent.text('evaluate', frames, '--timeout', '20s');
    });
  }

  const [sessions, clicks] = sized([3, 10], [8, 50]);
  test(`${sessions} parallel sessions without the focus lose none of ${sessions * clicks} clicks`, async () => {
    const url = site.page('<script>clicks = 0</script><button onclick="clicks++">Go</button>');
    const count = async () => {
      const agent = await world.session('--no-focus');
      await agent.text('batch', `navigate ${url}`, ...Array(clicks).fill('click button --no-changes'));
      return agent.value('clicks');
    };
    assert.deepEqual(await Promise.all(Array.from({ length: sessions }, count)), Array(sessions).fill(clicks));
  });
}
