import { badge, element, number } from './page.js';

const isDown = ({ breaker, healthy, unreachable }) => unreachable || !healthy || breaker !== 'closed';
const targetSeverity = target => 2 * isDown(target) + (target.failuresInARow > 0);
const upstreamSeverity = ({ targets, retriesAvailable }) => 2 * Math.max(...targets.map(targetSeverity)) + (retriesAvailable <= 0);
const worstFirst = (items, severity) => items.toSorted((a, b) => severity(b) - severity(a));

export const isUpstreamDown = ({ targets }) => targets.every(isDown);

/** A breaker opens only after many failures, so a closed one is good news only if there are none. */
export function troubles({ breaker, healthy, unreachable, failuresInARow }) {
  return [
    unreachable && badge('unreachable', 'bad'),
    !healthy && badge('unhealthy', 'bad'),
    breaker === 'closed' && failuresInARow > 0 && badge(`${number(failuresInARow)} failed in a row`, 'warn'),
    breaker !== 'closed' && badge(breaker.replace('_', '-'), breaker === 'open' ? 'bad' : 'warn'),
  ].filter(Boolean);
}

function targetView(target) {
  const badges = troubles(target);
  return element('div', {},
    element('code', { title: target.address }, target.address),
    element('span', { className: 'quiet' }, `${number(target.inFlight)} in flight`),
    ...(badges.length ? badges : [badge('closed', 'good')]));
}

function upstreamView({ name, retriesAvailable, targets }) {
  const budget = retriesAvailable > 0
    ? element('span', { className: 'quiet' }, `${number(retriesAvailable)} retries in the budget`)
    : badge('no retries in the budget', 'warn');
  return element('div', { className: 'upstream' },
    element('div', {}, element('h3', {}, name), budget), ...worstFirst(targets, targetSeverity).map(targetView));
}

export const upstreamViews = upstreams => worstFirst(upstreams, upstreamSeverity).map(upstreamView);
