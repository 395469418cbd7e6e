import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { StepContext } from '../../engine/contract/index.ts';
import { type AgentLaunch, agentFailure } from './agent-launch.ts';

const ARGUMENT_BYTES = 120_000;

/** On Windows most agents start through a .cmd file, which ends an argument at its first line break. */
const fitsArgument = (task: string): boolean =>
  process.platform !== 'win32' && Buffer.byteLength(task) <= ARGUMENT_BYTES && !task.includes('\0');

async function argumentFor(task: string, context: StepContext): Promise<string> {
  if (fitsArgument(task)) return task.startsWith('-') ? `Your task:\n${task}` : task;
  const file = join(context.runDir(), `task-${context.key}.md`);
  await writeFile(file, task);
  return `Read all of this file, which holds your task, and do what it says: ${file}`;
}

export async function runCommandAgent(
  task: string,
  { command, ...launch }: AgentLaunch,
  context: StepContext,
): Promise<string> {
  const { exitCode, stdout, stderr } = await context.exec([...command, await argumentFor(task, context)], {
    ...launch,
    endLeftovers: true,
  });
  if (exitCode !== 0) throw agentFailure(`ended with exit code ${exitCode}`, stderr.trim() || stdout, context);
  return stdout;
}
