// The packed plugin in the real DSH, as the tests set it up. Its store holds only the runs that are timed here.
import { Agreement } from '../../engine/embed/agreement.ts';
import { foldersOf } from '../../engine/project/folders.ts';
import { type Installation, installed, web } from '../../test/dsh/harness.ts';
import { FILES, SIZES, type Timings, timed, timeRuns, withWorkflows } from './work.ts';

const CONFIG = { forges: { github: false, gitlab: false } };

function agreedWorkspace(dsh: Installation, files: Record<string, string>): string {
  const { dir } = dsh.workspace(files);
  const agreement = new Agreement(foldersOf(dir, dsh.env.TIDEGATE_HOME));
  agreement.agree(agreement.review().content, true);
  return dir;
}

async function runs(dsh: Installation): Promise<number[]> {
  const host = await web(dsh, CONFIG);
  try {
    const chat = await host.chat(agreedWorkspace(dsh, FILES));
    return await timeRuns(async ({ workflow, inputs }) => {
      const words = Object.entries(inputs).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
      const { status, text } = await chat.type(`/run ${workflow} ${words.join(' ')}`);
      return status ?? text;
    });
  } finally {
    await host.stop();
  }
}

/** The first start checks every file, and the second is timed. */
async function inWorkspace(dsh: Installation, workflows: number): Promise<Timings> {
  const dir = agreedWorkspace(dsh, withWorkflows(workflows));
  const session = async (): Promise<Timings> => {
    const start = performance.now();
    const host = await web(dsh, CONFIG);
    const listening = performance.now() - start;
    try {
      const chat = await host.chat(dir);
      const run = async (): Promise<void> => {
        const { status, text } = await chat.type('/run small n=1');
        if (status !== 'succeeded') throw new Error(`/run came to: ${status ?? text}`);
      };
      return {
        'DSH starts, with the plugin': listening,
        'DSH: the first `/run`': await timed(1, run),
        'DSH: a later `/run`': await timed(5, run),
      };
    } finally {
      await host.stop();
    }
  };
  return session().then(session);
}

export async function throughDsh(): Promise<{ runs: Record<string, number[]>; projects: Timings[] }> {
  const dsh = await installed('web');
  return {
    runs: { '`/run` in DSH': await runs(dsh) },
    projects: [await inWorkspace(dsh, SIZES[0].workflows), await inWorkspace(dsh, SIZES[1].workflows)],
  };
}
