import Papa from 'papaparse';
import { brief, isObject, member } from '../../values/json.ts';
import { describeValue, fault, toText } from './kinds.ts';

/** Text that a spreadsheet would run as a formula. A number with a sign is none. */
const FORMULA = /^(?![+-][\d.,]+(e[+-]\d+)?$)[=+\-@\t\r]/;

function columnsOf(header: readonly string[]): string[] {
  const names = header.map((name) => name.trim());
  const twice = names.find((name, at) => name !== '' && names.indexOf(name) < at);
  return twice === undefined ? names : fault(`The CSV has two columns named ${brief(twice)}. Rename one.`);
}

/** The rows under the header, as mappings of column name to text. */
export function fromCsv(text: string, delimiter = ''): Record<string, string>[] {
  // Excel's way to name the delimiter.
  const [hint = '', hinted = ''] = /^sep=(.)\r?\n/.exec(text) ?? [];
  const options = {
    delimiter: delimiter || hinted,
    delimitersToGuess: [',', ';', '\t', '|'],
    skipEmptyLines: 'greedy' as const,
  };
  const { data, errors } = Papa.parse<string[]>(text.slice(hint.length).replace(/\r\n?/g, '\n'), options);
  const broken = errors.find(({ type }) => type === 'Quotes');
  if (broken) fault(`Row ${(broken.row ?? 0) + 1} of the CSV has a quote that is not closed properly.`);
  const [header = [], ...rows] = data;
  const names = columnsOf(header);
  const named = names.flatMap((name, at) => (name === '' ? [] : [[name, at] as const]));
  return rows.map((cells) => {
    const fits = cells.length > (named.at(-1)?.[1] ?? 0) && cells.every((cell, at) => names[at] || cell.trim() === '');
    if (!fits) {
      fault(
        `The CSV row ${brief(cells)} does not fit its header, ${brief(header)}. The first line must name every column; to leave out a title, write .lines().slice(1).join("\\n").`,
      );
    }
    return Object.fromEntries(named.map(([name, at]) => [name, cells[at]?.trim() ?? '']));
  });
}

/** The columns are the keys of all rows, in the order in which they first appear. */
export function toCsv(list: readonly unknown[], delimiter = ','): string {
  const rows = list.map((row) =>
    isObject(row) ? row : fault(`toCsv() needs a list of mappings, but it holds ${describeValue(row)}.`),
  );
  const names = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const lines = [names, ...rows.map((row) => names.map((name) => toText(member(row, name) ?? '')))];
  return rows.length === 0 ? '' : `${Papa.unparse(lines, { delimiter, newline: '\n', escapeFormulae: FORMULA })}\n`;
}
