import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installDsh, toolScript } from '../support/dsh.ts';
import { modelServer } from '../support/model.ts';
import { CLI, Started, workflow } from '../support/project.ts';
import { needs } from '../support/tools.ts';

const dsh = await needs('DSH', installDsh);

test("DSH's own MCP client calls a workflow", async () => {
  const project = workflow(`
    inputs: { n: { type: integer } }
    triggers: [{ mcp: {} }]
    steps: [{ log: hi }]
    outputs: { twice: "\${{ inputs.n * 2 }}" }
  `);
  const script = toolScript([{ name: 'mcp__tidegate__w', arguments: { n: 21 } }], 'Done.');
  let seen = '';
  const model = await modelServer((asked) => {
    seen += asked.toolResults.join();
    return script(asked);
  });
  const launch = { command: process.execPath, args: [CLI, 'mcp', '--project', project.dir] };
  const config = { serverName: 'tidegate', transport: 'stdio', ...launch, env: { TIDEGATE_HOME: project.home } };
  const row = { id: 'mcp-tidegate', name: '@deepseek-ai/dsh-mcp-client', config };
  project.write({ 'patch.yml': JSON.stringify([{ insert: [row] }]) });
  const [node, launcher] = dsh.command;
  const args = [launcher, '--profile', 'headless', '--patch', project.path('patch.yml'), 'Double 21.'];
  const env = { ...project.env, ...dsh.env(model), PATH: dsh.path };
  const { stdout, stderr } = await new Started(node, args, { cwd: project.dir, env }).done;
  assert.ok(seen.includes('"twice":42'), seen + stdout + stderr);
});

test.run();
