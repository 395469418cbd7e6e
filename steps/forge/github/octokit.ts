import { Octokit } from '@octokit/rest';
import type { Forge } from '../forges.ts';
import type { Call, Send } from '../transport.ts';

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

export function octokitOver(forge: Forge, send: Send): Octokit {
  const fetch = async (url: string, call: Call): Promise<Response> => {
    const { status, headers, body } = await send(url, { method: call.method, headers: call.headers, body: call.body });
    return new Response(body.length > 0 ? body : null, { status, headers });
  };
  const octokit = new Octokit({ baseUrl: forge.api_url, log: quiet, request: { fetch, log: quiet } });
  // Octokit wraps whatever fetch throws.
  octokit.hook.error('request', (error) => {
    throw error.cause ?? error;
  });
  return octokit;
}
