import * as api from './api.js';
import { byId, latestOnly, remember, remembered, showNote, visible } from './page.js';
import { showRecords } from './records.js';

const MOST_SHOWN = 500;
const MOST_FOLLOWED = 20;
const FOLLOW_MILLIS = 1000;

// The text goes as it was typed. The gateway also tries it without quotes, and with plain spaces.
let query = remembered('lookUp');
let found = null;
let failure = null;

/** Reads the records that can still change again, each by its id. */
async function update(earlier) {
  const open = earlier.records.filter(record => record.state !== 'completed').slice(0, MOST_FOLLOWED);
  const pages = new Map(await Promise.all(open.map(async ({ id }) => [id, await api.get('keys', { id })])));
  const whyNotFound = [...pages.values()][0]?.whyNotFound ?? earlier.whyNotFound;
  return { ...earlier, whyNotFound, records: earlier.records.flatMap(record => pages.get(record.id)?.keys ?? [record]) };
}

// A search by captured value scans the store, so it is not repeated once it has an answer.
const load = latestOnly(() => query.captured && found ? update(found) : api.list(query, MOST_SHOWN), result => {
  const { records = [], complete, whyNotFound = [], error } = result;
  failure = error;
  if (!error) found = result;
  showRecords(byId('found'), records);
  const none = ['No record matches.', ...whyNotFound.map(visible)].join('\n');
  showNote('found-note', error?.message ?? (!complete ? 'The store has more than these.' : records.length ? '' : none), error);
});

/** Looks again for as long as the page is open. A look-up that is slow for the store is repeated less often. */
async function follow() {
  const start = performance.now();
  const isRefused = failure?.status < 500;
  if (query && (found || failure) && !isRefused && !document.hidden) await load();
  setTimeout(follow, failure ? FOLLOW_MILLIS : Math.max(FOLLOW_MILLIS, 5 * (performance.now() - start)));
}

function search() {
  found = failure = null;
  showRecords(byId('found'), []);
  showNote('found-note', 'Searching…');
  load();
}

/** Takes up the look-up from before a reload. It needs the sign-in. */
export function startLookUp() {
  if (query) {
    [[byId('look-up-by').value, byId('key').value]] = Object.entries(query);
    search();
  }
  follow();
}

document.addEventListener('keyschanged', () => {
  found = null;
  if (query) load();
});
byId('look-up').onsubmit = event => {
  event.preventDefault();
  query = { [byId('look-up-by').value]: byId('key').value };
  remember({ lookUp: query });
  search();
};
