// Signs that an element is one record among others, and what the page calls that record.

import { hashOf } from './dom.js';

const KEY_ATTRIBUTE = /^(?:data-(?!test|tooltip|col-|cy-|qa-)(?:[\w-]+-)?(?:id|key|uuid)|row-id)$/;

/** @param {string} name */
export const isKeyAttribute = (name) => KEY_ATTRIBUTE.test(name);

/**
 * A small number stays itself, so that a row's position can be told from its id.
 * @param {string} value
 */
export const keyFrom = (value) => (/^\d{1,9}$/.test(value) ? Number(value) : hashOf(value));

/** @param {Element | null} element */
const kindFrom = (element) => `${element?.localName}.${element?.getAttribute('class')?.trim().split(' ', 1)[0]}`;

/**
 * Equal for neighbours that are built alike, as the rows of a list without roles are.
 * @param {Element} element
 */
export const buildOf = (element) => `${kindFrom(element)} ${element.firstElementChild?.localName}`;
