import * as api from './api.js';
import { badge, byId, code, element, latestOnly, number, redraw, showNote, time, visible } from './page.js';

const lineView = ({ name, count, text }) =>
  element('li', {}, element('b', {}, number(count)), ' ', code(name), ': ', element('span', { className: 'quiet' }, visible(text)));

const sectionView = ({ title, total, lines }) =>
  element('div', {}, element('h4', {}, `${title}: ${number(total)}`), element('ul', {}, ...lines.map(lineView)));

const routeView = ({ route, observing, summary, sections }) => element('article', {},
  element('h3', {}, visible(route), ' ', observing ? badge('not guarded', 'warn') : ''),
  element('p', {}, summary),
  element('div', { className: 'findings' }, ...sections.map(sectionView)));

export const refreshObserve = latestOnly(() => api.get('observe'), ({ routes, since, error }) => {
  if (routes) {
    byId('observe-section').hidden = routes.length === 0;
    redraw(byId('observe'), () => routes.map(routeView));
  }
  showNote('observe-note', error?.message ?? (since ? `All gateways, since ${time(since)} UTC.` : ''), error);
});
