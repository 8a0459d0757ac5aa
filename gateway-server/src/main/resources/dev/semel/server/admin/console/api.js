// The token lasts as long as the tab, and travels only in a header.
const TOKEN = 'semel-admin-token';
const STATUS_TIMEOUT_MILLIS = 10_000;
const CALL_TIMEOUT_MILLIS = 60_000;

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = token => sessionStorage.setItem(TOKEN, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN);

/** Fails with an error whose `status` is missing if no response came. Without a token, a proxy may sign the call in. */
async function call(target, options, timeoutMillis = CALL_TIMEOUT_MILLIS) {
  const headers = { 'Content-Type': 'application/json', ...hasToken() && { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } };
  let response, json;
  try {
    response = await fetch(target, { ...options, headers, redirect: 'manual', signal: AbortSignal.timeout(timeoutMillis) });
    json = await response.json();
  } catch {
    // Reported below, by what did come.
  }
  if (response?.ok && json) return json;
  if (json?.detail) throw Object.assign(new Error(json.detail), { status: response.status, code: json.code });
  // A proxy whose session has ended redirects to its sign-in page, or refuses in words of its own.
  if (response?.type === 'opaqueredirect' || [401, 403].includes(response?.status)) {
    throw Object.assign(new Error('Your sign-in has ended. Reload the page.'), { status: 401 });
  }
  throw new Error('The gateway did not respond.');
}

export const status = () => call('status', {}, STATUS_TIMEOUT_MILLIS);
export const get = (path, query = {}) => call(`${path}?${new URLSearchParams(query)}`);
export const post = (path, body) => call(path, { method: 'POST', body: JSON.stringify(body) });

/** Reads a listing until it ends or has more than `wanted` records. */
export async function list(query, wanted = Infinity) {
  const records = new Map();
  let page;
  do {
    page = await get('keys', page ? { ...query, cursor: page.next } : query);
    page.keys.forEach(record => records.set(record.id, record));
  } while (page.next && records.size <= wanted);
  return { ...page, records: [...records.values()], complete: !page.next };
}
