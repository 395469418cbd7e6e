import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withClock } from '../support/clock.ts';
import { TestProject, until } from '../support/project.ts';
import { serve, type TestServer } from '../support/server.ts';

const scheduled = (cron: string, more = '') => `
  inputs: { at: { type: string } }
  triggers:
    - cron: "${cron}"
      ${more}
      inputs: { at: "\${{ event.scheduled_at }}" }
  steps: [{ log: x }]
`;

function projectOf(workflows: Record<string, string>) {
  return new TestProject(
    Object.fromEntries(Object.entries(workflows).map(([name, text]) => [`workflows/${name}.yml`, text])),
    { TZ: 'UTC' },
  );
}

async function deliveries(server: TestServer, workflow: string, outcome: string) {
  return (await server.get(`/api/deliveries?workflow=${workflow}&limit=1000`))
    .filter((one) => one.outcome === outcome)
    .reverse();
}

async function fired(server: TestServer, workflow: string, last: string): Promise<string[]> {
  const times = async () => (await deliveries(server, workflow, 'started')).map(({ title }) => title.slice(5, 16));
  await until(async () => (await times()).includes(last), `${workflow} to fire at ${last}`);
  return times();
}

const POLICIES = {
  latest: scheduled('0 * * * *'),
  all: scheduled('0 * * * *', 'catch_up: all'),
  none: scheduled('0 * * * *', 'catch_up: none'),
};

for (const cause of ['a restart', 'a sleep']) {
  test(`after ${cause}, each catch-up policy applies and the misses are recorded`, async () => {
    const project = projectOf(POLICIES);
    const setClock = withClock(project, '2027-02-01T09:50:00Z');
    let server = await serve(project);
    if (cause === 'a restart') await server.kill();
    setClock('2027-02-01T13:10:00Z');
    if (cause === 'a restart') server = await serve(project);
    assert.equal(await fired(server, 'all', '02-01T13:00'), [
      '02-01T10:00',
      '02-01T11:00',
      '02-01T12:00',
      '02-01T13:00',
    ]);
    assert.equal(await fired(server, 'latest', '02-01T13:00'), ['02-01T13:00']);
    assert.match((await deliveries(server, 'latest', 'missed'))[0].reason, /^3 times from 2027-02-01T10:00/);
    assert.match((await until(async () => (await deliveries(server, 'none', 'missed'))[0])).reason, /^4 times/);
    assert.equal(await deliveries(server, 'none', 'started'), []);
    const [{ run }] = await deliveries(server, 'latest', 'started');
    assert.equal((await server.reached(run)).inputs, { at: '2027-02-01T13:00:00.000Z' });
    assert.equal(await fired(server, 'screenshot-cleanup', '02-01T13:00'), ['02-01T13:00']);
    await server.stop();
  });
}

const NEW_YORK = 'timezone: America/New_York\n      catch_up: all';

test('in spring a daily job runs once, just after the gap, also if the server starts inside that hour', async () => {
  const project = projectOf({ daily: scheduled('30 2 * * *', NEW_YORK) });
  const setClock = withClock(project, '2027-03-13T12:00:00Z');
  await (await serve(project)).stop();
  setClock('2027-03-14T07:10:00Z');
  const server = await serve(project);
  setClock('2027-03-15T12:00:00Z');
  assert.equal(await fired(server, 'daily', '03-15T06:30'), ['03-14T07:30', '03-15T06:30']);
  await server.stop();
});

test('in autumn a daily job runs once, and an hourly one every real hour', async () => {
  const project = projectOf({ daily: scheduled('30 1 * * *', NEW_YORK), hourly: scheduled('30 * * * *', NEW_YORK) });
  const setClock = withClock(project, '2027-11-07T04:00:00Z');
  const server = await serve(project);
  setClock('2027-11-07T05:40:00Z');
  await fired(server, 'daily', '11-07T05:30');
  setClock('2027-11-07T08:00:00Z');
  assert.equal(await fired(server, 'hourly', '11-07T07:30'), [
    '11-07T04:30',
    '11-07T05:30',
    '11-07T06:30',
    '11-07T07:30',
  ]);
  setClock('2027-11-08T07:00:00Z');
  assert.equal(await fired(server, 'daily', '11-08T06:30'), ['11-07T05:30', '11-08T06:30']);
  await server.stop();
});

test('a year of missed seconds gives one run, and a clock that is set back repeats nothing', async () => {
  const project = projectOf({ often: scheduled('* * 9 * * *'), hourly: scheduled('0 * * * *') });
  const setClock = withClock(project, '2027-02-01T12:10:00Z');
  const server = await serve(project);
  setClock('2028-02-01T12:10:00Z');
  assert.equal(await fired(server, 'often', '02-01T09:59'), ['02-01T09:59']);
  await fired(server, 'hourly', '02-01T12:00');
  setClock('2028-02-01T11:59:59.500Z');
  await until(async () => (await server.get('/api/workflows/hourly')).triggers[0].next.includes('T13:00'));
  setClock('2028-02-01T13:01:00Z');
  assert.equal(await fired(server, 'hourly', '02-01T13:00'), ['02-01T12:00', '02-01T13:00']);
  await server.stop();
});

test('two servers on one store fire each time once', async () => {
  const project = projectOf({ w: scheduled('* * * * * *') });
  const [one, two] = await Promise.all([serve(project), serve(project)]);
  const all = await until(async () =>
    (await deliveries(one, 'w', 'started')).length >= 4 ? deliveries(two, 'w', 'started') : undefined,
  );
  assert.is(new Set(all.map(({ title }) => title)).size, all.length);
  await Promise.all([one.stop(), two.stop()]);
});

test('list shows the next time', async () => {
  const project = projectOf({ w: scheduled('0 9 * * *', 'timezone: Asia/Tokyo') });
  withClock(project, '2027-02-01T12:00:00Z');
  assert.match((await project.cli('list')).stdout, 'cron "0 9 * * *" (next 2027-02-02T00:00:00Z)');
});

test('catch_up: all runs the last 1,000 times of an uneven schedule', async () => {
  const project = projectOf({ w: scheduled('* * 9 * * *', 'catch_up: all') });
  const setClock = withClock(project, '2027-02-01T08:00:00Z');
  await (await serve(project)).stop();
  setClock('2027-02-02T09:00:01Z');
  const server = await serve(project);
  await fired(server, 'w', '02-02T09:00');
  const [oldest] = await deliveries(server, 'w', 'started');
  assert.match(oldest.title, /^2027-02-01T09:4/);
  await server.stop();
});

test.run();
