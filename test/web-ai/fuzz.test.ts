// Whatever a project or a chat holds, the request shows all of it, and an answer is one valid result or is turned down.
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { importBuilt } from '../support/built.ts';
import { scratch, TestProject } from '../support/project.ts';
import { CITATION, FIX, resultFor, SHOP } from './handoff.ts';

const { Project, Runtime, adopt, buildPacket, checkAnswers } = await importBuilt({
  Project: 'engine/project/project.ts',
  Runtime: 'engine/run/runtime.ts',
  adopt: 'steps/handoff/adoption.ts',
  buildPacket: 'steps/handoff/packet.ts',
  checkAnswers: 'steps/handoff/results.ts',
});

const folder = new TestProject(SHOP);
const project = new Project(folder.dir, folder.home);
const runDir = scratch();
const { context: base } = new Runtime(project, await project.config());
const context = { ...base, key: 'a'.repeat(32), runDir: () => runDir, artifact() {} };

const holds = (numRuns: number, property) =>
  fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 1),
    numRuns: numRuns * Number(process.env.TEST_RUNS ?? 1),
  });

const textOf = (...pieces: string[]) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'binary', maxLength: 3 })), { maxLength: 20 })
    .map((all) => all.join(''));

const MARKS = ['{', '}', '"', '\\', '{"', '":', '\n', '\r\n', '```', ' ', '[', ','];
const prose = textOf(...MARKS).filter((text) => !/\{\s*"/.test(text));
const REQUEST = 'packet_id: pkt-1';
const read = (text: string) => checkAnswers({ packet_id: 'pkt-1', answers: [{ label: '', text }] }, context);

test('a result is found whole in any prose that opens no object itself', () =>
  holds(
    300,
    fc.asyncProperty(prose, textOf(...MARKS), prose, fc.boolean(), async (a, b, c, isFlat) => {
      const verdict = `Because ${b.replaceAll('\u00a0', ' ')}`;
      const json = resultFor(REQUEST, [FIX], { verdict });
      const { results, invalid } = await read(a + (isFlat ? JSON.stringify(JSON.parse(json)) : json) + c);
      assert.equal(invalid, []);
      assert.is(results[0].result.verdict, verdict);
    }),
  ));

test('a damaged result is valid for this packet, or is turned down with a reason', () =>
  holds(
    300,
    fc.asyncProperty(fc.nat(600), fc.nat(40), textOf(...MARKS, 'null', '"__proto__":'), async (at, cut, slip) => {
      const json = resultFor(REQUEST);
      const { results, invalid } = await read(json.slice(0, at) + slip + json.slice(at + cut));
      assert.is(results.length + invalid.length, 1);
      for (const { problem } of invalid) assert.match(problem, /\w/);
      for (const { result } of results) assert.equal([result.packet_id, typeof result.verdict], ['pkt-1', 'string']);
    }),
  ));

test('megabytes of open quotes and braces are turned down', async () => {
  for (const piece of ['\\"', '{"', '{"a":', '{"packet_id":"', '{"packet_id":1}x', '{ ', 'a'])
    assert.is((await read(`{"packet_id": "${piece.repeat(2e6 / piece.length)}`)).invalid.length, 1);
});

test('whatever path a proposal names, only one inside the project is accepted', () => {
  const path = textOf('..', '/', '\\', '.', 'src', 'cart.mjs', '.git', '.env', 'C:', '\0', ' ', '語'.repeat(100));
  return holds(
    20,
    fc.asyncProperty(fc.array(fc.tuple(path, fc.boolean()), { minLength: 20, maxLength: 20 }), async (paths) => {
      const proposals = paths.map(([file, isNew]) =>
        isNew ? { ...FIX, creates: [file] } : { ...FIX, creates: [], cites: [{ ...CITATION, file }] },
      );
      const args = { results: [{ label: '', result: { proposals } }], hashes: {}, exclude: [], protected: [] };
      const { accepted, rejected, deferred } = await adopt(args, context);
      assert.is(accepted.length + rejected.length + deferred.length, proposals.length);
      for (const { local_evidence, creates } of accepted) {
        assert.is(local_evidence[0].file, CITATION.file);
        for (const file of creates) assert.not.match(file, /^\/|:|\\|(^|\/)(\.\.|\.git)[. ]*(\/|$)/);
      }
    }),
  );
});

test('a request hides no character, and no excerpt closes its own fence', () => {
  const hidden = ['\u202e', '\u{e0041}', '\u{e0100}', '\ufe01', '\u3164', '\x1b', '\r'];
  const text = textOf(...MARKS, ...hidden, '````');
  return holds(
    100,
    fc.asyncProperty(text, text, async (objective, excerpt) => {
      const evidence = [{ file: 'a.js', first_line: 1, last_line: 1, text: `${excerpt}\nLAST` }];
      const parts = { objective, evidence, acceptance: [], constraints: [], questions: ['Why?'], repository: {} };
      const request = (await buildPacket({ ...parts, instructions: 'Think.', max_tokens: 8000 }, context)).text;
      for (const character of hidden) assert.not.ok(request.includes(character));
      const [, fence, body] = /### a\.js, lines 1-1\n\n(`+)\n(.*)\nLAST\n\1\n/s.exec(request) ?? [];
      assert.not.ok(body.includes(fence));
    }),
  );
});

test.run();
