import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Locator } from 'playwright-core';
import writeAtomically from 'write-file-atomic';
import { invalidArguments, type StepContext, StepError, suggest } from '../../../engine/contract/index.ts';
import { onPage, type PageStep } from '../run/step.ts';
import type * as steps from '../steps/acting.ts';
import type { Args, Target } from '../steps/shapes.ts';
import { type DomElement, PASSWORD_FIELD } from './dom.ts';
import { choose } from './input.ts';
import { describe, locate, matchNow, poll, requireTarget } from './target.ts';

/** A password or a secret is kept without its value. */
type Field = Target & { value?: string | number | boolean };
type Filled = { element: Locator; kept: Field };

const LAST_FILLED = 'browser-form';
const folderOf = ({ stateDir }: StepContext): string => join(stateDir, 'browser', 'forms');
const fileOf = (context: StepContext, name: string): string => join(folderOf(context), `${name}.json`);

function savedNames(context: StepContext): string[] {
  const files = existsSync(folderOf(context)) ? readdirSync(folderOf(context)) : [];
  return files
    .filter((file) => file.endsWith('.json'))
    .map((file) => basename(file, '.json'))
    .sort();
}

function load(context: StepContext, name: string): Field[] {
  if (existsSync(fileOf(context, name))) return JSON.parse(readFileSync(fileOf(context, name), 'utf8'));
  throw new StepError('not_found', `No form is saved as "${name}".${suggest(name, savedNames(context))}`, {
    permanent: true,
  });
}

/** A ref or a point means nothing on the next visit, so `lasting` names the field another way. */
type Inspected = { kind: string; isPassword: boolean; lasting?: Target };

/** Runs in the page, and gives `Inspected` as JSON. */
function inspect(element: DomElement, password: string): string {
  const quoted = (key: string): string => `[${key}=${JSON.stringify(element.getAttribute(key))}]`;
  const isToggle = element.matches('[type=checkbox], [type=radio], [role=checkbox], [role=switch], [role=radio]');
  const label =
    element.getAttribute('aria-label') ||
    element.labels?.[0]?.textContent?.trim() ||
    element.getAttribute('placeholder');
  const value = isToggle && element.getAttribute('value') ? quoted('value') : '';
  const keys = element.getAttribute('name') ? quoted('name') + value : element.id && quoted('id');
  const lasting = keys ? { selector: element.localName + keys } : label ? { label } : undefined;
  return JSON.stringify({
    kind: isToggle ? 'toggle' : element.localName,
    isPassword: element.matches(password),
    lasting,
  });
}

/** Runs in the page. Whether this is a box that the page hides or covers, and draws in its label instead. */
function isDrawnByLabel(box: DomElement): boolean {
  if (!box.matches('input:is([type=checkbox], [type=radio]):enabled')) return false;
  const isOnTop = (element: DomElement): boolean => {
    element.scrollIntoViewIfNeeded();
    const [{ x = -1, y = -1, width = 0, height = 0 } = {}] = element.getClientRects();
    return element.contains(element.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
  };
  return !isOnTop(box) && [...(box.labels ?? [])].some(isOnTop);
}

async function locateField(step: PageStep, target: Target): Promise<Locator> {
  // A ref is there now or never.
  if (target.ref !== undefined) return locate(step, target);
  const match = await poll(step, async () => {
    const shown = await matchNow(step.tab, target);
    const hidden = shown ? undefined : await matchNow(step.tab, target, { hidden: true });
    const isBox =
      hidden?.count === 1 && (await hidden.locator.evaluate(isDrawnByLabel, undefined, step.limits).catch(() => false));
    return isBox ? hidden : shown;
  });
  return match?.count === 1 ? match.locator : locate(step, target);
}

async function setBox(step: PageStep, box: Locator, isOn: boolean): Promise<void> {
  // A click on the label itself might follow a link in it.
  if ((await box.evaluate(isDrawnByLabel, undefined, step.limits)) && (await box.isChecked(step.limits)) !== isOn)
    await box.dispatchEvent('click', {}, step.limits);
  await box.setChecked(isOn, step.limits);
}

function setValue(step: PageStep, element: Locator, kind: string, field: Field): Promise<unknown> {
  const value = String(field.value);
  if (kind === 'select') return choose(step, element, [value]);
  if (kind !== 'toggle') return element.fill(value, step.limits);
  if (!/^(true|false|yes|no|on|off)$/i.test(value))
    throw invalidArguments(`The box at ${describe(requireTarget(field))} takes true or false.`);
  return setBox(step, element, /^(true|yes|on)$/i.test(value));
}

async function fillOne(step: PageStep, field: Field): Promise<Filled> {
  const target = requireTarget(field);
  step.refuseDialog();
  const element = await locateField(step, target);
  const value = String(field.value);
  const { kind, isPassword, lasting }: Inspected = JSON.parse(
    await element.evaluate(inspect, PASSWORD_FIELD, step.limits),
  );
  await step.act(async () => setValue(step, element, kind, field));
  const isSecret = isPassword || step.context.mask(value) !== value;
  const named = target.ref === undefined && target.x === undefined ? target : (lasting ?? target);
  return { element, kept: { ...named, value: isSecret ? undefined : field.value } };
}

/** Runs in the page. Enter would add a line in a text area, so a real form is sent by its button, after its checks. */
function send(element: DomElement): boolean | string {
  const form = element.form ?? element.closest('form');
  const button = form?.querySelector('button:not([type]), [type=submit]');
  const wrong =
    form?.getAttribute('novalidate') === null ? form.querySelector(':is(input, select, textarea):invalid') : null;
  if (wrong) return `${wrong.getAttribute('name') ?? wrong.id}: ${wrong.validationMessage}`;
  if (button?.matches(':disabled')) return 'its submit button is disabled';
  if (button) button.click();
  else form?.requestSubmit?.();
  return form !== null;
}

async function submitFrom(step: PageStep, field: Locator): Promise<void> {
  const outcome = await field.evaluate(send, undefined, step.limits);
  if (typeof outcome === 'string')
    throw new StepError('invalid_form', `The page did not take the form (${outcome}).`, { permanent: true });
  if (!outcome) await field.press('Enter', step.limits);
}

async function fill(step: PageStep, fields: readonly Field[], submit: boolean) {
  const filled: Filled[] = [];
  for (const field of fields) if (field.value !== undefined) filled.push(await fillOne(step, field));
  for (const field of fields.filter(({ value }) => value === undefined)) {
    if ((await (await locate(step, field)).inputValue(step.limits)) !== '') continue;
    throw invalidArguments(
      `The saved form holds no value for ${describe(field)}, which is secret. Give it under "fields".`,
    );
  }
  await step.context.runMemo(LAST_FILLED).set(filled.map(({ kept }) => kept));
  const last = filled.at(-1)?.element;
  if (submit && last) await step.act(() => submitFrom(step, last));
  return { filled: filled.length };
}

async function save(context: StepContext, name: string): Promise<void> {
  // Only `fill` writes this memo.
  const fields = context.runMemo(LAST_FILLED).get() as Field[] | undefined;
  if (!fields) throw invalidArguments('No form has been filled yet. Fill one, then save it.');
  const loose = fields.find(({ ref }) => ref !== undefined);
  if (loose)
    throw invalidArguments(
      `The field ${loose.ref} has no name, id or label to find it by later. Fill it by a selector.`,
    );
  mkdirSync(folderOf(context), { recursive: true, mode: 0o700 });
  await writeAtomically(fileOf(context, name), JSON.stringify(fields), { mode: 0o600 });
}

export async function form(
  { action, name, fields = [], submit, timeout }: Args<typeof steps.formInput>,
  context: StepContext,
) {
  const named = (): string => {
    if (name === undefined) throw invalidArguments(`To ${action} a form, give its "name".`);
    return name.toLowerCase();
  };
  if (action === 'fill' || action === 'replay') {
    if (action === 'fill' && fields.length === 0)
      throw invalidArguments('Give the "fields" to fill, or replay a saved form with action: replay.');
    for (const field of fields) requireTarget(field);
    const all = [...(action === 'replay' ? load(context, named()) : []), ...fields];
    return { forms: [], ...(await onPage(context, { needs: 'page', timeout }, (step) => fill(step, all, submit))) };
  }
  if (action === 'save' && fields.length > 0)
    throw invalidArguments('Saving keeps the form that was filled last. Fill these fields first.');
  if (action === 'save') await save(context, named());
  if (action === 'delete') rmSync(fileOf(context, named()), { force: true });
  const forms = savedNames(context).map((one) => ({
    name: one,
    fields: load(context, one).map(({ value: _, ...target }) => describe(target)),
  }));
  return { url: '', title: '', notes: [], filled: 0, forms };
}
