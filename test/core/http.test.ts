import { gzipSync } from 'node:zlib';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { workflow } from '../support/project.ts';

const inner = await localServer((_request, response) => response.end('inner'), '127.0.0.2');
const site = await localServer(({ url }, response) => {
  if (url === '/away') response.writeHead(302, { location: inner.url }).end();
  else if (url === '/moved') response.writeHead(301, { location: '/here' }).end();
  else if (url === '/gone') response.writeHead(410).end('It went.');
  else if (url === '/latin')
    response
      .writeHead(200, { 'content-type': 'text/plain; charset=iso-8859-1', 'content-encoding': 'gzip' })
      .end(gzipSync(Buffer.from('café', 'latin1')));
  else if (url === '/bomb') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(20e6)));
  else response.writeHead(200, { 'x-url': url }).end('{"ok":true}');
});

async function request(args: unknown, value = '', config = '') {
  const text = JSON.stringify({
    inputs: { v: { type: 'string' } },
    steps: [{ id: 'r', http: args }],
    outputs: { r: '${{ steps.r }}' },
  });
  const { outputs, error } = await workflow(text, { 'tidegate.yml': config }).run('w', `v=${value}`);
  return outputs.r ?? error;
}

test('it sends a query, headers and JSON, and reads JSON', async () => {
  const { status, json } = await request({
    url: `${site.url}/p?a=1`,
    query: { b: ['x y', 2] },
    headers: { 'X-N': 1 },
    json: { é: 1 },
  });
  const { method, url, headers, body } = site.requests.at(-1);
  assert.equal(
    [status, json, method, url, headers['x-n'], headers['content-type'], body],
    [200, { ok: true }, 'POST', '/p?a=1&b=x+y&b=2', '1', 'application/json', '{"é":1}'],
  );
});

test('an error status fails, unless check is false', async () => {
  assert.match((await request(`${site.url}/gone`)).message, /answered 410: "It went\."/);
  assert.is((await request({ url: `${site.url}/gone`, check: false })).status, 410);
});

test('a body is inflated and decoded, up to the limit', async () => {
  assert.is((await request(`${site.url}/latin`)).body, 'café');
  assert.is((await request(`${site.url}/bomb`)).code, 'too_large');
});

test('outside text in a URL or a header stays text', async () => {
  assert.is(
    (await request(`${site.url}/r/\${{ inputs.v }}?q=\${{ inputs.v }}`, 'a/b?c&d=#')).headers['x-url'],
    '/r/a/b%3Fc%26d%3D%23?q=a%2Fb%3Fc%26d%3D%23',
  );
  assert.is((await request(`${site.url}/r/\${{ inputs.v }}`, '../admin')).code, 'unsafe_url');
  assert.is((await request(`${site.url}\${{ inputs.v }}/x`, `@${inner.address}`)).code, 'unsafe_url');
  assert.is(
    (await request({ url: site.url, headers: { a: '${{ inputs.v }}' } }, 'x\r\nb: 1')).code,
    'invalid_arguments',
  );
});

test('a private address from outside data or a redirect is refused', async () => {
  const forms = [
    inner.url,
    `http://2130706434:${inner.port}`,
    `http://[::ffff:127.0.0.2]:${inner.port}`,
    `http://localhost:${site.port}`,
  ];
  for (const url of forms) assert.is((await request('${{ inputs.v }}', url)).code, 'blocked_host', url);
  assert.is((await request('http://127.0.0.2:${{ inputs.v }}/', String(inner.port))).code, 'blocked_host');
  assert.match((await request(`${site.url}/away`)).message, `add "${inner.address}" to allow_hosts`);
  assert.is(inner.requests.length, 0);
  assert.is((await request(`${site.url}/moved`)).headers['x-url'], '/here');
  assert.is((await request('${{ config.vars.url }}/${{ inputs.v }}', 'x', `vars: { url: "${site.url}" }`)).status, 200);
});

test('allow_hosts lets it through, and no credential follows a redirect', async () => {
  const config = `allow_hosts: ["${inner.address}"]`;
  assert.is((await request('${{ inputs.v }}', inner.url, config)).body, 'inner');
  await request({ url: `${site.url}/away`, headers: { authorization: 'a', 'x-api-key': 'b' } }, '', config);
  assert.equal(
    Object.keys(inner.requests.at(-1).headers).filter((name) => /auth|key/.test(name)),
    [],
  );
});

test('a dry run performs a GET, and only prints a POST', async () => {
  const project = workflow(`
    steps:
      - { id: get, http: "${site.url}/read" }
      - { id: post, http: { url: "${site.url}/write", json: "\${{ steps.get.json }}" } }
      - { id: needs, log: "\${{ steps.post.status }}" }
      - { approval: Sure? }
      - { sleep: 1h }
      - { shell: touch ran }
    outputs: { got: "\${{ steps.get.status }}", posted: "\${{ steps.post.status }}" }
  `);
  const { code, stdout } = await project.cli('run', 'w', '--dry-run');
  assert.equal(
    [code, site.requests.at(-1).url, project.has('ran'), await project.json('runs')],
    [0, '/read', false, []],
  );
  for (const part of [
    /would run +post\n.*"ok":true/,
    /not reached needs +it needs the output of post/,
    /Would ask: Sure\?/,
    /touch ran/,
    /got: 200\n$/,
  ])
    assert.match(stdout, part);
});

test.run();
