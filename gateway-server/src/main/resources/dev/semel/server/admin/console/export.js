import * as api from './api.js';
import { element } from './page.js';

// Without it, Excel does not read a CSV file as UTF-8.
const BYTE_ORDER_MARK = '\ufeff';

/** Saves the records that match a query as a settle file to fill in, and resolves to their listing. */
export async function exportKeys(query) {
  const listing = await api.list({ ...query, csv: true });
  const lines = [listing.csvHeader, ...listing.records.map(record => record.csv)].map(line => `${line}\r\n`);
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, ...lines], { type: 'text/csv' }));
  element('a', { href, download: `unknown-keys-${listing.asOf.slice(0, 19).replaceAll(':', '')}Z.csv` }).click();
  URL.revokeObjectURL(href);
  return listing;
}
