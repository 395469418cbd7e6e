import { readFileSync, symlinkSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { workflow } from '../support/project.ts';

test('files are written, listed and read, relative to the project', async () => {
  const project = workflow(
    `
    steps:
      - file.write: { path: out/a.json, json: { n: 1 } }
      - { each: [1, 1, 1], limit: 3, file.write: { path: out/deep/b.txt, append: true, text: "\${{ item }};" } }
      - { id: all, file.list: { dir: out, glob: "**/*" } }
      - { id: read, each: "\${{ steps.all.files }}", file.read: "\${{ item.path }}" }
      - { id: none, file.read: { path: absent, check: false } }
    outputs:
      got: \${{ [steps.all.files.map(f, f.path), steps.read.map(r, r.text), steps.none.exists] }}
  `,
    { 'out/bom.txt': Buffer.from('\ufeffé', 'utf16le') },
  );
  const { outputs } = await workflow('', {}, { TIDEGATE_HOME: project.home }).run('w', '--project', project.dir);
  assert.equal(outputs.got, [
    ['out/a.json', 'out/bom.txt', 'out/deep/b.txt'],
    ['{\n  "n": 1\n}\n', 'é', '1;1;1;'],
    false,
  ]);
});

test('a listing ignores case, as pruning does', async () => {
  const project = workflow(
    `
    steps: [{ id: all, file.list: { dir: in, glob: "*.csv" } }]
    outputs: { names: "\${{ steps.all.files.map(f, f.name) }}" }
  `,
    { 'in/BANK.CSV': '', 'in/shop.csv': '', 'in/note.txt': '' },
  );
  assert.equal((await project.run('w')).outputs.names, ['BANK.CSV', 'shop.csv']);
});

test('a path that ends in a slash is not written as a file', async () => {
  const project = workflow('steps: [{ each: [""], file.write: { path: "reports/${{ item }}", text: x } }]');
  assert.equal([(await project.run('w')).error.code, project.has('reports')], ['not_a_file', false]);
});

test('~ is the home folder', async () => {
  const project = workflow('steps: [{ each: [a], file.write: { path: "~/.notes/${{ item }}", text: x } }]');
  project.env.USERPROFILE = project.env.HOME;
  await project.run('w');
  assert.equal([readFileSync(`${project.env.HOME}/.notes/a`, 'utf8'), project.has('~')], ['x', false]);
});

test('a value cannot climb out of the text before it', async () => {
  const paths = [
    'out/${{ item }}',
    'out/report-${{ "/../" + item }}',
    '${{ "out/" + item }}',
    '${{ run.dir }}/${{ item }}',
  ];
  const steps = paths.map((path, at) => ({
    id: `s${at}`,
    each: ['../x', 'a/../../x', '..\\x', '..', 'fine..name'],
    continue_on_error: true,
    'file.write': { path, text: '' },
  }));
  const project = workflow(
    JSON.stringify({ steps, outputs: { errors: '${{ run.errors.values().map(list, list.map(e, e.code)) }}' } }),
  );
  const unsafe = (count: number) => Array(count).fill('unsafe_path');
  assert.equal((await project.run('w')).outputs.errors, [unsafe(4), unsafe(5), unsafe(4), unsafe(4)]);
  assert.equal([project.has('x'), project.has('out/fine..name')], [false, true]);
});

test("outside data cannot choose Tidegate's own files, and the author can", async () => {
  const project = workflow(
    `
    inputs: { paths: { type: array } }
    steps:
      - { id: write, each: "\${{ inputs.paths }}", continue_on_error: true, file.write: { path: "\${{ item }}", text: x } }
      - { id: dot, each: [.env], continue_on_error: true, file.write: { path: "./\${{ item }}", text: x } }
      - { id: whole, each: [{ path: .env, text: x }], continue_on_error: true, file.write: "\${{ item }}" }
      - { id: read, each: [.env, workflows/w.yml], continue_on_error: true, file.read: "\${{ item }}" }
      - { id: prune, each: [workflows, .], continue_on_error: true, file.prune: { dir: "\${{ item }}", glob: "{*,.e*}", max_age_days: 1e-9 } }
      - { id: named, each: [made], file.write: { path: "workflows/\${{ item }}.txt", text: x } }
      - { id: scratch, file.write: { path: "\${{ run.dir }}/a", text: x } }
      - file.write: { path: "\${{ steps.scratch.path }}", text: y }
      - { each: ["\${{ config.screenshots.dir }}"], file.prune: { dir: "\${{ item }}", glob: "*" } }
    outputs:
      refused: \${{ run.errors.values().map(list, list.filter(e, e.code == "unsafe_path").map(e, e.index)) }}
  `,
    { '.env': 'A=1\n', 'tidegate.yml': '' },
  );
  await project.cli('check');
  symlinkSync(project.path('workflows'), project.path('link'), 'junction');
  const guarded = ['.env', '.ENV.local', 'tidegate.yml', 'Workflows/new.yml', 'a/../steps/s.mjs', 'link/new.yml'];
  guarded.push(
    'sub/.git/hooks/pre-commit',
    `${project.stateDir}/token`,
    `${project.home}/consent/x`,
    `${project.env.HOME}/.ssh/config`,
  );
  const { outputs, error } = await project.run('w', `paths=${JSON.stringify([...guarded, 'out/.env', 'steps.txt'])}`);
  assert.equal([error, outputs.refused], [null, [guarded.map((_, at) => at), [0], [0], [0], [0]]]);
  assert.equal(['.env', 'out/.env', 'workflows/made.txt'].map(project.read), ['A=1\n', 'x', 'x']);
  assert.equal(['tidegate.yml', 'steps.txt'].map(project.has), [true, false]);
});

test('state is kept per workflow, and says whether it changed', async () => {
  const text = `
    inputs: { v: { type: object } }
    steps:
      - { id: before, state.get: { key: k, default: none } }
      - { id: set, state.set: { key: k, value: "\${{ inputs.v }}" } }
    outputs:
      got: \${{ [steps.before.value, steps.set.previous, steps.set.changed] }}
  `;
  const project = workflow(text, { 'workflows/other.yml': text });
  const got = async (name: string, value: string) => (await project.run(name, `v=${value}`)).outputs.got;
  const kept = { a: 1, b: 2 };
  assert.equal(await got('w', '{"a":1,"b":2}'), ['none', null, true]);
  assert.equal(await got('w', '{"b":2,"a":1}'), [kept, kept, false]);
  assert.equal(await got('other', '{}'), ['none', null, true]);
});

test.run();
