import * as api from './api.js';
import { byId, code, element, fillTable, latestOnly, number, showNote, sum } from './page.js';

// A sum is exact text, which a number would round.
const amountText = ({ sum: digits, currency }) => `${digits.replace(/\d+/, whole => BigInt(whole).toLocaleString('en'))} ${currency ?? ''}`.trim();

function row({ day, route, stopped, inProgress, amounts, withoutAmount }) {
  const quiet = text => element('span', { className: 'quiet' }, text);
  return [
    day ?? element('b', {}, 'All these days'),
    code(route),
    [`${number(stopped)} stopped`, inProgress ? quiet(`${number(inProgress)} of them while the first still ran`) : ''],
    [amounts.map(amountText).join(' + '), withoutAmount ? quiet(`${number(withoutAmount)} without an amount`) : ''],
  ];
}

export const refreshSavings = latestOnly(() => api.get('savings', { days: byId('savings-days').value }), ({ days, totals, error }) => {
  if (error) return showNote('savings-note', 'These figures could not be read just now, and may be old.', true);
  const newestFirst = days.toSorted((a, b) => b.day.localeCompare(a.day));
  const isOneDay = days.every(({ day }) => day === days[0].day);
  fillTable(byId('savings'), ['Day (UTC)', 'Route', 'Duplicates', 'Their amount'], [...(isOneDay ? [] : totals), ...newestFirst].map(row));
  byId('savings-total').textContent = `${number(sum(totals.map(({ stopped }) => stopped)))} by all gateways`;
  const hasAmounts = totals.some(({ amounts, withoutAmount }) => amounts.length || withoutAmount);
  showNote('savings-note', !days.length ? 'No duplicate came in these days.' : hasAmounts ? '' : 'To add up money too, have a route capture amount and currency.');
});

byId('savings-days').onchange = () => refreshSavings();
