// A GitHub Enterprise Server that keeps to the documented rules, over real git repositories.
import { type KeyObject, randomUUID, verify } from 'node:crypto';
import { type Call, found, route, startFake, World } from './forge-world.ts';
import { githubCode } from './github-code.ts';
import { account, githubJson } from './github-json.ts';
import { githubTracker } from './github-tracker.ts';

export async function startGitHub() {
  const world = new World(true);
  /** Limits that a test may lower, and the App that it may register. */
  const rules = {
    files: 3000,
    patches: Number.POSITIVE_INFINITY,
    tree: 100_000,
    tokenMs: 3_600_000,
    appKey: undefined as KeyObject | undefined,
  };
  const { itemUrl, webhook } = githubJson(world);
  const { codeRoutes, search, blobs } = githubCode(world, rules);
  const { issueRoutes, pullRoutes } = githubTracker(world, rules);

  function appRoutes({ headers }: Call) {
    const asApp = (answer: () => unknown) => () => {
      const [, signed = '', signature = ''] = /^Bearer (.+)\.(.+)$/.exec(headers.authorization ?? '') ?? [];
      found(
        rules.appKey && verify('RSA-SHA256', Buffer.from(signed), rules.appKey, Buffer.from(signature, 'base64url')),
        401,
        'A JSON web token could not be decoded',
      );
      return answer();
    };
    return {
      'GET /app': asApp(() => ({ slug: 'reviewer' })),
      'GET /app/installations': asApp(() => [{ id: 7 }]),
      'GET /repos/[^/]+/[^/]+/installation': asApp(() => ({ id: 7 })),
      'POST /app/installations/7/access_tokens': asApp(() => {
        const token = `ghs_1_${randomUUID()}`;
        world.tokens.set(token, 'reviewer[bot]');
        return { token, expires_at: new Date(Date.now() + rules.tokenMs).toISOString() };
      }),
    };
  }

  function api(call: Call) {
    const { method, path, user } = call;
    const routes = {
      ...appRoutes(call),
      'GET /user': () =>
        account(found(!found(user, 401).endsWith('[bot]') && user, 403, 'Resource not accessible by integration')),
      'POST /api/graphql': () => ({
        status: 200,
        body: { data: call.json.query.includes('viewer') ? { viewer: { login: user } } : blobs(call) },
      }),
      'GET /search/repositories': () => search(call),
      '\\w+ /repos/([^/]+/[^/]+).*': (name: string) => {
        const repo = world.visible(name, user);
        return route(
          { ...codeRoutes(repo, call), ...issueRoutes(repo, call), ...pullRoutes(repo, call) },
          `${method} ${path.replace(/^(\/[^/]+){5}/, '')}`,
        );
      },
    };
    return route(routes, `${method} ${path.replace('/api/v3', '')}`);
  }

  return { ...(await startFake(world, { itemUrl, api, webhook })), rules };
}
