// AG Grid Community, with 400 orders.

import { startHosted } from './hosted.js';
import { packed } from './pages.js';

const FIRMS = 'Alder Birch Cedar Dogwood Elm Fir Ginkgo Hazel Ivy Juniper Larch Maple Nutmeg'.split(' ');
const TRADES = ['Foods', 'Labs', 'Motors', 'Books', 'Tools'];
const COUNTRIES = ['Norway', 'Japan', 'Brazil', 'Kenya', 'Canada', 'Spain', 'India'];
const STATUSES = ['New', 'Packed', 'Shipped', 'On hold'];

const ORDERS = Array.from({ length: 400 }, (_, n) => ({
  order: `A-${1001 + n}`,
  customer: `${FIRMS[(n * 5) % 13]} ${TRADES[n % 5]}`,
  country: COUNTRIES[(n * 3) % 7],
  quantity: 1 + ((n * 17) % 59),
  total: 20 + ((n * 7919) % 9001),
  status: STATUSES[(n + Math.floor(n / 9)) % 3],
}));

const html = `<title>Orders</title><body style="font:16px system-ui">
<h1>Orders</h1><p><button id=archive>Archive selected</button> Changes are saved at once.</p>
<div id=grid style="height:560px"></div>
<script src=/lib/dist/ag-grid-community.min.js></script>
<script>
  function report() {
    const rows = {};
    api.forEachLeafNode(({ data }) => (rows[data.order] = data));
    save(rows);
  }
  const api = agGrid.createGrid(document.querySelector('#grid'), {
    rowData: Object.values(saved),
    defaultColDef: { flex: 1, filter: true },
    columnDefs: [
      { field: 'order' },
      { field: 'customer' },
      { field: 'country' },
      { field: 'quantity', editable: true },
      { field: 'total' },
      { field: 'status', editable: true, cellEditor: 'agSelectCellEditor', cellEditorParams: { values: ${JSON.stringify(STATUSES)} } },
    ],
    rowSelection: { mode: 'multiRow', selectAll: 'filtered' },
    stopEditingWhenCellsLoseFocus: true,
    onCellValueChanged: report,
  });
  archive.onclick = () => (api.applyTransaction({ remove: api.getSelectedRows() }), report());
</script>`;

/** Gives `url`, `stop()` and `state()`, which is the rows by order number. */
export const startAgGrid = () =>
  startHosted({
    folders: { lib: packed('ag-grid-community@36.3.0') },
    html,
    state: Object.fromEntries(ORDERS.map((row) => [row.order, row])),
  });
