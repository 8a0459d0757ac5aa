import { showHistoryOf } from './history.js';
import { badge, byId, code, element, fillTable, keyName, line, showDialog, time, visible } from './page.js';
import { settleRecords } from './settle.js';

const STATE_TONES = { completed: 'good', processing: 'warn', unknown: 'bad', unreadable: 'bad' };

const keyCell = record => [
  element('button', { className: 'key', name: `details ${record.id}`, title: 'Show the whole record', onclick: () => showDetails(record) },
    keyName(record)),
  ...Object.entries(record.captured ?? {}).map(([name, value]) => line(visible(name), value)),
];

// One key can have several records, which may differ in nothing but the caller or the id.
const requestCell = record => [
  record.restored && !record.path ? 'Written back after the store lost data' : code(record.damage ?? `${record.method} ${record.path}`),
  line('route', record.route),
  record.caller ? line('caller', record.caller) : line('id', record.id),
];

const stateCell = record => [
  badge([record.state, record.status].join(' ').trim(), STATE_TONES[record.state]),
  element('div', { className: 'quiet' }, record.unknownReason?.replaceAll('_', ' ') ?? ''),
];

const timeCell = record => [line('claimed', time(record.claimedAt ?? '')), line('expires', time(record.expiresAt ?? ''))];

const actionCell = record => record.state !== 'unknown' ? '' : [['complete', 'Complete'], ['release', 'Release']].map(([verb, label]) =>
  element('button', {
    className: `link settles ${verb}`,
    name: `${verb} ${record.id}`,
    ariaLabel: `${label} ${visible(record.key || record.id)}`,
    onclick: () => settleRecords(verb, [record]),
  }, label));

/** Shows records in a table. `selection`, if given, makes the check boxes of the heading and of each row. */
export function showRecords(table, records, selection) {
  fillTable(
    table,
    [selection?.forAll() ?? '', 'Key', 'Request', 'State', 'Time (UTC)', ''],
    records.map(record =>
      [selection?.forOne(record) ?? '', keyCell(record), requestCell(record), stateCell(record), timeCell(record), actionCell(record)]));
}

function showDetails({ captured = {}, ...record }) {
  const fields = [...Object.entries(record), ...Object.entries(captured).map(([name, value]) => [`captured ${name}`, value])];
  byId('details-fields').replaceChildren(...fields.flatMap(([name, value]) =>
    [element('dt', {}, visible(name)), element('dd', {}, code(String(value)))]));
  showHistoryOf(record.id);
  showDialog(byId('details'));
}
