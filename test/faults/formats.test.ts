// Each folder in fixtures/ is a store as that format version wrote it. A fixture is never made again.
import { cpSync, mkdirSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { MIGRATIONS } from '../../engine/store/migrations.ts';
import { ROOT, TestProject } from '../support/project.ts';

const { DatabaseSync } =
  process.getBuiltinModule('node:sqlite') ?? createRequire(import.meta.url)('@photostructure/sqlite');
const FIXTURES = join(ROOT, 'test/faults/fixtures');
const versions = readdirSync(FIXTURES).filter((name) => /^store-\d+$/.test(name));

test('the current format has a fixture', () => assert.ok(versions.includes(`store-${MIGRATIONS.length}`)));

for (const version of versions) {
  test(`${version} opens whole, and its waiting and failed runs finish`, async () => {
    const project = new TestProject();
    await project.cli('list');
    mkdirSync(project.stateDir, { recursive: true });
    cpSync(join(FIXTURES, version), project.stateDir, { recursive: true });
    const db = new DatabaseSync(join(project.stateDir, 'tidegate.db'));
    // A run goes on only in the folder where it started.
    db.prepare('UPDATE runs SET project = ?').run(project.dir);
    db.close();
    const [waiting, failed, succeeded] = await project.json('runs');
    assert.equal([waiting.status, failed.error.step, succeeded.outputs.seen], ['waiting', 'check', 1]);
    assert.is((await project.cli('logs', succeeded.run, 'all')).stdout, 'item 1\nitem 2\n');
    const outputs = (seen: number, by: string) => ({
      seen,
      items: ['item 1', 'item 2'],
      large: 5000,
      soft: 'exit_code',
      by,
    });
    assert.equal((await project.json('approve', waiting.run, '--by', 'ops')).outputs, outputs(3, 'ops'));
    project.write({ ready: '' });
    assert.equal((await project.json('resume', failed.run)).outputs, outputs(2, ''));
    assert.equal(project.lines('log'), ['last', 'last'], 'no step that had finished ran again');
  });
}

test.run();
