// Calling a site's API as its page would.

import { fetchAndKeep } from './files.js';

/** @import { ApiResponse, Probe } from './api.js' */

/** Where frameworks leave their token against forged requests, and the header in which they expect it back. */
const FORGERY_COOKIES = { 'XSRF-TOKEN': 'x-xsrf-token', csrftoken: 'x-csrftoken', _xsrf: 'x-xsrftoken' };
const FORGERY_TAGS = {
  'meta[name=csrf-token]': 'x-csrf-token',
  'input[name=_csrf]': 'x-csrf-token',
  'input[name=csrfmiddlewaretoken]': 'x-csrftoken',
  'input[name=__RequestVerificationToken]': 'requestverificationtoken',
};

/** @type {Promise<ApiResponse | null> | null} */
let apiCall = null;

/** @param {Headers} headers Those that it has already stay. */
function addForgeryTokens(headers) {
  /** @type {(name: string, value: string | null | undefined) => unknown} */
  const add = (name, value) => value && !headers.has(name) && headers.set(name, value);
  const cookies = new URLSearchParams(document.cookie.replaceAll('+', '%2B').replaceAll('; ', '&'));
  for (const [cookie, name] of Object.entries(FORGERY_COOKIES)) add(name, cookies.get(cookie));
  for (const [selector, name] of Object.entries(FORGERY_TAGS)) {
    const tag = document.querySelector(selector);
    add(name, tag?.getAttribute('content') ?? tag?.getAttribute('value'));
  }
}

/** @param {Parameters<Probe['beginCall']>[0]} request */
async function sendCall({ url, method, headers: given, body, hasCookies, limit }) {
  const [headers, isOwn] = [new Headers(given), new URL(url).origin === origin];
  if (isOwn && !['GET', 'HEAD'].includes(method)) addForgeryTokens(headers);
  // A redirect to another origin would take the tokens along.
  const mode = isOwn ? 'same-origin' : 'cors';
  const credentials = hasCookies ? 'include' : 'same-origin';
  const { response, size } = await fetchAndKeep(url, { method, headers, body, mode, credentials }, () => limit);
  /** @type {[string, string][]} */
  const answered = [];
  response.headers.forEach((value, name) => answered.push([name, value]));
  return { status: response.status, url: response.url, headers: answered, size };
}

/** @type {Probe['beginCall']} */
export function beginCall(request) {
  apiCall = sendCall(request).catch(() => null);
}

export const awaitCall = async () => apiCall;
