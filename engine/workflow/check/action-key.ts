import { type JsonObject, member, type Pointer } from '../../values/json.ts';
import { closest } from '../../values/suggest.ts';
import { CONTROL_ACTIONS, MODIFIERS } from '../language.ts';
import type { Unit } from './unit.ts';
import { findUserSteps, type KnownStep } from './user-steps.ts';

/** What the same thing is called in GitHub Actions and its like. */
const ELSEWHERE: Readonly<Record<string, string>> = {
  run: 'shell',
  script: 'shell',
  bash: 'shell',
  cmd: 'shell',
  echo: 'log',
  print: 'log',
  wait: 'sleep',
  'http.get': 'http',
  'http.post': 'http',
  fetch: 'http',
  curl: 'http',
  when: 'if',
  for_each: 'each',
  foreach: 'each',
  loop: 'each',
  retries: 'retry',
  'timeout-minutes': 'timeout',
};

function userSteps({ all }: Unit): Promise<Map<string, KnownStep>> {
  all.userSteps ??= findUserSteps(all.project, all.sources).then(({ steps, diagnostics }) => {
    all.diagnostics.push(diagnostics);
    return steps;
  });
  return all.userSteps;
}

/** The user's step files are loaded only for a name that is not ours. */
export async function findStep(unit: Unit, name: string): Promise<KnownStep | undefined> {
  const info = member(unit.all.project.catalog.steps, name);
  return info ? { info, source: { family: info.family } } : (await userSteps(unit)).get(name);
}

async function reportUnknown(unit: Unit, at: Pointer, key: string, action: string | undefined): Promise<void> {
  const actions = [
    ...Object.keys(unit.all.project.catalog.steps),
    ...(await userSteps(unit)).keys(),
    ...Object.keys(CONTROL_ACTIONS),
  ];
  const meant =
    member(ELSEWHERE, key) ?? closest(key, action ? Object.keys(MODIFIERS) : [...actions, ...Object.keys(MODIFIERS)]);
  const info = action ? (await findStep(unit, action))?.info : undefined;
  const family = actions.filter((name) => name.startsWith(`${key.split('.')[0]}.`));
  let advice = action
    ? `Beside an action stand only: ${Object.keys(MODIFIERS).join(', ')}.`
    : '"tidegate steps" lists them all.';
  if (member(info?.input.properties ?? {}, key)) {
    advice = `It is an argument of ${action}, so it goes under it${info?.shorthand ? `, beside "${info.shorthand}"` : ''}.`;
  } else if (meant) advice = `Did you mean "${meant}"?`;
  else if (!action && family.length > 0) advice = `Choose from: ${family.join(', ')}.`;
  if (/^file\.(copy|move|rename|delete|remove)$/.test(key)) advice = 'Use a command, as in exec: [mv, FROM, TO].';
  const isKey = action !== undefined || Object.hasOwn(MODIFIERS, meant ?? '');
  unit.report(
    [...at, key],
    isKey ? 'unknown_key' : 'unknown_action',
    `Unknown ${isKey ? 'key' : 'action'} "${key}". ${advice}`,
    { onKey: true },
  );
}

/** The one key of a step that says what it does. Every key that is neither that nor a modifier is reported. */
export async function actionKeyOf(unit: Unit, at: Pointer, step: JsonObject): Promise<string | undefined> {
  const actions: string[] = [];
  const unknown: string[] = [];
  for (const key of Object.keys(step).filter((name) => !Object.hasOwn(MODIFIERS, name))) {
    (Object.hasOwn(CONTROL_ACTIONS, key) || (await findStep(unit, key)) ? actions : unknown).push(key);
  }
  const [action, ...others] = actions;
  for (const key of unknown) await reportUnknown(unit, at, key, action);
  for (const key of others) {
    unit.report(
      [...at, key],
      'two_actions',
      `A step has one action, and this one has "${action}" and "${key}". Start a new step with "- ".`,
      { onKey: true },
    );
  }
  if (!action && unknown.length === 0)
    unit.report(
      at,
      'missing_key',
      'This step has no action. Add one, such as shell or http; "tidegate steps" lists them all.',
    );
  return action;
}
