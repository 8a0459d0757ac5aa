// What a change asks of the API. It is a dry run, and then calls that the gateway holds to what the dry run showed.
import * as api from './api.js';

const IDS_PER_CALL = 1000;

const STORE_FAULTS = ['store_failed', 'in_doubt'];

export const wouldChange = ({ result }) => result.startsWith('would_');
export const isChanged = ({ result }) => ['released', 'completed'].includes(result);
export const isInDoubt = ({ result }) => ['in_doubt', 'gateway_failed'].includes(result);

/** Whether sending it, or sending it again, may change its key. */
export const isPending = each =>
  Boolean(each.confirmation) && (wouldChange(each) || isInDoubt(each) || ['store_failed', 'no_room', 'not_sent'].includes(each.result));

/** A key that was released and has become unknown again is another run, which the operator has not seen. */
export const runOf = record => `${record.id} ${record.claimedAt}`;

const inParts = items =>
  Array.from({ length: Math.ceil(items.length / IDS_PER_CALL) }, (_, i) => items.slice(i * IDS_PER_CALL, (i + 1) * IDS_PER_CALL));

const idsOf = records => ({ ids: records.map(record => record.id) });

/** A change that releases or completes these records. */
export function changeOfRecords(verb, records) {
  const seen = new Map(records.map(record => [record.id, record]));
  const laterRun = { result: 'claimed_later', detail: 'It has run again since it was listed.', confirmation: null };
  const asSeen = each => ({ ...seen.get(each.id), ...each, ...(wouldChange(each) && runOf(each) !== runOf(seen.get(each.id)) && laterRun) });
  return {
    verb,
    async dryRun() {
      const placeholder = verb === 'complete' && { answer: { status: 200 } };
      const results = [];
      for (const part of inParts(records)) {
        results.push(...(await api.post(`keys/${verb}`, { ...idsOf(part), ...placeholder, dryRun: true })).results.map(asSeen));
      }
      return { results };
    },
    callsFor: pending => inParts(pending).map(part => ({ part, request: idsOf(part) })),
  };
}

/** A change that settles keys as a file says. */
export function changeOfFile(file) {
  const text = file.arrayBuffer()
    .then(bytes => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch(() => { throw new Error('The file cannot be read as UTF-8 text. In a spreadsheet, save it as CSV UTF-8.'); });
  let request;
  return {
    verb: 'settle',
    async dryRun() {
      request = { file: await text };
      return api.post('keys/settle', { ...request, dryRun: true });
    },
    callsFor: pending => [{ part: pending, request }],
  };
}

/** A failed call changed nothing if the gateway refused it. Otherwise nobody knows. */
const resultOfFailure = ({ status, code, message }) =>
  ({ result: status < 500 || code === 'store_unavailable' ? 'not_sent' : 'in_doubt', detail: message });

/** A try that changes nothing does not show what an earlier one did. */
function merged(earlier, { result, detail }) {
  const now = { ...earlier, result, detail };
  if (!isInDoubt(earlier) || isChanged(now)) return now;
  return isPending(now) ? earlier : { ...now, result: 'settled_meanwhile', detail: 'It is no longer unknown, most likely by the try that was in doubt.' };
}

/** Sends the pending ones among `results`, and resolves to all of them, brought up to date. It stops when the store fails. */
export async function apply(change, results, members) {
  const updated = new Map();
  const warnings = new Set();
  let stopped = false;
  for (const { part, request } of change.callsFor(results.filter(isPending))) {
    let byId = new Map();
    let otherwise = { result: 'not_sent', detail: 'The change stopped before it came to these.' };
    try {
      if (!stopped) {
        const page = await api.post(`keys/${change.verb}`, { ...request, ...members, confirmations: part.map(each => each.confirmation) });
        byId = new Map(page.results.map(each => [each.id, each]));
        otherwise = { result: 'not_found', detail: 'Its record is gone.' };
        page.warnings.forEach(warning => warnings.add(warning));
        stopped = page.results.some(each => STORE_FAULTS.includes(each.result));
      }
    } catch (error) {
      otherwise = resultOfFailure(error);
      stopped = true;
    }
    part.forEach(each => updated.set(each, merged(each, byId.get(each.id) ?? otherwise)));
  }
  return { results: results.map(each => updated.get(each) ?? each), warnings: [...warnings] };
}
