// Tasks in component libraries: AG Grid and Shoelace.

import { startAgGrid } from '../../lib/ag-grid.js';
import { startShoelace } from '../../lib/shoelace.js';

export const widgets = {
  'grid-edit-cells': {
    start: startAgGrid,
    goal: 'Set the quantity of order A-1287 to 75, and put order A-1352 on hold.',
    change(rows) {
      rows['A-1287'].quantity = 75;
      rows['A-1352'].status = 'On hold';
    },
  },
  'grid-archive-filtered': {
    start: startAgGrid,
    goal: 'Archive all shipped orders from Kenya, and no others.',
    change(rows) {
      for (const { order, country, status } of Object.values(rows))
        if (country === 'Kenya' && status === 'Shipped') delete rows[order];
    },
  },
  'grid-largest-orders': {
    start: startAgGrid,
    goal: 'Of the orders from Japan, put the two with the highest totals on hold.',
    change(rows) {
      const japanese = Object.values(rows).filter(({ country }) => country === 'Japan');
      for (const row of japanese.sort((a, b) => b.total - a.total).slice(0, 2)) row.status = 'On hold';
    },
  },
  'shoelace-preferences': {
    start: startShoelace,
    goal: 'Replace German with Japanese and Swahili in my languages. Turn the email digest on, make the frequency weekly, set the alert volume to 70, and save.',
    change: (state) =>
      Object.assign(state, {
        languages: ['English', 'Japanese', 'Swahili'],
        digest: true,
        frequency: 'Weekly',
        volume: 70,
      }),
  },
  'shoelace-tree-and-rating': {
    start: startShoelace,
    goal: 'Also sync my signed contracts and the photos of my trip to South America. Give a rating of four stars with the comment "Sync is quick", and save.',
    change: (state) =>
      Object.assign(state, { folders: ['Invoices', 'Peru', 'Signed'], rating: 4, comment: 'Sync is quick' }),
  },
};
