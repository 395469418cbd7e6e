import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT, workflow } from '../support/project.ts';
import { needs } from '../support/tools.ts';
import { officialPackage } from './peers.ts';

const dir = await needs('server-everything', () => officialPackage('server-everything', '2026.8.31'));
const everything = { command: [process.execPath, join(dir, 'dist/index.js'), 'stdio'], env: { GIVEN: 'on purpose' } };

const project = workflow(
  `
  steps:
    - { id: all, mcp.tools: everything }
    - { id: sum, mcp.call: { server: everything, tool: get-sum, arguments: { a: 2, b: 40 } } }
    - { id: image, mcp.call: { server: everything, tool: get-tiny-image } }
    - { id: env, mcp.call: { server: everything, tool: get-env } }
    - { id: links, mcp.call: { server: everything, tool: get-resource-links, arguments: { count: 2 } } }
    - { id: read, each: "\${{ steps.links.links }}", mcp.read: { server: everything, uri: "\${{ item }}" } }
    - id: slow
      mcp.call: { server: everything, tool: trigger-long-running-operation, arguments: { duration: 0.2, steps: 2 } }
    - { id: bad, continue_on_error: true, mcp.call: { server: everything, tool: get-sum, arguments: { a: 2 } } }
  outputs:
    names: \${{ steps.all.tools.map(t, t.name) }}
    sum: \${{ steps.sum.text }}
    image: \${{ steps.image.files[0] }}
    env: \${{ fromJson(steps.env.text) }}
    read: \${{ steps.read }}
    bad: \${{ run.errors.?bad.orValue(null) }}
  `,
  { 'tidegate.yml': JSON.stringify({ mcp_servers: { everything } }) },
  { SOME_TOKEN: 'not-for-the-server' },
);

test('a workflow drives server-everything', async () => {
  const { run, outputs, error } = await project.run('w');
  assert.is(error, null);
  assert.ok(outputs.names.includes('echo'));
  assert.match(outputs.sum, '42');
  assert.is(outputs.image.media_type, 'image/png');
  assert.match(outputs.image.path, /\.png$/);
  assert.is(readFileSync(outputs.image.path).toString('latin1', 1, 4), 'PNG');
  assert.match(JSON.stringify(await project.json('receipt', run)), 'image/png');
  assert.equal([outputs.env.GIVEN, outputs.env.SOME_TOKEN], ['on purpose', undefined]);
  assert.ok(outputs.read.some(({ text }) => text !== '') && outputs.read.some(({ files }) => files.length === 1));
  assert.is(outputs.bad.code, 'invalid_arguments');
  assert.match((await project.cli('logs', run, 'slow')).stdout, 'progress 2 of 2');
});

test('the example runs', async () => {
  assert.type((await project.run(join(ROOT, 'examples/mcp-tools.yml'))).outputs.warmest, 'number');
});

test.run();
