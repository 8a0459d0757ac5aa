import * as api from './api.js';
import { byId, element, fillTable, keyName, latestOnly, line, number, remember, remembered, scrollToTop, showNote, time, visible } from './page.js';

const PAGE_ROWS = 100;

let search = remembered('historySearch') ?? '';

// The cursor of each page that leads to the one shown. The first page needs none.
let cursors = [];
let shown = null;

function showEvents(id, { events = [], error }, note) {
  fillTable(byId(id), ['Time (UTC)', 'Who', 'What', 'Key', 'Why'], events.map(event => [
    time(event.at),
    visible(event.operator),
    [event.action, element('div', { className: 'quiet' }, visible(event.detail))],
    [keyName(event), event.key ? '' : line('id', event.id)],
    visible(event.reason),
  ]));
  showNote(`${id}-note`, error?.message ?? note, error);
}

const query = () => ({ limit: PAGE_ROWS, ...(search && { search }), ...(cursors.length && { cursor: cursors.at(-1) }) });

const load = latestOnly(() => api.get('history', query()), page => {
  shown = page;
  const rows = page.events?.length ?? 0;
  const first = cursors.length * PAGE_ROWS;
  showEvents('history', page, rows ? '' : search ? 'No entry has this text.' : 'Nothing has been settled or erased.');
  byId('history-pager').hidden = !page.next && !cursors.length;
  byId('history-range').textContent = rows ? `${number(first + 1)} to ${number(first + rows)}, newest first` : '';
  byId('newer').disabled = !cursors.length;
  byId('older').disabled = !page.next;
});

/** A search reads the whole history, and an older page does not change, so those are loaded again only after a failure. */
export function refreshHistory() {
  if (!shown || shown.error || (!search && !cursors.length)) return load();
}

async function turnTo(pageCursors) {
  cursors = pageCursors;
  byId('newer').disabled = byId('older').disabled = true;
  await load();
  scrollToTop(byId('history'));
}

function searchAgain() {
  search = byId('history-search').value.trim();
  remember({ historySearch: search });
  showNote('history-note', 'Searching…');
  turnTo([]);
}

const loadOne = latestOnly(id => api.get('history', { id, limit: PAGE_ROWS }), page => showEvents('details-history', page,
  page.next ? 'Search the history for its id to see older entries.' : page.events?.length ? '' : 'It has not been settled or erased.'));

export function showHistoryOf(id) {
  showEvents('details-history', {}, 'Loading…');
  loadOne(id);
}

byId('history-search').value = search;
byId('history-search').oninput = () => search && !byId('history-search').value && searchAgain();
byId('history-form').onsubmit = event => {
  event.preventDefault();
  searchAgain();
};
byId('newer').onclick = () => turnTo(cursors.slice(0, -1));
byId('older').onclick = () => turnTo([...cursors, shown.next]);
