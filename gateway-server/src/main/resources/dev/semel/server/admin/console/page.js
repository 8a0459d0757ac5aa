// Keys and paths come from clients. They enter the page only as text nodes, and the CSP forbids every other way.

export const byId = id => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Spells out the characters that could hide or reorder text, so that one key cannot pose as another. */
export const visible = text =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, hidden => `\\u${hidden.codePointAt(0).toString(16).padStart(4, '0')}`);

export const number = value => value.toLocaleString('en', { maximumFractionDigits: 1 });

export const keyCount = count => `${number(count)} ${count === 1 ? 'key' : 'keys'}`;

export const time = iso => iso.slice(0, 19).replace('T', ' ');

/** The tone is good, warn or bad. */
export const badge = (text, tone) => element('span', { className: `badge ${tone}` }, text);

export const sum = counts => counts.reduce((total, count) => total + count, 0);
export const code = text => element('code', {}, visible(text));

/** A record that was restored or is unreadable may lack the text of its key. */
export const keyName = ({ key, restored }) =>
  key ? code(key) : element('em', {}, restored ? 'Restored key, text not kept' : 'Key not known');

/** A quiet line with a label and a value, or nothing if there is no value. */
export const line = (label, value) => value ? element('div', { className: 'quiet' }, `${label} `, code(value)) : '';

/** Filters are kept in the tab's history entry, so they outlast a reload, and no customer's data enters a URL. */
export const remember = filters => history.replaceState({ ...history.state, ...filters }, '');
export const remembered = name => history.state?.[name];

/** Brings the first row of a table into view, as after its page was turned. */
export function scrollToTop(table) {
  table.closest('.scroll').scrollTop = 0;
  if (table.closest('section').getBoundingClientRect().top < 0) table.closest('section').scrollIntoView();
}

export function showNote(id, text, isError) {
  if (byId(id).textContent !== text) byId(id).textContent = text; // A screen reader would read the same text again.
  byId(id).className = isError ? 'error' : 'quiet';
}

// A click is lost if its control is replaced between the press and the release.
let pressed = null;
const postponed = new Map();

function endPress() {
  pressed = null;
  // The click comes after the release, so the timer lets it go first.
  setTimeout(() => [...postponed].forEach(([node, makeChildren]) => redraw(node, makeChildren)));
}

addEventListener('pointerdown', event => { pressed = event.target; });
addEventListener('keydown', event => { if (event.key === ' ') pressed = event.target; });
for (const type of ['pointerup', 'pointercancel', 'keyup', 'change', 'blur']) addEventListener(type, endPress);
addEventListener('pointermove', event => { if (pressed && !event.buttons) endPress(); }); // A menu swallows the release.

// It is lost too if the control moves, as when a notice appears above it. So it keeps the pointer until that is dragged away.
addEventListener('pointerdown', ({ target, pointerId }) => {
  const control = target.closest('button, [type=checkbox]');
  if (!control) return;
  const { left, right, top, bottom } = control.getBoundingClientRect();
  control.setPointerCapture(pointerId);
  control.onpointermove = ({ x, y }) => {
    if (x < left || x > right || y < top || y > bottom) control.releasePointerCapture(pointerId);
  };
  control.onlostpointercapture = () => { control.onpointermove = null; };
});

const controlsOf = node => [...node.querySelectorAll('button, input')];
const looksTheSame = (some, others) => some.length === others.length && some.every((node, i) => node.isEqualNode(others[i]));

/**
 * Replaces a node's children once nothing in it is pressed. If they look the same, the old ones stay, and so does selected
 * text. A control that had the focus keeps it, found by its `name`.
 */
export function redraw(node, makeChildren) {
  postponed.set(node, makeChildren);
  if (node.contains(pressed)) return;
  postponed.delete(node);
  const fresh = new DocumentFragment();
  fresh.append(...makeChildren());
  if (looksTheSame([...fresh.childNodes], node.childNodes)) {
    const kept = controlsOf(node);
    controlsOf(fresh).forEach(({ onclick, onchange, checked, indeterminate }, i) =>
      Object.assign(kept[i], { onclick, onchange, checked, indeterminate }));
    return;
  }
  const focused = controlsOf(node).find(control => control === document.activeElement);
  node.replaceChildren(fresh);
  if (focused) focusIn(node.closest('section, dialog'), focused.name);
}

/** Fills a table, or hides it if it has no rows. */
export function fillTable(table, headings, rows) {
  const row = (tag, cells) => element('tr', {}, ...cells.map(cell => element(tag, {}, ...[cell].flat())));
  const parts = [element('thead', {}, row('th', headings)), element('tbody', {}, ...rows.map(cells => row('td', cells)))];
  table.hidden = rows.length === 0;
  redraw(table, () => parts);
}

/** Focuses the named control of a section, or the section itself if that control is gone. */
export function focusIn(section, name) {
  const control = controlsOf(section).find(each => each.name === name && each.checkVisibility() && !each.disabled);
  (control ?? section).focus({ preventScroll: true });
}

/** Opens a dialog, and resolves when it has closed. The focus returns even if its table was redrawn meanwhile. */
export async function showDialog(dialog) {
  const { name } = document.activeElement;
  const section = document.activeElement.closest('section');
  dialog.showModal();
  await new Promise(resolve => { dialog.onclose = resolve; });
  if (section) focusIn(section, name);
}

/** Wraps a function that loads something, so that only its latest call is shown. `show` gets `{ error }` on failure. */
export function latestOnly(load, show) {
  let latest = 0;
  return async (...parameters) => {
    const mine = ++latest;
    const result = await load(...parameters).catch(error => ({ error }));
    if (mine === latest) show(result);
  };
}
