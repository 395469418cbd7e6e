import { Script } from 'node:vm';
import { type Json, messageOf, type StepContext, StepError } from '../../../engine/contract/index.ts';
import { validate } from '../../../engine/contract/validate.ts';
import { onPage } from '../run/step.ts';
import { causeOf } from '../session/tab.ts';
import type * as steps from '../steps/acting.ts';
import type { Args } from '../steps/shapes.ts';
import { type DomElement, PASSWORD_FIELD } from './dom.ts';

/** Runs in the page. Playwright loses objects where a page has its own Map, and old libraries give arrays a toJSON. */
const AS_JSON = `(value) => JSON.stringify(value, function (key, one) {
  return Array.isArray(this[key]) ? this[key] : one;
}) ?? 'null'`;

/** Compiles the source and runs none of it. */
function syntaxError(source: string): string | undefined {
  try {
    new Script(source);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function functionOf(script: string): string {
  const expression = `(async (args) => (${script.trimEnd().replace(/;$/, '')}\n))`;
  if (!syntaxError(expression)) return expression;
  const body = `(async (args) => {${script}\n})`;
  const problem = syntaxError(body);
  if (problem) throw new StepError('script', `The script is not JavaScript: ${problem}.`, { permanent: true });
  return body;
}

export function evaluate({ script, args, returns, timeout }: Args<typeof steps.evaluateInput>, context: StepContext) {
  // The arguments arrive as one string literal, so nothing in them is ever read as code.
  const given = `JSON.parse(${JSON.stringify(JSON.stringify(args))})`;
  const call = `((args) => ${functionOf(script)}(args).then((value) => typeof value === 'function' ? value(args) : value))(${given}).then(${AS_JSON})`;
  return onPage(context, { needs: 'page', timeout }, async (step) => {
    const { page, session } = step.tab;
    const passwords = await page
      .locator(PASSWORD_FIELD)
      .evaluateAll((fields: DomElement[]) => fields.map(({ value }) => value ?? ''))
      .catch(() => []);
    for (const password of passwords) session.passwords.learn(password);
    let result = 'null';
    await step.act(async () => {
      result = await page.evaluate<string>(call).catch((error) => {
        throw page.isClosed() ? error : new StepError('script', `The script failed: ${causeOf(error)}`);
      });
    });
    step.refuseDialog();
    const value: Json = JSON.parse(result, (_, one) => (typeof one === 'string' ? session.hide(one) : one));
    const problems = returns ? await validate(returns, value, context) : [];
    if (problems.length > 0)
      throw new StepError('script', `The script's result does not fit "returns". ${problems.join(' ')}`);
    return { value };
  });
}
