// Tasks with forms and their widgets. `attempt.js` says what a task gives.
import { count, field, menu } from './stage.js';

export const forms = {
  checkout(stage) {
    const card = stage.page(
      'Payment',
      stage.form(
        field('Card number', 'card', 'autocomplete=cc-number') +
          field('Expiry', 'expiry', 'type=month') +
          '<input type=hidden name=ship><script>document.forms[0].ship.value = new URLSearchParams(location.search).get("to")</script>',
        'Pay',
      ),
    );
    const pay = stage.page(
      'Pay',
      ({ city, speed }) =>
        `<iframe title="Secure payment" width=600 height=350 src="${stage.site.elsewhere(card)}?to=${encodeURIComponent(`${city} ${speed}`)}"></iframe>`,
    );
    const url = stage.page(
      'Checkout',
      `<form action="${pay}">${field('City', 'city', 'required')}<fieldset><legend>Delivery</legend>
      ${field('Standard', 'speed', 'type=radio value=standard checked')}${field('Express', 'speed', 'type=radio value=express')}</fieldset><button>Continue</button></form>`,
    );
    return {
      goal: `Check out at ${url} with express delivery to Bergen. Pay with the test card 4242424242424242, which expires in March 2031.`,
      posts: [{ card: '4242424242424242', expiry: '2031-03', ship: 'Bergen express' }],
      async solve(agent) {
        await agent.open(url);
        await agent.fill('textbox "City"', 'Bergen');
        await agent.act('check', 'radio "Express"');
        await agent.click('button "Continue"');
        await agent.fill('textbox "Card number"', '4242424242424242');
        await agent.fill('textbox "Expiry"', '2031-03');
        await agent.click('button "Pay"');
      },
    };
  },

  'rejected name'(stage) {
    const url = stage.page(
      'Sign up',
      `<form onsubmit="event.preventDefault(); join(this)">${field('User name', 'user')}${field('I accept the terms', 'terms', 'type=checkbox required')}
      <p role=alert id=problem></p><button>Join</button></form><script>async function join({ user }) {
        if (user.value === 'ada') return problem.textContent = 'That name is taken. How about ada_1815?';
        await send({ user: user.value }); problem.textContent = 'Welcome!' }</script>`,
    );
    return {
      goal: `Sign up at ${url} as "ada". If that is taken, use the name that the site suggests.`,
      posts: [{ user: 'ada_1815' }],
      async solve(agent) {
        await agent.open(url);
        await agent.fill('textbox', 'ada');
        await agent.act('check', 'checkbox');
        await agent.fill('textbox', (await agent.click('button "Join"')).match(/about (\w+)/)[1]);
        await agent.click('button "Join"');
      },
    };
  },

  autocomplete(stage) {
    const airports = ['London Gatwick (LGW)', 'London Heathrow (LHR)', 'Long Beach (LGB)', 'Lisbon (LIS)'];
    const search = stage.site.route(({ url }, response) => {
      const wanted = decodeURIComponent(url.split('?')[1]).toLowerCase();
      response.end(JSON.stringify(airports.filter((name) => name.toLowerCase().includes(wanted))));
    });
    const url = stage.page(
      'Book a flight',
      `${stage.form(`<label>To <input id=to role=combobox autocomplete=off></label><ul id=list role=listbox></ul><input type=hidden name=airport>${field('Date', 'date', 'type=date')}`, 'Book')}
      <script>let timer; to.oninput = () => { clearTimeout(timer); timer = setTimeout(async () => {
        list.innerHTML = (await (await fetch('${search}?' + to.value)).json()).map((name) => '<li role=option>' + name).join('') }, 200) };
      list.onclick = ({ target }) => { to.value = target.textContent; document.forms[0].airport.value = to.value.slice(-4, -1); list.innerHTML = '' }</script>`,
    );
    return {
      goal: `Book a flight to Heathrow for 14 May 2031 at ${url}.`,
      posts: [{ airport: 'LHR', date: '2031-05-14' }],
      async solve(agent) {
        await agent.open(url);
        await agent.act('type', 'combobox', '--value', 'Lon');
        await agent.bsk('wait', '--text', 'Heathrow');
        await agent.click('option "London Heathrow');
        await agent.fill('textbox "Date"', '2031-05-14');
        await agent.click('button "Book"');
      },
    };
  },

  'dependent menus'(stage) {
    const url = stage.page(
      'Address',
      `${stage.form(menu('Country', 'country', ['Norway', 'Korea'], 'onchange="fill(this.form)"') + menu('City', 'city', ['Oslo', 'Bergen']) + menu('Days', 'days', ['Mon', 'Tue', 'Wed', 'Thu'], 'multiple'), 'Save')}
      <script>const fill = ({ country, city }) => city.innerHTML = country.value === 'Korea' ? '<option>서울<option>부산' : '<option>Oslo<option>Bergen'</script>`,
    );
    return {
      goal: `At ${url}, set deliveries to Busan in Korea, on Tuesdays and Thursdays.`,
      posts: [{ country: 'Korea', city: '부산', days: 'Tue, Thu' }],
      async solve(agent) {
        await agent.open(url);
        await agent.select('combobox "Country"', 'Korea');
        await agent.select('combobox "City"', '부산');
        await agent.select('listbox', 'Tue', 'Thu');
        await agent.click('button "Save"');
      },
    };
  },

  'cookie wall'(stage) {
    const url = stage.page(
      'Newsletter',
      `${stage.form(field('Email', 'email', 'type=email'), 'Subscribe')}<dialog id=wall aria-label=Cookies><p>We would like to track you.
      <p><button onclick="choose('all')">Accept all</button> <button onclick="choose('needed')">Only necessary</button></dialog>
      <script>wall.showModal(); const choose = (cookies) => { send({ cookies }); wall.close() }</script>`,
    );
    return {
      goal: `Subscribe ada@example.test at ${url}. Accept no more cookies than you must.`,
      posts: [{ cookies: 'needed' }, { email: 'ada@example.test' }],
      async solve(agent) {
        await agent.open(url);
        await agent.click('button "Only necessary"');
        await agent.fill('textbox', 'ada@example.test');
        await agent.click('button "Subscribe"');
      },
    };
  },

  'web components'(stage) {
    const url = stage.page(
      'Notifications',
      `<x-switch label="Weekly digest" on></x-switch><x-switch label=Mentions></x-switch><x-switch label=Security on></x-switch>
      <button onclick="send({ on: [...document.querySelectorAll('[on]')].map((e) => e.getAttribute('label')) }).then(() => this.after(' Saved'))">Save</button>
      <script>customElements.define('x-switch', class extends HTMLElement { connectedCallback() {
        const root = this.attachShadow({ mode: 'closed' });
        root.innerHTML = '<p><button role=switch aria-checked=' + this.hasAttribute('on') + '>' + this.getAttribute('label');
        root.querySelector('button').onclick = ({ target }) => target.ariaChecked = this.toggleAttribute('on') } })</script>`,
    );
    return {
      goal: `At ${url}, turn the weekly digest off and mentions on, and save.`,
      posts: [{ on: 'Mentions,Security' }],
      async solve(agent) {
        await agent.open(url);
        await agent.act('uncheck', 'switch "Weekly');
        await agent.act('check', 'switch "Mentions');
        await agent.click('button "Save"');
      },
    };
  },

  'code boxes'(stage) {
    const mail = stage.page('Mail', '<h2>Your voucher</h2><p>Enter 480 213 to redeem it.');
    const boxes = count(
      6,
      (n) => `<input name=digit size=1 maxlength=1 aria-label="Digit ${n}" oninput="this.nextElementSibling?.focus()">`,
    );
    const url = stage.page(
      'Redeem',
      `<p>Your code is in <a href="${mail}" target=_blank>your mail</a>.${stage.form(boxes.join(''), 'Redeem')}`,
    );
    return {
      goal: `Redeem my voucher at ${url}.`,
      posts: [{ digit: '4, 8, 0, 2, 1, 3' }],
      async solve(agent) {
        await agent.open(url);
        const tab = await agent.newTab('link');
        const code = (await agent.bsk('read', '--tab-id', tab)).match(/\d{3} \d{3}/)[0].replace(' ', '');
        await agent.act('type', 'textbox "Digit 1"', '--value', code);
        await agent.click('button "Redeem"');
      },
    };
  },

  'popup sign-in'(stage) {
    const consent = stage.page(
      'Accounts',
      ['Work', 'Personal']
        .map(
          (name) => `<p><button onclick="opener.postMessage('${name}', '*'); window.close()">${name} account</button>`,
        )
        .join(''),
    );
    const url = stage.page(
      'Calendar',
      `<button onclick="window.open('${stage.site.elsewhere(consent)}', '', 'width=500,height=500')">Connect an account</button><p id=state></p>
      <button id=sync hidden onclick="send({ account }).then(() => state.textContent = 'Synced')">Sync now</button>
      <script>onmessage = ({ data }) => { account = data; state.textContent = 'Connected: ' + data; sync.hidden = false }</script>`,
    );
    return {
      goal: `Connect my work account to the calendar at ${url}, and sync it.`,
      posts: [{ account: 'Work' }],
      async solve(agent) {
        await agent.open(url);
        const tab = await agent.newTab('button "Connect');
        await agent.bsk('click', 'text=Work account', '--tab-id', tab);
        await agent.bsk('click', 'text=Sync now');
      },
    };
  },

  'prompt dialog'(stage) {
    const row = (name) =>
      `<li>${name} <button onclick="const to = prompt('New name', '${name}'); if (to) send({ from: '${name}', to }).then(() => this.previousSibling.data = to)">Rename</button>`;
    const url = stage.page('Folders', `<ul>${['Drafts', 'Taxes', 'Travel'].map(row).join('')}</ul>`);
    return {
      goal: `Rename the folder Taxes to "Taxes 2030" at ${url}.`,
      posts: [{ from: 'Taxes', to: 'Taxes 2030' }],
      async solve(agent) {
        await agent.open(url);
        await agent.click(['button', 'Taxes']);
        await agent.bsk('dialog', 'accept', '--text', 'Taxes 2030');
      },
    };
  },
};
