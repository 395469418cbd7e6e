import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { folder, serveTidegate } from '../rig.ts';
import { overHttp, overStdio, request, resultOf, withClient } from './clients.ts';
import { FILES, HOOK_SECRET, type Run, timeRuns } from './work.ts';

const asTools = (client: Client): Promise<number[]> =>
  timeRuns(async ({ workflow, inputs }) => {
    const { structuredContent } = await client.callTool({ name: workflow, arguments: inputs });
    return (structuredContent as { status?: string } | undefined)?.status;
  });

/** A webhook is answered once its run is stored, so this then asks until the run has ended. */
async function byWebhook(port: number, { workflow, inputs }: Run): Promise<string | undefined> {
  await resultOf(request(port, `/hooks/${workflow}`, inputs, HOOK_SECRET));
  for (;;) {
    const [newest] = (await (await request(port, '/api/runs?limit=1')).json()) as { status: string }[];
    if (newest?.status !== 'queued' && newest?.status !== 'running') return newest?.status;
  }
}

export async function throughServer(): Promise<Record<string, number[]>> {
  const { port, stop } = await serveTidegate(folder(FILES));
  try {
    return {
      'the API': await timeRuns(
        async ({ workflow, inputs }) =>
          (await resultOf(request(port, `/api/workflows/${workflow}/runs?wait`, { inputs }))).status,
      ),
      'a webhook': await timeRuns((run) => byWebhook(port, run)),
      'MCP over HTTP': await withClient(overHttp(port), asTools),
      'MCP over stdio': await withClient(overStdio(folder(FILES)), asTools),
    };
  } finally {
    await stop();
  }
}
