import { asSchema } from '../../schema/navigate.ts';
import { candidateFor } from '../../triggers/candidate.ts';
import { Invalid } from '../../workflow/diagnostic.ts';
import type { Outcome } from '../cards.ts';
import type { Conversation } from '../conversation.ts';
import type { Workspace } from '../workspaces.ts';
import { allowingWorkspace, openItems } from './repository.ts';
import { inputsFrom } from './words.ts';

const TRIGGER = 'command';

/** Starts a workflow from what was typed after its name, and asks for what is missing. */
export async function startTyped(
  talk: Conversation,
  { service, project }: Workspace,
  name: string,
  text: string,
): Promise<Outcome> {
  const { registry, runtime, store, scheduler } = service;
  const { file, diagnostics } = registry.get(name);
  // A server falls back on the last good version. A person who has just edited the file wants to hear of the mistake.
  const mistakes = [...registry.configDiagnostics, ...diagnostics];
  if (mistakes.length > 0) throw new Invalid(mistakes);
  const hashed = registry.plan(name);
  const schema = asSchema(hashed.plan.main.inputs);
  const given = await talk.complete(schema, inputsFrom(text, schema), (field) => openItems(runtime, field));
  let candidate = await candidateFor(runtime, hashed, given, TRIGGER);
  const issue = schema.required?.find((key) => schema.properties?.[key]?.format === 'issue');
  const readsRepos = /config\.\??repos\b/.test(JSON.stringify(hashed.plan.main));
  const config = issue && readsRepos && (await allowingWorkspace(talk, service, String(candidate.inputs[issue])));
  // A run keeps the config in its plan, so the allowance ends with the run.
  if (config) candidate = await candidateFor(runtime, await project.check(file, config), candidate.inputs, TRIGGER);
  const { run } = store.db.write(() => scheduler.admit(candidate, true));
  await store.db.committed();
  return { run, reply: { ok: true, text: `Started ${name} as the run ${run}.` } };
}
