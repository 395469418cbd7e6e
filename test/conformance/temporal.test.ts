import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { until } from '../support/project.ts';
import { cluster, startTemporal } from '../support/temporal.ts';
import { rulesOn } from './host.ts';
import { languageRules } from './language.ts';
import { waitingRules } from './waiting.ts';

const temporal = await startTemporal();
const project = temporal.project({}, { config: { server: { reload: 'manual' } } });
const { server, workers, kill } = await cluster(project, 1);

const rule = rulesOn({
  async open(files) {
    for (const one of [project, ...workers.map((worker) => worker.project)]) one.write(files);
    const reload = await server.api('POST', '/api/reload');
    assert.is(reload.status, 200, JSON.stringify(reload.body));
    async function run(name: string, inputs: string[]) {
      const summary = await server.run(name, Object.fromEntries(inputs.map((pair) => pair.split(/=(.*)/s, 2))));
      assert.ok(summary.run, JSON.stringify(summary));
      await until(() => workers.some((worker) => worker.took(summary.run)));
      return summary;
    }
    return { project, run };
  },
});
languageRules(rule);
waitingRules(rule);

test.after(() => kill().then(temporal.stop));
test.run();
