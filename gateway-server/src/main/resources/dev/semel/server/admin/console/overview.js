import { bandOf, showChart } from './chart.js';
import { ALARMING_FAILURE_RATE, isRunning, lastMinute, nameOf, showGateways } from './gateways.js';
import { badge, byId, element, keyCount, number, redraw, sum, time } from './page.js';
import { isUpstreamDown, upstreamViews } from './upstreams.js';

// After this, a gateway that died is only in the table.
const DEATH_ALARM_MILLIS = 15 * 60_000;

let shownAt;

/** How many requests ended in the last seconds, including the step that is still going on. */
const recent = ({ outcomes, stepSeconds }, seconds, wanted = () => true) =>
  sum(Object.entries(outcomes).filter(([outcome]) => wanted(outcome)).map(([, steps]) => sum(steps.slice(-1 - seconds / stepSeconds))));

const clock = iso => `${time(iso).slice(11)} UTC`;
const millisSince = (iso, { asOf }) => Date.parse(asOf) - Date.parse(iso);

function storeState(status) {
  const { up, full, recovering, refusesWrites, freeRatio } = status.store;
  const free = freeRatio === undefined ? 'Semel cannot see how much room it has' : `${Math.floor(freeRatio * 100)}% of its room is free`;
  if (!up) return { word: 'Down', note: 'new keys are refused, and so are repeats', alarm: 'Store down' };
  if (recovering) return { word: 'Recovering', note: 'new keys wait while the gateways check it for lost keys', alarm: 'Store recovering' };
  if (full) return { word: 'Full', note: `new keys are refused; ${free}`, alarm: 'Store full' };
  if (refusesWrites) return { word: 'Refusing', note: 'it takes no writes, so new keys are refused', alarm: 'Store refusing' };
  if (recent(status, 60, outcome => outcome === 'store_unavailable') > 0) {
    return { word: 'Refusing', note: 'some keys were refused in the last minute', alarm: 'Store refusing' };
  }
  return { word: 'Up', note: free };
}

function storeNotices(status, store) {
  const steps = status.outcomes.store_unavailable ?? [];
  const minutes = Math.floor(steps.toReversed().findIndex(count => count > 0) * status.stepSeconds / 60);
  return [
    store.alarm && { alarm: store.alarm, text: `The store is ${store.word.toLowerCase()}: ${store.note}. Run semel doctor for the cause.` },
    steps.length > 0 && { text: `Requests refused in the last hour because of the store: ${number(sum(steps))}. The last was ${minutes || 'under 1'} min ago.` },
    !status.gatewaysCurrent && { text: 'The other gateways cannot be read from the store, so their figures are old or missing.' },
  ];
}

function gatewayNotice(gateway, status) {
  const { requests, failed, isFailing } = lastMinute(gateway);
  const name = `Gateway ${nameOf(gateway)}`;
  const failures = failed ? ` In its last minute, ${number(failed)} of ${number(requests)} requests failed.` : '';
  if (gateway.state === 'silent') return { alarm: 'Gateway silent', text: `${name} has been silent since ${clock(gateway.seenAt)}. It has died, or cannot reach the store.${failures}` };
  if (gateway.state === 'died' && millisSince(gateway.seenAt, status) < DEATH_ALARM_MILLIS) {
    return { alarm: 'Gateway died', text: `${name} died or lost the store after ${clock(gateway.seenAt)}, so any keys that it had in flight are unknown.${failures}` };
  }
  return isRunning(gateway) && isFailing && status.gatewaysCurrent && { alarm: 'Requests failing', text: `${name} is failing.${failures}` };
}

const upstreamNotice = upstream =>
  isUpstreamDown(upstream) && { alarm: 'Upstream down', text: `Every target of upstream ${upstream.name} is down at one gateway or more.` };

/** A notice with an `alarm` is about the present, and the first alarm goes in the page's header. */
function showNotices(notices, otherwise) {
  const alarm = notices.find(notice => notice.alarm)?.alarm;
  redraw(byId('liveness'), () => [alarm ? badge(alarm, 'bad') : otherwise]);
  redraw(byId('notices'), () => notices.map(notice => element('li', { className: notice.alarm ? 'bad' : 'warn' }, notice.text)));
  document.title = alarm ? `${alarm} · Semel` : 'Semel';
}

function tile(id, value, note, alarming) {
  redraw(byId(id), () => [value]);
  redraw(byId(`${id}-note`), () => [note]);
  byId(id).className = alarming ? 'error' : '';
}

export function showOverview(status) {
  const { unknownKeys, countedAt, outcomes, gateways } = status;
  const store = storeState(status);
  const requests = recent(status, 60);
  const failureRate = requests && recent(status, 60, outcome => bandOf(outcome).fails) / requests;
  const failing = failureRate > ALARMING_FAILURE_RATE;
  const seconds = Math.min(60, Math.max(status.stepSeconds, ...gateways.map(({ startedAt }) => millisSince(startedAt, status) / 1000)));

  shownAt = status.asOf;
  byId('console').classList.remove('stale');
  redraw(byId('identity'), () => [`${status.operator} (${status.role}) · Gateway ${status.gateway} · ${status.store.name}`]);
  showNotices([
    ...storeNotices(status, store),
    failing && { alarm: 'Requests failing', text: `The service is failing: ${number(failureRate * 100)}% of the last minute's requests failed, or may have run.` },
    ...status.upstreams.map(upstreamNotice),
    ...gateways.filter(gateway => !failing || !isRunning(gateway)).map(gateway => gatewayNotice(gateway, status)),
  ].filter(Boolean), status.ready ? badge('Ready', 'good') : badge('Not ready', 'warn'));

  tile('unknown-count', countedAt ? number(unknownKeys) : '…', countedAt ? `in the whole store, at ${clock(countedAt)}` : 'not counted yet', unknownKeys > 0);
  tile('rate', number(requests / seconds), 'a second at all gateways, over the last minute');
  tile('failing', `${number(failureRate * 100)}%`, 'of those failed, or may have run', failing);
  tile('replayed', number(sum(outcomes.replayed ?? [])), 'in the last hour');
  tile('store-state', store.word, store.note, store.alarm);

  showRestore(status.store);
  showChart(status);
  byId('range').onchange = () => showChart(status);
  redraw(byId('upstreams'), () => upstreamViews(status.upstreams));
  showGateways(status);
}

/** Greys out the page, so that its last figures are not taken for the present. */
export function showStale(error) {
  byId('console').classList.add('stale');
  const cause = error.status ? error.message : 'This gateway does not respond, and may have stopped. Open the console of another.';
  showNotices([{ alarm: error.status ? 'These figures are old' : 'No response', text: `${cause} All figures are from ${clock(shownAt)}.` }]);
}

function showRestore({ lastRestore, remembersSince }) {
  byId('store-state').title = remembersSince ? `This gateway could restore its keys since ${time(remembersSince)} UTC` : '';
  byId('restore').hidden = !lastRestore;
  if (!lastRestore) return;
  const { at, keys, since, complete } = lastRestore;
  const reach = since ? `Its memory reached back to ${time(since)} UTC${complete ? ', which was its first key' : ''}.` : 'It remembered no key.';
  redraw(byId('restore'), () => [`The store lost data, and at ${time(at)} UTC this gateway restored ${keyCount(keys)}. ${reach} ` +
    'A lost key that no running gateway remembered can run again.']);
}
