import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, type Infer, messageOf, type StepContext, StepError } from '../../engine/contract/index.ts';
import { runCommandAgent } from './agent-command.ts';
import { agentEnvironment, programOf } from './agent-launch.ts';
import { budgetOf } from './agent-usage.ts';
import { agentSection } from './config.ts';
import { withinDeadline } from './deadline.ts';
import { frame } from './framing.ts';
import { lineLog } from './lines.ts';
import type { agentInput } from './steps.ts';

async function handOver(task: string, cwd: string, signal: AbortSignal, context: StepContext): Promise<string> {
  if (context.services.agent) {
    const log = lineLog(context);
    const env = { ...context.childEnv(), ...(await agentEnvironment(context)) };
    const { spend, spent } = budgetOf(context);
    const watch = { progress: log.write, spend, signal: AbortSignal.any([signal, spent]) };
    const text = await context.services.agent({ prompt: task, cwd, env }, watch).finally(log.flush);
    spent.throwIfAborted();
    return text;
  }
  const { command, isAcp } = await programOf(context);
  const backEnd = isAcp ? (await import('./agent-acp.ts')).runAcpAgent : runCommandAgent;
  try {
    return await backEnd(task, { command, cwd, env: await agentEnvironment(context), signal }, context);
  } catch (error) {
    if (codeOf(error) !== 'not_found') throw error;
    const message = `${messageOf(error)} Another agent can be set as agent.command or agent.acp in tidegate.yml.`;
    throw new StepError('not_found', message, { permanent: true });
  }
}

export async function runAgent(args: Infer<typeof agentInput>, context: StepContext): Promise<string> {
  const cwd = resolve(context.projectDir, args.cwd);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new StepError('not_found', `The folder ${cwd} does not exist. Check "cwd".`);
  const data = args.data === undefined ? undefined : frame(args.data);
  const task = [args.prompt.trim(), data?.rule, data?.blocks].filter(Boolean).join('\n\n');
  context.spend(0);
  const { timeout } = context.config(agentSection);
  return (await withinDeadline('agent', timeout, context, (signal) => handOver(task, cwd, signal, context))).trim();
}
