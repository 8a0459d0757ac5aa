import * as api from './api.js';
import { isPending, runOf } from './changes.js';
import { exportKeys } from './export.js';
import { byId, element, keyCount, latestOnly, number, redraw, remember, remembered, scrollToTop, showNote, sum, visible } from './page.js';
import { showRecords } from './records.js';
import { settleRecords } from './settle.js';

const PAGE_ROWS = 100;
const FILTERS = ['route', 'gateway'];
const EMPTY = { records: [], complete: true };
const PARTIAL = 'The store is being searched for more unknown keys, such as those of a gateway that died.';

// Up to this many keys are listed whole while any is selected, so that one which a colleague settles is dropped.
const MOST_FOLLOWED = 10_000;

let groups = [];
let filter = remembered('filter') ?? {};
let listing = EMPTY;
let pageIndex = remembered('pageIndex') ?? 0;

// The selected records of all pages, by their runs. While all are being listed for it, `selecting` stands for that call.
let selected = new Map();
let selecting = null;

const matching = wanted => groups.filter(group => Object.entries(wanted).every(([name, value]) => group[name] === value));
const countOf = wanted => sum(matching(wanted).map(group => group.count));
const total = () => listing.complete ? listing.records.length : Math.max(listing.records.length, selected.size, countOf(filter));
const query = () => ({ state: 'unknown', ...filter });
const byRun = records => new Map(records.map(record => [runOf(record), record]));

export const isListStale = () => Boolean(listing.error || listing.searching);

const wanted = () => selected.size && countOf(filter) <= MOST_FOLLOWED ? Infinity : (pageIndex + 1) * PAGE_ROWS;

export const refreshUnknown = latestOnly(() => api.list(query(), wanted()), loaded => {
  listing = { ...EMPTY, ...loaded };
  if (!loaded.error) pageIndex = Math.max(0, Math.min(pageIndex, Math.ceil(listing.records.length / PAGE_ROWS) - 1));
  if (loaded.complete) selected = byRun(loaded.records.filter(record => selected.has(runOf(record))));
  render();
});

/** Offers every route and gateway that has unknown keys. The chosen one stays, so that the list never widens by itself. */
export function showFilters(unknownGroups) {
  groups = unknownGroups;
  for (const name of FILTERS) {
    const option = value => new Option(`${visible(value)} (${number(countOf({ [name]: value }))})`, value, value === filter[name], value === filter[name]);
    const values = () => [...new Set([filter[name], ...groups.map(group => group[name])])].filter(Boolean).sort();
    redraw(byId(name), () => [new Option(`All ${name}s`, ''), ...values().map(option)]);
  }
}

function checkbox(name, ariaLabel, state, onChange) {
  const box = element('input', { type: 'checkbox', name, ariaLabel, ...state });
  box.onchange = event => {
    onChange(event.target.checked);
    render();
  };
  return element('label', { className: 'tick settles' }, box);
}

function clearSelection() {
  selected = new Map();
  selecting = null;
}

async function selectAll() {
  const mine = selecting = api.list(query()).catch(error => ({ error }));
  const loaded = await mine;
  if (selecting !== mine) return;
  selecting = null;
  listing = { ...EMPTY, ...loaded };
  selected = byRun(listing.records);
  render();
}

const checkboxes = {
  forAll() {
    const checked = selecting !== null || selected.size === total();
    return checkbox('select-all', 'Select all, on every page', { checked, indeterminate: !checked && selected.size > 0 },
      ticked => ticked ? selectAll() : clearSelection());
  },
  forOne: record => checkbox(`select ${record.id}`, `Select ${visible(record.key || record.id)}`,
    { checked: selected.has(runOf(record)), disabled: selecting !== null },
    ticked => ticked ? selected.set(runOf(record), record) : selected.delete(runOf(record))),
};

function render() {
  const { records, error, searching } = listing;
  const first = pageIndex * PAGE_ROWS;
  const rows = records.slice(first, first + PAGE_ROWS);
  showRecords(byId('unknown'), rows, checkboxes);
  remember({ filter, pageIndex });

  const count = `${number(selected.size)} of ${number(total())} selected`;
  byId('selection').textContent = selecting ? 'Selecting…' : records.length ? count : '';
  byId('release-selected').disabled = byId('complete-selected').disabled = selecting !== null || selected.size === 0;

  byId('pager').hidden = records.length <= PAGE_ROWS;
  byId('page-range').textContent = `${number(first + 1)} to ${number(first + rows.length)} of ${keyCount(total())}`;
  byId('previous-page').disabled = pageIndex === 0;
  byId('next-page').disabled = first + PAGE_ROWS >= records.length;

  const none = Object.keys(filter).length ? 'No unknown key matches this filter.' : 'No key is unknown.';
  showNote('list-note', error?.message ?? (searching ? PARTIAL : records.length ? '' : none), error);
}

async function turnPage(step) {
  pageIndex = Math.max(0, pageIndex + step);
  if (!listing.complete && listing.records.length <= (pageIndex + 1) * PAGE_ROWS) await refreshUnknown();
  else render();
  scrollToTop(byId('unknown'));
}

async function exportUnknown() {
  byId('export').disabled = true;
  const { records, searching, error } = await exportKeys(query()).catch(failure => ({ error: failure }));
  byId('export').disabled = false;
  showNote('list-note', error?.message ?? `Exported ${keyCount(records.length)}. ${searching ? PARTIAL : ''}`, error);
}

byId('route').onchange = byId('gateway').onchange = () => {
  filter = Object.fromEntries(FILTERS.map(name => [name, byId(name).value]).filter(([, value]) => value));
  clearSelection();
  pageIndex = 0;
  listing = EMPTY;
  render();
  showNote('list-note', 'Loading…');
  refreshUnknown();
};
document.addEventListener('keyschanged', ({ detail: results }) =>
  results.filter(each => !isPending(each)).forEach(each => selected.delete(runOf(each))));
byId('refresh').onclick = () => refreshUnknown();
byId('export').onclick = exportUnknown;
byId('previous-page').onclick = () => turnPage(-1);
byId('next-page').onclick = () => turnPage(1);
byId('release-selected').onclick = () => settleRecords('release', [...selected.values()]);
byId('complete-selected').onclick = () => settleRecords('complete', [...selected.values()]);
