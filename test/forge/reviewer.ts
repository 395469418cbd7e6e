// pr-review from end to end, the same on every forge. The model is scripted: it flags each added line that says BUG.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type Asked, modelServer } from '../support/model.ts';
import { serve } from '../support/server.ts';
import { type AnyForge, anchors, ended, numbered, POSTING, SECRET, setUp, summaries } from './forges.ts';

export const isRefuting = ({ text }: Asked) => text.includes('try to refute it');

export function flagBugs(asked: Asked) {
  if (isRefuting(asked))
    return { json: { reason: 'Followed.', stands: !asked.user.includes('Title of BUG imagined') } };
  const findings = asked.user.split(/^(?=File ")/m).flatMap((file) =>
    [...file.matchAll(/^ *(\d+) \+ (BUG.*)/gm)].map(([, line, code = '']) => ({
      path: /^File "(.*?)"/.exec(file)?.[1],
      line: Number(line),
      severity: code.includes('grave') ? 'high' : 'low',
      title: `Title of ${code}`,
      body: 'Mend it.',
      failure: 'An empty cart gives NaN.',
    })),
  );
  return { json: { findings } };
}

export async function withReviewer(forge: AnyForge, files: Record<string, string> = { 'cart.js': numbered(99) }) {
  const model = await modelServer(flagBugs);
  return { model, ...(await setUp(forge, files, model.env)) };
}

export const CHANGE = { 'cart.js': numbered(99, { 10: 'BUG one', 20: 'BUG imagined' }) };

export function reviewer(forge: AnyForge) {
  test('a signed webhook gives one anchored review, and a later push one for what is new', async () => {
    const { name, project, propose, model } = await withReviewer(forge);
    const server = await serve(project);
    await forge.hook(name, `${server.url}/hooks/${forge.type}`, SECRET);
    const pr = await propose(CHANGE);
    await ended(server, 'pr-review', 1);
    assert.equal([anchors(await pr.written()), summaries(await pr.written()).length], [['cart.js:10'], 1]);
    assert.match(JSON.stringify(await pr.written()), 'An empty cart gives NaN.');

    model.asked.length = 0;
    await forge.commit(
      name,
      'change',
      { 'cart.js': numbered(99, { 10: 'BUG one', 20: 'BUG imagined', 80: 'BUG two' }) },
      'dev',
    );
    await ended(server, 'pr-review', 2);
    assert.equal(
      [anchors(await pr.written()), summaries(await pr.written()).length],
      [['cart.js:10', 'cart.js:80'], 2],
    );
    assert.not.match(model.asked[0]?.user ?? '', '+ BUG one');
    assert.match(model.asked[0]?.user ?? '', 'Title of BUG one');
    await server.kill();
  });

  for (const when of ['before', 'after'] as const) {
    test(`a server killed just ${when} the post leaves exactly one review`, async () => {
      const { name, project, propose, model } = await withReviewer(forge);
      const first = await serve(project);
      await forge.hook(name, `${first.url}/hooks/${forge.type}`, SECRET);
      const reached = forge.faults.hang(POSTING, when);
      const pr = await propose(CHANGE);
      await reached;
      await first.kill();
      assert.is(summaries(await pr.written()).length, when === 'after' ? 1 : 0);
      const [{ run }] = await project.json('runs');
      const second = await serve(project);
      const { status, outputs } = await second.reached(run);
      await second.kill();
      assert.equal([status, outputs.findings, model.asked.length], ['succeeded', 1, 3]);
      assert.equal([anchors(await pr.written()), (await pr.written()).length], [['cart.js:10'], 2]);
    });
  }
}
