// Tasks that find something among many. `attempt.js` says what a task gives.
import { count, field, table } from './stage.js';

const INVOICES = count(120, (n) => [
  `INV-${1000 + n}`,
  `Customer ${(n * 7) % 23}`,
  (n * 37) % 500,
  n % 17 ? 'Paid' : 'Overdue',
]);

export const data = {
  'paged table'(stage) {
    const url = stage.page(
      'Invoices',
      ({ page = 1 }) =>
        table(['Number', 'Customer', 'Amount', 'State'], INVOICES.slice(page * 30 - 30, page * 30)) +
        `<p>Page ${Number(page)} of 4 ${page < 4 ? `<a href="?page=${Number(page) + 1}">Next</a>` : ''}${stage.answer('Overdue total')}`,
    );
    return {
      goal: `Add up the amounts of all overdue invoices at ${url}, and submit the total there.`,
      posts: [{ answer: String(INVOICES.reduce((sum, row) => sum + (row[3] === 'Overdue' ? row[2] : 0), 0)) }],
      async solve(agent) {
        await agent.open(url);
        let total = 0;
        do {
          const { rows } = JSON.parse(await agent.bsk('--json', 'extract', 'table'));
          for (const [, , amount, state] of rows) total += state === 'Overdue' ? Number(amount) : 0;
        } while ((await agent.look('--interactive')).all('link "Next"').length && (await agent.click('link "Next"')));
        await agent.fill('textbox', total);
        await agent.click('button "Submit"');
      },
    };
  },

  'one row of many'(stage) {
    const remove = (n) =>
      `<button onclick="if (confirm('Remove member ${n}?')) send({ removed: ${n} }).then(() => this.closest('tr').remove())">Remove</button>`;
    const url = stage.page(
      'Members',
      table(
        ['Name', 'Email', ''],
        count(1500, (n) => [`Member ${n}`, `m${(n * 7919) % 10007}@example.test`, remove(n)]),
      ),
    );
    const email = `m${(1234 * 7919) % 10007}@example.test`;
    return {
      goal: `Remove the member ${email} at ${url}.`,
      posts: [{ removed: '1234' }],
      async solve(agent) {
        await agent.open(url);
        await agent.look('--find', email);
        await agent.click(['button', email]);
        await agent.bsk('dialog', 'accept');
      },
    };
  },

  'bulk action'(stage) {
    const mails = count(12, (n) => [
      `<input type=checkbox name=archived value=${n} aria-label=Select>`,
      n % 4 ? `Colleague ${n}` : 'Deals Weekly',
      `Subject ${n}`,
    ]);
    const url = stage.page('Inbox', stage.form(table(['', 'From', 'Subject'], mails), 'Archive'));
    return {
      goal: `Archive all mail from Deals Weekly at ${url}, in one go.`,
      posts: [{ archived: '4, 8, 12' }],
      async solve(agent) {
        const boxes = (await agent.open(url)).all('checkbox', 'Deals Weekly');
        await agent.bsk('batch', ...boxes.map(({ ref }) => `check ${ref}`), 'click text=Archive');
      },
    };
  },

  'endless feed'(stage) {
    const url = stage.page(
      'Feed',
      `<div id=feed></div><p id=end>Loading…</p><script>let n = 0; new IntersectionObserver(([{ isIntersecting }]) => { if (isIntersecting) for (let i = 0; i < 10; i++)
      feed.insertAdjacentHTML('beforeend', '<p style="height:120px">Post ' + ++n + (n === 34 ? ' about otters' : ' about work') + ' <button onclick="send({ liked: ' + n + ' }); this.textContent = \\'Liked\\'">Like</button>') }).observe(end)</script>`,
    );
    return {
      goal: `Like the post about otters in the feed at ${url}.`,
      posts: [{ liked: '34' }],
      async solve(agent) {
        await agent.open(url);
        for (let turn = 0; turn < 9 && !(await agent.look('--find', 'otters')).all('button', 'otters').length; turn++)
          await agent.bsk('wheel', '--delta-y', 3000);
        await agent.click(['button', 'otters']);
      },
    };
  },

  'virtual list'(stage) {
    const url = stage.page(
      'Parcels',
      `<div id=port style="height:300px;overflow:auto"><div style="height:15000px;position:relative" id=rows></div></div><script>
      rows.innerHTML = '<div style="position:absolute"><span></span> <button onclick="send({ held: this.parentNode.n }).then(() => port.after(\\'Held\\'))">Hold</button></div>'.repeat(12);
      (port.onscroll = () => [...rows.children].forEach((row, i) => { row.n = Math.floor(port.scrollTop / 30) + i + 1;
        row.style.top = (row.n - 1) * 30 + 'px'; row.firstChild.textContent = 'Parcel ' + row.n }))()</script>`,
    );
    return {
      goal: `Put parcel 347 on hold at ${url}.`,
      posts: [{ held: '347' }],
      async solve(agent) {
        await agent.open(url);
        await agent.act('wheel', 'scrollable', '--delta-y', 342 * 30);
        await agent.click(['button', 'Parcel 347']);
      },
    };
  },

  'search and compare'(stage) {
    const lamps = { Arc: [89, 0], Birch: [64, 0], Cone: [72, 5], Dune: [95, 2] };
    const url = stage.page('Shop', ({ q, item }) => {
      if (lamps[item])
        return `<h2>${item} lamp</h2><p>${lamps[item][1] || 'None'} in stock${stage.form(`<input type=hidden name=item value=${item}>${field('Quantity', 'quantity', 'type=number value=1')}`, 'Order')}`;
      const hits = Object.entries(/lamp/i.test(q) ? lamps : {}).map(
        ([name, [price]]) => `<li><a href="?item=${name}">${name} lamp</a> €${price}`,
      );
      return `<form><input type=search name=q aria-label=Search></form><ul>${hits.join('')}</ul>`;
    });
    return {
      goal: `At ${url}, order two of the cheapest lamp that is in stock.`,
      posts: [{ item: 'Cone', quantity: '2' }],
      async solve(agent) {
        await agent.open(url);
        await agent.fill('searchbox', 'lamp');
        await agent.bsk('press', 'Enter');
        const price = ({ line }) => line.match(/€(\d+)/)[1];
        for (const { name } of (await agent.look()).all('link').toSorted((a, b) => price(a) - price(b))) {
          if (!(await agent.click(`link "${name}"`)).includes('None in stock')) break;
          await agent.bsk('navigate', 'back');
        }
        await agent.fill('spinbutton', 2);
        await agent.click('button "Order"');
      },
    };
  },

  'long article'(stage) {
    const section = (n) =>
      `<h2>Section ${n}</h2><p>${'The parties agree to the usual terms. '.repeat(25)}${n === 71 ? 'The notice period is 45 days.' : ''}`;
    const url = stage.page(
      'Contract',
      `<article>${count(90, section).join('')}</article>${stage.answer('Notice period, in days')}`,
    );
    return {
      goal: `Find the notice period in the contract at ${url}, and submit it at the end of that page.`,
      posts: [{ answer: '45' }],
      async solve(agent) {
        await agent.open(url);
        const { text } = await agent.look('--find', 'notice period');
        await agent.fill('textbox', text.match(/is (\d+) days/)[1]);
        await agent.bsk('press', 'Enter');
      },
    };
  },

  'hover menu'(stage) {
    const billing = stage.page('Billing', stage.form(field('VAT number', 'vat'), 'Save'));
    const url = stage.page(
      'Console',
      `<style>nav ul{display:none}nav div:hover ul{display:block}</style><nav><div>Account<ul><li><a href="#">Profile</a><li><a href="${billing}">Billing</a></ul></div></nav>`,
    );
    return {
      goal: `Set the VAT number to NO999888777 in the billing settings of ${url}.`,
      posts: [{ vat: 'NO999888777' }],
      async solve(agent) {
        await agent.open(url);
        await agent.act('hover', 'hoverable');
        await agent.click('link "Billing"');
        await agent.fill('textbox', 'NO999888777');
        await agent.click('button "Save"');
      },
    };
  },

  kanban(stage) {
    const card = (name) => `<p draggable=true ondragstart="held = this">${name}</p>`;
    const column = (
      name,
      cards,
    ) => `<section aria-label=${name} style="flex:1;min-height:200px" ondragover="event.preventDefault()"
      ondrop="this.append(held); send({ card: held.textContent, to: '${name}' })"><h2>${name}</h2>${cards.map(card).join('')}</section>`;
    const url = stage.page(
      'Board',
      `<div style="display:flex">${column('Planned', ['Fix login', 'Write docs'])}${column('Doing', ['Ship'])}${column('Finished', [])}</div>`,
    );
    return {
      goal: `On the board at ${url}, move "Ship" to Finished and then "Write docs" to Doing.`,
      posts: [
        { card: 'Ship', to: 'Finished' },
        { card: 'Write docs', to: 'Doing' },
      ],
      async solve(agent) {
        await agent.open(url);
        await agent.act('drag', 'draggable "Ship"', '--to', 'text=Finished');
        await agent.act('drag', 'draggable "Write docs"', '--to', 'text=Doing');
      },
    };
  },
};
