import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withClock } from '../support/clock.ts';
import { type TestProject, until, workflow } from '../support/project.ts';
import { serve, TestServer } from '../support/server.ts';

const PLAIN = 'steps: [{ log: x }]';

async function printed(project: TestProject) {
  const server = await serve(project);
  const link = new URL(await until(() => /console: (\S+)/.exec(server.process.stdout)?.[1]));
  return { server, link, holder: new TestServer(server.process, server.url, link.searchParams.get('token') ?? '') };
}

test('the printed link has no token, and its code opens one session and nothing else', async () => {
  const { server, link, holder } = await printed(workflow(PLAIN));
  assert.not.ok(server.process.stdout.includes(server.token));
  assert.is((await holder.api('GET', '/api/runs')).status, 401);
  assert.is((await holder.api('POST', '/mcp', {})).status, 401);
  assert.is((await holder.api('POST', '/api/session', undefined, { origin: 'http://127.0.0.2' })).status, 403);
  assert.is((await server.request('/api/session', { method: 'POST' })).status, 401);
  // A preview of the link must not use it up.
  assert.is((await server.request(`/${link.search}`)).status, 200);
  const replies = await Promise.all([1, 2, 3].map(() => holder.api('POST', '/api/session')));
  assert.equal(replies.map(({ status }) => status).sort(), [200, 401, 401]);
  const session = new TestServer(server.process, server.url, replies.find(({ body }) => body.key)?.body.key);
  assert.is((await session.api('GET', '/api/runs')).status, 200);
  assert.is((await server.request(`/${link.search}`)).status, 401);
  assert.is((await server.request(`/?token=${server.token}`)).status, 200);
  await server.stop();
});

test('the code expires', async () => {
  const project = workflow(PLAIN);
  const setClock = withClock(project, '2030-01-01T00:00:00Z');
  const { server, link, holder } = await printed(project);
  setClock('2030-01-01T00:20:00Z');
  await until(async () => (await server.request(`/${link.search}`)).status === 401);
  assert.is((await holder.api('POST', '/api/session')).status, 401);
  assert.is((await server.api('POST', '/api/session')).status, 200);
  await server.stop();
});

test.run();
