import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { localServer } from '../support/http.ts';
import { workflow } from '../support/project.ts';

test('a forge that is switched off is not contacted', async () => {
  let requests = 0;
  const { url } = await localServer((_, response) => response.writeHead(404).end(String(requests++)));
  const project = workflow(`steps: [{ forge.repo: "${url}/acme/shop" }]`, {
    'tidegate.yml': `forges: [{ type: gitea, url: "${url}", enabled: false }]`,
  });
  assert.equal([(await project.run('w')).error.code, requests], ['unknown_forge', 0]);
});

test.run();
