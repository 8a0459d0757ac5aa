import * as api from './api.js';
import { refreshHistory } from './history.js';
import { startLookUp } from './lookup.js';
import { refreshObserve } from './observe.js';
import { showOverview, showStale } from './overview.js';
import { byId } from './page.js';
import { refreshSavings } from './savings.js';
import { isListStale, refreshUnknown, showFilters } from './unknown.js';

const POLL_MILLIS = 1000;

// Erasures, duplicates and observed requests do not change the unknown keys, so those views also load on a timer.
const SLOW_POLL_MILLIS = 10_000;

let shownRevision = null;
let loadingKeys = null;
let slowPolledAt = -Infinity;

const refreshKeys = () => Promise.all([refreshUnknown(), refreshHistory()]);

/** The lists are loaded again only when the unknown keys have changed, or the last load failed. */
function show(status) {
  document.body.dataset.role = status.role;
  showOverview(status);
  if (performance.now() - slowPolledAt > SLOW_POLL_MILLIS) {
    slowPolledAt = performance.now();
    refreshObserve();
    refreshSavings();
    refreshHistory();
  }
  if (loadingKeys) return;
  if (status.unknownRevision !== shownRevision) {
    showFilters(status.unknownGroups ?? []);
  } else if (!isListStale()) {
    return;
  }
  shownRevision = status.unknownRevision;
  // A store that hangs must not hold up the next status.
  loadingKeys = refreshKeys().finally(() => { loadingKeys = null; });
}

function signOut() {
  api.forgetToken();
  history.replaceState(null, '');
  location.reload();
}

async function poll() {
  try {
    if (!document.hidden) show(await api.status());
  } catch (error) {
    if (error.status === 401) signOut();
    showStale(error);
  }
  setTimeout(poll, POLL_MILLIS);
}

async function enter() {
  try {
    show(await api.status());
  } catch (error) {
    const refusal = api.hasToken() ? 'The gateway does not accept this token.' : '';
    byId('sign-in-error').textContent = error.code === 'unauthorized' ? refusal : error.message;
    api.forgetToken();
    askForToken();
    return;
  }
  byId('sign-in').reset();
  byId('sign-in').hidden = true;
  byId('console').hidden = false;
  // Only the proxy can end a sign-in that it made.
  byId('sign-out').hidden = !api.hasToken();
  startLookUp();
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
enter();
