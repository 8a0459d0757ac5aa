import { apply, changeOfFile, changeOfRecords, isPending, wouldChange } from './changes.js';
import { byId, element, keyCount, showDialog, time } from './page.js';
import { showReport, totals } from './report.js';

const WARNINGS = {
  release: 'The next retry of each key will reach the backend. If its first request did run, it then runs twice.',
  complete: 'Every retry of each key will get this response, and none will reach the backend.',
  settle: 'Each key is released or completed as its row says. A released key whose request did run then runs twice.',
};
const TITLES = { release: 'Release', complete: 'Complete', settle: 'Settle' };

const dialog = byId('settle');

// The change that the dialog was last opened for. Any other may still finish, but must leave the dialog alone.
let current = null;

const isShown = change => change === current && dialog.open;
const showError = text => { byId('settle-error').textContent = text; };

/** The response in the form. It throws if that is one which the operator cannot have meant. */
function givenResponse() {
  const headers = new Map();
  for (const line of byId('headers').value.split('\n').filter(text => text.trim())) {
    const [, name, value] = line.match(/^([^:]+):(.*)$/) ?? [];
    if (!name) throw new Error('Write each header as Name: value.');
    headers.set(name, [...headers.get(name) ?? [], value]);
  }
  const status = byId('status').valueAsNumber;
  const body = byId('body').value;
  if (/^content-type:.*[/+]json\b/im.test(byId('headers').value) && ![204, 205, 304].includes(status)) {
    try {
      JSON.parse(body);
    } catch (malformed) {
      const cause = /[\u2018-\u201f]/.test(body) ? 'it has curly quotes' : malformed.message;
      throw new Error(`The body is not valid JSON (${cause}). Correct it, or change the Content-Type.`);
    }
  }
  return { status, headers: Object.fromEntries(headers), body };
}

/** The steps are checking, unchecked (the dry run failed), ready, sending and done. Only `ready` can be confirmed. */
function showStep({ verb }, step, sent) {
  const done = step === 'done';
  byId('confirm').hidden = byId('why').hidden = byId('settle-warning').hidden = done;
  byId('response').hidden = byId('response').disabled = done || verb !== 'complete';
  byId('confirm').disabled = step !== 'ready';
  // A browser does not let a page read a file again once it has changed.
  byId('check-again').textContent = verb === 'settle' ? 'Choose the file again…' : 'Try the dry run again';
  byId('check-again').hidden = sent || step === 'checking' || (step === 'ready' && verb !== 'settle');
  byId('dismiss').textContent = done || sent ? 'Close' : 'Cancel';
  if (done) byId('dismiss').focus();
}

function offerToSend(change, report, sent) {
  const pending = report.results.filter(sent ? isPending : wouldChange).length;
  byId('confirm').textContent = sent ? `Try ${keyCount(pending)} again` : `${TITLES[change.verb]} ${keyCount(pending)}`;
  byId('settle-title').textContent = sent ? totals(report.results) : byId('confirm').textContent;
  showReport(report);
  showError(sent && pending ? 'Not every key was settled. Trying again is safe.' : '');
  showStep(change, pending ? 'ready' : 'done', sent);
  byId('settle-form').onsubmit = event => {
    event.preventDefault();
    try {
      send(change, report, { reason: byId('reason').value, ...(change.verb === 'complete' && { answer: givenResponse() }) });
    } catch (invalid) {
      showError(invalid.message);
    }
  };
}

async function check(change) {
  showStep(change, 'checking', false);
  showError('');
  const report = await change.dryRun().catch(error => ({ error }));
  if (!isShown(change)) return;
  if (report.error) {
    showError(`${report.error.message} Nothing was changed.`);
    showStep(change, 'unchecked', false);
  } else {
    offerToSend(change, report, false);
  }
}

async function send(change, earlier, members) {
  showStep(change, 'sending', true);
  showError('');
  const report = { ...earlier, ...await apply(change, earlier.results, members) };
  if (isShown(change)) {
    offerToSend(change, report, true);
  } else {
    const outcome = `${TITLES[change.verb]}, ended at ${time(new Date().toISOString()).slice(11)} UTC: ${totals(report.results)}.`;
    byId('finished').prepend(element('li', { className: report.results.some(isPending) ? 'error' : '' }, outcome));
  }
  document.dispatchEvent(new CustomEvent('keyschanged', { detail: report.results }));
}

/** Shows a dry run, asks for a reason, and then makes the change. */
function begin(change) {
  current = change;
  byId('settle-title').textContent = byId('confirm').textContent = TITLES[change.verb];
  byId('settle-warning').textContent = WARNINGS[change.verb];
  showReport({});
  check(change);
  if (!dialog.open) {
    byId('settle-form').reset();
    showDialog(dialog);
  }
}

export const settleRecords = (verb, records) => begin(changeOfRecords(verb, records));

byId('dismiss').onclick = () => dialog.close();
byId('check-again').onclick = () => current.verb === 'settle' ? byId('file').click() : check(current);
byId('choose-file').onclick = () => byId('file').click();
byId('file').onchange = () => {
  const [file] = byId('file').files;
  byId('file').value = ''; // Otherwise the same file could not be chosen again once it is corrected.
  if (file) begin(changeOfFile(file));
};
