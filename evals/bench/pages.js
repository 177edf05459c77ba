// The benchmark's own pages.

export const FIELDS = ['Name', 'Company', 'Street', 'City', 'Phone', 'Email'];

export const COUNTER =
  '<p><button id="add" onclick="count.textContent++">Add one</button> Items: <span id="count">0</span></p>';

export const SMALL = `<title>Order</title><nav><a href="#">Home</a> <a href="#">Orders</a> <a href="#">Help</a></nav>
  <h1>New order</h1><p>Tell us where the parcel goes.</p>
  ${FIELDS.map((name) => `<p><label>${name} <input id="${name}"></label>`).join('')}
  <p><label>Size <select><option>Small<option>Large</select></label> <label><input type="checkbox"> Gift</label>
  ${COUNTER}`;

const row = (_, n) =>
  `<tr><td><input type="checkbox" aria-label="Select ${n}"><td><a href="#${n}">Customer ${n}</a><td>user${n}@example.test<td>${(n * 37) % 1000}.00<td><button>Delete</button>`;

export const table = (rows) =>
  `<title>Customers</title><table><tr><th><th>Name<th>Email<th>Balance<th>${Array.from({ length: rows }, row).join('')}</table>`;

export const tall = (height) =>
  `<body style="margin:0">${Array.from({ length: height / 50 }, (_, n) => `<div style="height:50px;background:hsl(${n} 60% 85%)">Line ${n} of a plain page</div>`).join('')}`;
