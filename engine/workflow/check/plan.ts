import { sha256 } from '../../contract/hash.ts';
import { EFFECTS } from '../../contract/step.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import { Invalid, inOrder } from '../diagnostic.ts';
import type { HashedPlan, Plan } from '../plan.ts';
import { YamlDocument } from '../yaml/document.ts';
import { type Compilation, type Setting, Unit } from './unit.ts';
import { type CheckedWorkflow, checkWorkflow } from './workflow.ts';

async function checkFile(all: Compilation, file: string, given?: Uint8Array): Promise<CheckedWorkflow | undefined> {
  const bytes = given ?? all.sources.read(file);
  if (!bytes) throw new Refusal('not_found', `There is no file ${file}.`);
  const unit = new Unit(all, new YamlDocument(file, bytes));
  const twin = file.replace(/\.ya?ml$/, (ending) => (ending === '.yml' ? '.yaml' : '.yml'));
  if (!given && twin !== file && all.sources.read(twin))
    unit.report([], 'duplicate_file', `${twin} has the same name. Keep one of the two.`);
  all.stack.push(file);
  const checked = await checkWorkflow(unit);
  all.stack.pop();
  return checked;
}

async function tryPatterns({ patterns }: Compilation): Promise<void> {
  if (patterns.length === 0) return;
  const matchers = new (await import('../../expression/runtime/matchers.ts')).Matchers();
  for (const { pattern, report } of patterns) {
    try {
      matchers.regex(pattern);
    } catch (error) {
      report(messageOf(error));
    }
  }
}

/**
 * Turns a workflow file into a plan, or throws `Invalid` with every mistake in it and in the files that it names.
 * With `text`, that is checked as if it were the file.
 */
export async function checkPlan(setting: Setting, file: string, text?: Uint8Array): Promise<HashedPlan> {
  const callees = new Map<string, CheckedWorkflow | undefined>();
  const all: Compilation = {
    ...setting,
    diagnostics: [],
    stack: [],
    secrets: new Set(),
    effects: new Set(),
    needs: {},
    patterns: [],
    async callee(other) {
      if (!callees.has(other)) callees.set(other, await checkFile(all, other));
      return callees.get(other);
    },
  };
  const main = await checkFile(all, file, text);
  await tryPatterns(all);
  const diagnostics = inOrder(all.diagnostics.flat());
  if (!main || diagnostics.length > 0) throw new Invalid(diagnostics);
  const plan: Plan = {
    main: main.workflow,
    called: Object.fromEntries(
      [...callees.values()].flatMap((callee) => (callee ? [[callee.workflow.name, callee.workflow]] : [])),
    ),
    triggers: main.triggers,
    concurrency: main.concurrency,
    budget: main.budget,
    config: setting.config.exposed,
    secrets: [...all.secrets],
    effect: EFFECTS.findLast((effect) => all.effects.has(effect)) ?? 'pure',
    ...all.needs,
  };
  const json = JSON.stringify(plan);
  // A plan that is used at once must be the very one that the cache and the store give back later.
  return { hash: sha256(json), plan: JSON.parse(json) };
}
