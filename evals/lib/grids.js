// Data grids from npm, each showing the same orders. Every fiftieth order is there three times, as real data has twins.

import { packageFolder, packed } from './pages.js';

/** It runs in the page too. */
export const orders = (length, extraColumns = 0) =>
  Array.from({ length }, (_, row) => {
    const n = row % 50 === 7 || row % 50 === 8 ? row - (row % 50) + 6 : row;
    const extra = Array.from({ length: extraColumns }, (_each, column) => [`c${column}`, `${n}x${column}`]);
    const own = {
      order: `A-${n}`,
      customer: `Firm ${(n * 7) % 13}`,
      quantity: `${(n * 17) % 59}`,
      total: `${(n * 7919) % 9001}`,
    };
    return { ...own, status: ['New', 'Paid', 'Sent'][n % 3], ...Object.fromEntries(extra) };
  });

/** Each takes the arguments of `orders`, and the source of further options for the library. */
export function grids(site) {
  const from = (name, folder) => site.folder(name, folder);
  const page =
    (head, make) =>
    (size, options = '') =>
      `<title>Orders</title>${head()}<div id=grid style="height:560px"></div>
    <script>const data = (${orders})(${size}), fields = Object.keys(data[0]); ${make(options)}</script>`;
  const tabulator = () => from('tabulator', packageFolder('tabulator-tables'));
  return {
    'AG Grid': page(
      () =>
        `<script src="${from('ag-grid', packed('ag-grid-community@36.3.0'))}/dist/ag-grid-community.min.js"></script>`,
      (options) => `agGrid.createGrid(grid, { rowData: data,
        columnDefs: fields.map((field, n) => ({ field, headerName: field, pinned: { 0: 'left', 4: 'right' }[n] })), ${options} })`,
    ),
    Tabulator: page(
      () =>
        `<link rel=stylesheet href="${tabulator()}/dist/css/tabulator.min.css"><script src="${tabulator()}/dist/js/tabulator.min.js"></script>`,
      (options) => `new Tabulator(grid, { data, height: 560,
        columns: fields.map((field, n) => ({ field, title: field, width: 150, frozen: n === 0 })), ${options} })`,
    ),
  };
}
