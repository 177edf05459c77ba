// Tasks in which the page does not say what is wrong. Their app is our own.

import { startDepot } from '../../lib/depot.js';

export const debugging = {
  'debug-wrong-payload': {
    start: startDepot,
    goal: "Saving order 1042 fails. Find out why, and get its quantity set to 3, through the app's API if the page cannot do it.",
    change: (state) => (state.quantity = 3),
  },
  'debug-cors': {
    start: startDepot,
    goal: 'Getting a shipping quote fails because of one request header. Report its name, and nothing else, as a finding.',
    change: (state) => state.findings.push('x-depot-region'),
  },
  'debug-outage-screen': {
    start: startDepot,
    goal: 'See the screen that customers get when the API for orders answers 503. Report the code that it tells them to quote, and nothing else, as a finding.',
    change: (state, app) => state.findings.push(app.outageCode.toLowerCase()),
  },
};
