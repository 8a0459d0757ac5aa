import { byId, element, number, redraw, sum } from './page.js';

const BARS = 60;
const PLOT = { left: 40, top: 8, width: 716, height: 160 };
// In the order of stacking. An outcome that no band names is a refusal of a client's mistake or duplicate.
const BANDS = [
  { name: 'executed', label: 'Executed', outcomes: ['executed'] },
  { name: 'replayed', label: 'Replayed', outcomes: ['replayed'] },
  { name: 'passed', label: 'Passed', outcomes: ['passed', 'served', 'accepted'] },
  { name: 'refused', label: 'Refused', outcomes: [] },
  { name: 'outage', label: 'Could not be sent', fails: true, outcomes: ['upstream_unreachable', 'circuit_open', 'store_unavailable', 'overloaded'] },
  { name: 'errors', label: 'Backend errors', fails: true, outcomes: ['backend_error'] },
  { name: 'uncertain', label: 'May have run', fails: true, outcomes: ['left_unknown', 'outcome_unknown', 'upstream_timeout', 'upstream_failed'] },
];

export const bandOf = outcome => BANDS.find(band => band.outcomes.includes(outcome)) ?? BANDS.find(band => band.name === 'refused');

function shape(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

/** For each outcome, its count in each bar, oldest first. The step that is still going on is only in the total. */
function bars(outcomes, stepsPerBar) {
  return Object.entries(outcomes).map(([outcome, steps]) => {
    const counts = new Array(BARS).fill(0);
    steps.slice(0, -1).reverse().slice(0, BARS * stepsPerBar)
      .forEach((count, age) => { counts[BARS - 1 - Math.floor(age / stepsPerBar)] += count; });
    return { outcome, band: bandOf(outcome), counts, total: sum(counts) + steps.at(-1) };
  }).sort((a, b) => BANDS.indexOf(a.band) - BANDS.indexOf(b.band));
}

function roundUp(peak) {
  const unit = 10 ** Math.floor(Math.log10(peak));
  return unit * [1, 2, 3, 4, 6, 8, 10].find(factor => unit * factor >= peak);
}

export function showChart({ outcomes, stepSeconds }) {
  const minutes = byId('range').value / 60;
  const barSeconds = byId('range').value / BARS;
  const series = bars(outcomes, barSeconds / stepSeconds);
  const totals = Array.from({ length: BARS }, (_, bar) => sum(series.map(({ counts }) => counts[bar])));
  const top = roundUp(Math.max(1, Math.max(...totals) / barSeconds));
  const y = rate => PLOT.top + PLOT.height * (1 - rate / top);
  const shapes = [0, top / 2, top].flatMap(rate => [
    shape('line', { x1: PLOT.left, x2: PLOT.left + PLOT.width, y1: y(rate), y2: y(rate) }),
    shape('text', { x: PLOT.left - 6, y: y(rate) + 4, 'text-anchor': 'end' }, number(rate)),
  ]);
  [[`${minutes} min ago`, 'start'], [`${minutes / 2} min ago`, 'middle'], ['now', 'end']].forEach(([label, anchor], i) =>
    shapes.push(shape('text', { x: PLOT.left + PLOT.width * i / 2, y: y(0) + 17, 'text-anchor': anchor }, label)));
  const width = PLOT.width / BARS;
  for (let bar = 0; bar < BARS; bar++) {
    let below = 0;
    for (const { outcome, band, counts } of series.filter(each => each.counts[bar] > 0)) {
      const above = below + counts[bar] / barSeconds;
      const box = { x: PLOT.left + bar * width + 1, y: y(above), width: width - 2, height: y(below) - y(above) };
      shapes.push(shape('rect', { ...box, class: band.name }, shape('title', {}, `${outcome}: ${number(counts[bar])} in ${barSeconds} s`)));
      below = above;
    }
  }
  redraw(byId('chart'), () => shapes);
  redraw(byId('legend'), () => BANDS.map(band => {
    const parts = series.filter(each => each.band === band);
    return element('li', { title: parts.map(({ outcome, total }) => `${outcome}: ${number(total)}`).join('\n') },
      element('i', { className: band.name }), band.label, element('b', {}, number(sum(parts.map(({ total }) => total)))));
  }));
}
