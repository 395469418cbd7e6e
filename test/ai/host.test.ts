import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { ModelRequest, Services, StepContext } from '../../engine/contract/index.ts';
import { runAgent } from '../../steps/ai/agent.ts';
import { ask } from '../../steps/ai/ask.ts';
import { scratch, until } from '../support/project.ts';

/** No public entry takes services but a host's own, so the steps get the part of a context that they use. */
function hosted(services: Omit<Services, 'name'>, timeout = '1m') {
  const [logged, spent] = [[] as string[], [] as number[]];
  const context = {
    services: { name: 'host', ...services },
    projectDir: scratch(),
    signal: new AbortController().signal,
    config: () => ({ timeout }),
    key: 'key',
    runDir: scratch,
    childEnv: () => ({}),
    exec: async () => ({ stdout: '' }),
    reveal: async (value: unknown) => value,
    log: (text: string) => logged.push(text),
    spend: (n: number) => spent.push(n),
  } as unknown as StepContext;
  return { context, logged, spent };
}

test("a host's model is asked in place of the endpoint, and its tokens are counted", async () => {
  const model = async ({ system, model }: ModelRequest) => ({
    text: `${model}: ${system.split('\n')[0]}`,
    finish: 'stop',
    usage: { input: 3, output: 4 },
  });
  const { context, spent } = hosted({ model });
  const { text } = await ask({ prompt: 'Rate it.', data: 'a', model: 'big', repairs: 0 }, context);
  assert.equal([text, spent], ['big: Rate it.', [0, 7]]);
});

test("a host's agent gets the task and the folder, and its fragments are logged as lines", async () => {
  const { context, logged, spent } = hosted({
    async agent({ prompt, cwd }, { progress, spend }) {
      for (const piece of ['Wor', 'king.\nDo', 'ne.']) progress(piece);
      spend(9);
      return `${prompt} ${cwd}`;
    },
  });
  assert.is(await runAgent({ prompt: 'Fix it in', cwd: '.' }, context), `Fix it in ${context.projectDir}`);
  assert.equal(
    [logged, spent],
    [
      ['Working.', 'Done.'],
      [0, 9],
    ],
  );
});

test("the deadline reaches a host's agent, and half an answer is no success", async () => {
  const agent: Services['agent'] = async (_task, { signal }) => {
    await until(() => signal.aborted);
    return 'Half.';
  };
  const outcome = await runAgent({ prompt: 'Fix it.', cwd: '.' }, hosted({ agent }, '50ms').context).catch(
    (error) => error.code,
  );
  assert.is(outcome, 'timeout');
});

test.run();
