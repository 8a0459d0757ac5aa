import * as api from './api.js';
import { bandOf } from './chart.js';
import { badge, byId, code, element, fillTable, latestOnly, number, showDialog, showNote, sum, time, visible } from './page.js';
import { troubles, upstreamViews } from './upstreams.js';

export const ALARMING_FAILURE_RATE = 0.05;

// In the order of the table.
const STATES = { died: ['died', 'bad'], silent: ['silent', 'bad'], not_ready: ['not ready', 'warn'], ready: ['ready', 'good'], stopped: ['stopped', 'quiet'] };
const rank = ({ state }) => Object.keys(STATES).indexOf(state);

export const isRunning = ({ state }) => state === 'ready' || state === 'not_ready';
export const nameOf = ({ id, address }) => `${id.slice(0, 8)} (${visible(address)})`;

/** Its requests in the minute before it was last seen. */
export function lastMinute(gateway) {
  const counts = Object.entries(gateway.lastMinute);
  const requests = sum(counts.map(([, count]) => count));
  const failed = sum(counts.filter(([outcome]) => bandOf(outcome).fails).map(([, count]) => count));
  return { requests, failed, isFailing: failed > requests * ALARMING_FAILURE_RATE };
}

function trafficCell(gateway) {
  const { requests, failed, isFailing } = lastMinute(gateway);
  const total = `${number(requests)} ${requests === 1 ? 'request' : 'requests'}`;
  return failed ? [total, ', ', element('span', { className: isFailing ? 'error' : '' }, `${number(100 * failed / requests)}% failed`)] : total;
}

/** One badge for each kind of trouble that a target of this gateway has. */
function breakerCell(gateway) {
  const badges = gateway.upstreams.flatMap(({ targets }) => targets.flatMap(troubles));
  if (!isRunning(gateway) || !gateway.upstreams.length) return '';
  return badges.length ? [...new Map(badges.map(each => [each.textContent, each])).values()] : badge('all closed', 'good');
}

export function showGateways({ gateways, gatewaysCurrent }) {
  const [own] = gateways;
  const differs = (gateway, member) => gateway[member] !== own[member] && isRunning(gateway) ? badge('differs', 'warn') : '';
  const state = gateway => gatewaysCurrent || gateway === own || !isRunning(gateway) ? badge(...STATES[gateway.state]) : badge('not known', 'warn');
  const others = gateways.slice(1).toSorted((a, b) => rank(a) - rank(b));
  fillTable(byId('gateways'), ['Gateway', 'State', 'Version', 'Settings', 'Its last minute', 'Breakers'], [own, ...others].map(gateway => [
    [element('button', { className: 'key', name: gateway.id, onclick: () => showDetails(gateway, own) }, code(nameOf(gateway))),
      gateway === own ? element('span', { className: 'quiet' }, 'this one') : ''],
    [state(gateway), element('span', { className: 'quiet' }, isRunning(gateway) ? `since ${time(gateway.startedAt)}` : `last seen ${time(gateway.seenAt)}`)],
    [element('span', { className: 'label' }, 'Version'), visible(gateway.version), differs(gateway, 'version')],
    [element('span', { className: 'label' }, 'Settings'), code(gateway.settings), differs(gateway, 'settings')],
    [element('span', { className: 'label' }, 'Its last minute'), trafficCell(gateway)].flat(),
    breakerCell(gateway),
  ]));
}

const settingsOf = async ({ id }) => (await api.get('settings', { gateway: id })).settings;

const showSettings = latestOnly(async (gateway, own) => ({ theirs: await settingsOf(gateway), ours: await settingsOf(own) }), ({ theirs, ours, error }) => {
  if (error) return showNote('gateway-settings-note', error.message, true);
  const names = [...new Set([...Object.keys(theirs), ...Object.keys(ours)])];
  const different = names.filter(name => theirs[name] !== ours[name]);
  const row = name => [code(name), [
    code(theirs[name] ?? '(not set)'),
    theirs[name] === ours[name] ? '' : element('div', { className: 'warn' }, 'this console’s gateway has ', code(ours[name] ?? '(not set)')),
  ]];
  fillTable(byId('gateway-settings'), ['Setting', 'Value'], [...different, ...names.filter(name => theirs[name] === ours[name])].map(row));
  showNote('gateway-settings-note', 'As written, without defaults. Values that could hold a secret are hidden, and are not compared.');
});

function showDetails(gateway, own) {
  byId('gateway-title').textContent = `Gateway ${nameOf(gateway)}`;
  const fields = {
    Id: code(gateway.id),
    State: badge(...STATES[gateway.state]),
    Version: visible(gateway.version),
    Started: `${time(gateway.startedAt)} UTC`,
    'Last seen': `${time(gateway.seenAt)} UTC`,
    'Its last minute': Object.entries(gateway.lastMinute).map(([outcome, count]) => `${number(count)} ${outcome}`).join(', ') || 'no requests',
  };
  byId('gateway-fields').replaceChildren(...Object.entries(fields).flatMap(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]));
  byId('gateway-upstreams').replaceChildren(...upstreamViews(gateway.upstreams));
  fillTable(byId('gateway-settings'), [], []);
  showNote('gateway-settings-note', 'Loading…');
  showSettings(gateway, own);
  showDialog(byId('gateway-details'));
}
