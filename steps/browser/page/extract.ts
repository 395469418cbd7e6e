import { invalidArguments, type JsonObject, type StepContext, StepError } from '../../../engine/contract/index.ts';
import { settleOf } from '../config.ts';
import { onPage, type PageStep } from '../run/step.ts';
import type * as steps from '../steps/reading.ts';
import type { Args, Target } from '../steps/shapes.ts';
import { valueFor } from './cells.ts';
import { PASSWORD_FIELD } from './dom.ts';
import { plainMatches } from './plain.ts';
import { type Row, readDrawnRows, type Table, type Wanted } from './rows.ts';
import { answered, filled } from './settle.ts';
import { matchAll, requireTarget } from './target.ts';

/** Longer than other steps wait, since nobody looks whether the records are the ones that were still to come. */
const FETCH_MS = 5000;

/** The main document's rows by a ref or plain CSS, which need none of Playwright's scripts, or else by any target. */
function readerOf(step: PageStep, target: Target, wanted: Wanted[]) {
  const plain = plainMatches(step.tab, target);
  const ask = async (of: string): Promise<unknown> =>
    plain && step.tab.read(`((found) => found.length > 0 && ${of})(${plain})`).catch(() => false);
  // An empty list has no size, so it would not count as visible.
  const match = () => matchAll(step, target, { hidden: true });
  const request = { fields: wanted, password: PASSWORD_FIELD };
  const explain = async (error: unknown): Promise<never> => {
    if ((await step.tab.read('!Map.prototype.entries || !Set.prototype.entries')) !== true) throw error;
    throw invalidArguments(
      'This page has its own Map or Set, which breaks a search of this kind. Name the target by a ref or by plain CSS.',
    );
  };
  return {
    find: async () => (await ask('true')) || match(),
    read: async () =>
      // The expression's value is what `readDrawnRows` gives.
      ((await ask(`(${readDrawnRows})(found, ${JSON.stringify(request)})`)) as Table | false | undefined) ||
      (await match()).locator.evaluateAll(readDrawnRows, request).catch(explain),
  };
}

/** Until the reply to an action's request has come, the page may still show the rows from before that action. */
async function outwaitActions(step: PageStep): Promise<void> {
  const { tab } = step;
  const pending = () =>
    [...tab.fetches.keys()].filter((request) => tab.caused.has(request) && !request.existingResponse());
  step.allow(pending().length > 0 ? step.timeout : 0);
  await answered(tab, step.timeout, pending());
  const [late] = pending();
  if (!late) return;
  const { origin, pathname } = new URL(late.url());
  const { message } = step.timedOut(`An earlier step made the page request ${origin}${pathname}, which had no reply`);
  throw new StepError(
    'timeout',
    `${message} The records may be those from before. Raise "timeout", or first use browser.wait to say when the page is ready.`,
  );
}

export function extract(args: Args<typeof steps.extractInput>, context: StepContext) {
  const target = requireTarget(args);
  const fields = Object.entries(args.fields);
  const fetchMs = Math.max(settleOf(context), FETCH_MS);
  return onPage(context, { needs: 'page', timeout: args.timeout }, async (step) => {
    const wanted = fields.map(([name, { selector, column, attribute }]) => ({ name, selector, column, attribute }));
    const { find, read } = readerOf(step, target, wanted);
    await find();
    await outwaitActions(step);
    step.allow(fetchMs);
    await filled(step.tab, fetchMs);
    let table = await read();
    // No rows would pass for an answer, so a slow request for them gets the step's whole time.
    if (!('rows' in table && table.rows.length > 0)) {
      step.allow(step.timeout + fetchMs);
      await answered(step.tab, step.timeout);
      await filled(step.tab, fetchMs);
      table = await read();
    }
    if ('problem' in table) throw invalidArguments(table.problem);
    const recordOf = (row: Row, index: number): JsonObject =>
      Object.fromEntries(
        fields.map((field, at) => {
          const text = row[at] ?? null;
          return [field[0], valueFor(text && step.tab.session.hide(text), field, index, args.decimal)];
        }),
      );
    return { records: table.rows.map(recordOf) };
  });
}
