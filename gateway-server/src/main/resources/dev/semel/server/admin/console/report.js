// What the operator reads of a dry run or a change.
import { isChanged, isInDoubt, wouldChange } from './changes.js';
import { badge, byId, element, keyCount, keyName, number, visible } from './page.js';

const KEYS_NAMED = 3;
const OBSTACLES_NAMED = 50;

const words = result => result.replaceAll('_', ' ');

/** Such as "2,000 released, 968 not changed, 32 in doubt". */
export function totals(results) {
  const counts = new Map([['released', 0], ['completed', 0], ['settled meanwhile', 0], ['not changed', 0], ['in doubt', 0]]);
  for (const each of results) {
    const label = isInDoubt(each) ? 'in doubt' : counts.has(words(each.result)) ? words(each.result) : 'not changed';
    counts.set(label, counts.get(label) + 1);
  }
  const whole = results.every(isChanged);
  return [...counts]
    .filter(([label, count]) => count || (!whole && ['not changed', 'in doubt'].includes(label)))
    .map(([label, count]) => `${number(count)} ${label}`).join(', ');
}

function groupView([result, group]) {
  const expected = wouldChange(group[0]) || isChanged(group[0]);
  const named = group.slice(0, expected ? KEYS_NAMED : OBSTACLES_NAMED);
  const rest = group.length - named.length;
  return element('li', {},
    badge(`${words(result)}: ${keyCount(group.length)}`, expected ? 'good' : 'warn'),
    wouldChange(group[0]) ? '' : ` ${group[0].detail}`,
    element('div', { className: 'named' },
      ...named.map(each => element('div', {}, keyName(each.restored ? each : { key: each.key || each.id }))),
      rest ? element('span', { className: 'quiet' }, `and ${number(rest)} more`) : ''));
}

export function showReport({ results = [], warnings = [], skipped = 0 }) {
  const skippedView = element('li', {}, badge(`no action: ${number(skipped)} ${skipped === 1 ? 'row' : 'rows'}`, 'warn'), ' Their keys stay as they are.');
  byId('settle-report').replaceChildren(...[...Map.groupBy(results, each => each.result)].map(groupView), ...(skipped ? [skippedView] : []));
  byId('body-warnings').replaceChildren(...warnings.map(warning => element('li', {}, `Warning: ${visible(warning)}`)));
}
