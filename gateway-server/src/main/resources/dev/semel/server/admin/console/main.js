import * as api from './api.js';
import { refreshHistory } from './history.js';
import { refreshLookUp } from './lookup.js';
import { refreshObserve } from './observe.js';
import { showOverview } from './overview.js';
import { badge, byId } from './page.js';
import { isListStale, refreshUnknown, showFilters } from './unknown.js';

const POLL_MILLIS = 1000;

// Erasures and observed requests do not change the unknown keys, so those views also load on a timer.
const SLOW_POLL_MILLIS = 10_000;

let shownRevision = null;
let slowPolledAt = -Infinity;

const refreshKeys = () => Promise.all([refreshUnknown(), refreshLookUp(), refreshHistory()]);

/** The lists are loaded again only when the unknown keys have changed, or the last load failed. */
async function show(status) {
  document.body.dataset.role = status.role;
  showOverview(status);
  if (performance.now() - slowPolledAt > SLOW_POLL_MILLIS) {
    slowPolledAt = performance.now();
    refreshObserve();
    refreshHistory();
  }
  if (status.unknownRevision !== shownRevision) {
    showFilters(status.unknownGroups ?? []);
  } else if (!isListStale()) {
    return;
  }
  shownRevision = status.unknownRevision;
  await refreshKeys();
}

function signOut() {
  api.forgetToken();
  history.replaceState(null, '');
  location.reload();
}

async function poll() {
  try {
    if (!document.hidden) await show(await api.status());
  } catch (error) {
    if (error.status === 401) signOut();
    byId('liveness').replaceChildren(badge('No response: these figures are old', 'bad'));
  }
  setTimeout(poll, POLL_MILLIS);
}

async function enter() {
  try {
    show(await api.status());
  } catch (error) {
    api.forgetToken();
    byId('sign-in-error').textContent = error.status === 401 ? 'The gateway does not accept this token.' : error.message;
    askForToken();
    return;
  }
  byId('sign-in').reset();
  byId('sign-in').hidden = true;
  byId('console').hidden = byId('sign-out').hidden = false;
  setTimeout(poll, POLL_MILLIS);
}

function askForToken() {
  byId('sign-in').hidden = false;
  byId('token').focus();
}

document.addEventListener('keyschanged', refreshKeys);
byId('sign-out').onclick = signOut;
byId('sign-in').onsubmit = event => {
  event.preventDefault();
  api.setToken(byId('token').value.trim());
  enter();
};
if (api.hasToken()) enter();
else askForToken();
