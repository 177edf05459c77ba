// Brings up every screen of the extension in turn, with something in it.

export const LANGUAGES = ['en', 'zh-CN', 'ko'];

/** The options of a world whose browser speaks this language. */
export const speaking = (language) => ({
  chrome: [`--lang=${language}`, '--silent-debugger-extension-api'],
  env: { LANGUAGE: language.replace('-', '_') },
});

const INVOICES = `<title>Invoices</title><style>
  body { margin: 0; font: 20px system-ui; color: #223; background: #fff } h1 { margin: 0; padding: 36px 40px; background: #134e4a; color: #fff }
  table { margin: 24px 40px; width: 88%; border-collapse: collapse } td { padding: 16px 8px; border-bottom: 1px solid #ccd }
  button, input { padding: 8px 16px; font: inherit } label { margin: 48px }</style><h1>Invoices</h1>
  <table><tr><td>Paper and toner<td>$84.00<td>Paid<tr><td>Hosting, March<td>$120.00<td><button>Pay invoice</button>
  <tr><td>Desk lamps<td>$62.50<td>Due in April</table><label>Reference <input></label>`;

const CHECKOUT = `<body style="margin:40px;font:18px system-ui"><h1>Checkout</h1><form method=post action=/orders>
  <p><label>Item <input name=item value="Desk lamp"></label> <label>Sum <input name=sum value=62.50></label>
  <p><label>Password <input type=password name=password></label><p><button style="font:inherit">Place order</button></form>`;

/** The guard's prompts. Its session stays, so that later screens show a scope and what is remembered. */
async function guardTour({ person, bsk, home }, on, answer) {
  await person.set({ guarded: true });
  const scope = ['--sites', 'wiki.localhost,bücher.example', '--write', 'store.localhost'];
  const open = () =>
    bsk.json('open', on('store', CHECKOUT), '--name', 'Buyer', '--reason', 'Order a desk lamp', ...scope);
  const agent = home.with({ BSK_SESSION: (await answer('scope', open, null, '#always')).session_id });
  await person.set({ guarded: false });
  await answer('widen', () =>
    agent.text('session', 'allow', 'pay.example', '--write', '--reason', 'To pay for the lamp'),
  );
  const give = async (prompt) => {
    await prompt.click('#note');
    await prompt.type('correct horse');
    await prompt.click('#keep');
  };
  await answer('secret', () => agent.text('fill', 'text=Password', '--secret', 'password'), give);
  await answer('change', () => agent.text('click', 'button'));
}

/** `visit` gets each screen's name, its view, its width, and its height unless that follows from its content. */
export async function tour(world, visit) {
  const { person, site, bsk } = world;
  const on = (host, html) => site.elsewhere(site.page(html), `${host}.localhost`);
  const answer = async (name, start, meanwhile, button = '#yes') => {
    const { prompt, ended } = await world.asked(start);
    await prompt.until('!yes.disabled');
    await visit(name, prompt, 400, (await prompt.evaluate('outerHeight')) - 80);
    await meanwhile?.(prompt);
    await prompt.click(button);
    return ended;
  };
  await person.rule({
    'bank.localhost': 'block',
    'bücher.example': 'allow',
    '은행.localhost': 'ask',
    'sso.localhost': 'ask',
    'store.localhost': 'confirm',
    'wiki.localhost': 'read',
    broker: 'block',
  });
  const { tabs } = await person.openWindow([on('shop', '<title>Checkout: 3 items</title><input>'), site.page('')]);
  const agent = await world.session(
    '--width',
    1000,
    '--height',
    700,
    '--name',
    'Bookkeeper',
    '--reason',
    'Pay the invoices that are due in March',
  );
  const { tab_id: own } = await agent.json('navigate', on('billing', INVOICES));
  await agent.text('batch', 'observe', 'fill input --value 0317', 'click text=Pay');

  const panel = await person.panel();
  await panel.until('document.querySelector(".picture img").naturalWidth');
  await visit('panel', panel, 360, 640);
  await agent.text('batch', 'route add /api/rates --status 503', 'video start');
  await panel.until('document.querySelector(".video").checkVisibility()');
  await visit('debugging', panel, 360, 640);
  await agent.text('batch', 'route clear', 'video stop --out tour.mp4');
  await answer('site', () => agent.text('navigate', on('은행', '')));
  await agent.run('navigate', on('bank', ''));
  await answer('borrow', () => agent.text('tab', 'borrow', tabs[0], '--reason', 'To finish the order that you began'));
  await agent.text('tab', 'return', tabs[0]);
  await answer('in place', () => agent.text('tab', 'borrow', tabs[0], '--in-place'));
  await agent.text('tab', 'return', tabs[0]);
  await agent.text('navigate', on('billing', INVOICES));
  await agent.text('evaluate', '1');
  const help = [
    '--title',
    'Confirm the payment',
    '--prompt',
    'The bank has sent a code to your phone. Please enter it.',
  ];
  await answer(
    'help',
    () => agent.text('request-help', ...help),
    async () => {
      await panel.until('document.querySelector("#requests .yes:enabled")');
      await visit('waiting', panel, 360, 640);
      const go = (host) => person.chrome('tabs.update', own, { url: on(host, '') });
      await answer('pass', async () => void (await go('sso')));
      const blocked = await person.viewOf(own);
      await blocked.until('location.hostname === "sso.localhost"');
      await go('bank');
      await blocked.until('document.querySelector("strong")?.textContent === "bank.localhost"');
      await visit('blocked', blocked, 600, 380);
      await go('billing');
    },
  );
  await panel.close();
  await guardTour(world, on, answer);
  await answer('record', () => bsk.text('record', 'start', '--purpose', 'Add a new supplier'));

  const openNews = () =>
    person.openWindow([on('news', '<title>News</title><h1>News</h1><p style="height:900px">Today')]);
  const news = await person.viewOf((await openNews()).tabs[0]);
  await (await person.popup()).click('#point');
  await news.until('document.querySelector("bsk-picker")');
  await news.click('h1');
  const note = await person.view('/note.html');
  await note.until('!document.body.hidden');
  await visit('note', note, 400, 320);
  await note.type('Summarise this');
  await note.click('#send');

  await person.order(agent.id, 'take-over');
  await openNews();
  const popup = await person.popup();
  await visit('popup', popup, 360);

  await popup.click('#capture');
  const preview = await person.view('/preview.html');
  await preview.until('!picture.hidden');
  await visit('preview', preview, 600, 260);
  await bsk.text('daemon', 'stop');
  await popup.evaluate('document.querySelector("#open-relay").click(); code.value = "1"; pair.click()');
  await popup.until('!advice.hidden && !failure.hidden');
  await visit('relay', popup, 360);
  const options = await person.options();
  await options.until('stories.firstChild');
  await visit('options', options, 760, 1300);
  await options.click('#clear');
  await visit('question', options, 600, 260);
}
