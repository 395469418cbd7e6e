import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../engine/contract/hash.ts';
import { type Infer, type JsonObject, type StepContext, StepError } from '../../engine/contract/index.ts';
import { validate } from '../../engine/contract/validate.ts';
import { describeHits, findCredentials, findCredentialsInBytes, type Hit } from '../scan/api.ts';
import { PACKET, type Packet } from './contracts.ts';
import { approximateTokens } from './request.ts';
import { checkAnswers } from './results.ts';
import type { completeInput, completeOutput } from './schemas.ts';
import { unseal } from './sealed.ts';
import { fingerprint } from './snapshot.ts';

type Input = Infer<typeof completeInput>;
type Output = Infer<typeof completeOutput>;

/** What one part of the gate found: its facts for the receipt, and what stands in the way of completion. */
type Finding<Facts = JsonObject> = { facts: Facts; problems: (string | false)[] };

async function privacy(args: Input, packet: Packet, context: StepContext): Promise<Finding> {
  const request = unseal(args.request);
  const hits = await findCredentials(request, context);
  const isReviewed = args.reviewed_by !== '' && args.sent.sent_sha256 === args.request.sha256;
  return {
    facts: {
      packet_id: packet.packet_id,
      request_sha256: args.request.sha256,
      approximate_tokens: approximateTokens(request),
      files: new Set(packet.evidence.map(({ file }) => file)).size,
      credentials_scan: hits.length === 0 ? 'passed' : args.sent.overridden_by ? 'overridden' : 'failed',
      overridden_by: args.sent.overridden_by || undefined,
      reviewed_by: args.reviewed_by,
      sent_as_reviewed: isReviewed,
      model_verified: false,
    },
    problems: [
      ...(await validate(PACKET, packet, context)),
      !isReviewed && 'What was sent is not the request that a person reviewed.',
      hits.length > 0 && !args.sent.overridden_by && `The request holds ${describeHits(hits)}.`,
    ],
  };
}

async function adoption(args: Input, { packet_id }: Packet, context: StepContext): Promise<Finding> {
  const { results, invalid } = await checkAnswers({ answers: JSON.parse(unseal(args.answers)), packet_id }, context);
  const { accepted, rejected, deferred } = args.adoption;
  const proposed = results.flatMap(({ result }) => result.proposals).length;
  const classified = new Set([...accepted, ...rejected, ...deferred].map(({ id }) => id)).size;
  return {
    facts: {
      packet_id,
      valid_answers: results.length,
      invalid_answers: invalid.length,
      accepted: accepted.map(({ id, local_evidence }) => ({
        id,
        local_evidence: local_evidence.map((anchor) => ({
          path_sha256: sha256(anchor.file),
          line: anchor.line,
          sha256: anchor.sha256,
        })),
      })),
      rejected: rejected.map(({ id }) => id),
      deferred: deferred.map(({ id }) => id),
    },
    problems: [
      results.length === 0 && 'No answer is a valid result for this packet.',
      classified !== proposed && `There are ${proposed} proposals, and ${classified} have been classified.`,
    ],
  };
}

function changes({ apply, adoption, changed, tests_ok }: Input, context: StepContext): Finding<Output> {
  const isDue = apply && adoption.accepted.length > 0;
  const tests = tests_ok === null ? 'not_run' : tests_ok ? 'passed' : 'failed';
  const touched = new Set(changed.map(({ file }) => file));
  const undone = adoption.accepted.filter(
    ({ local_evidence, creates }) =>
      ![...local_evidence.map(({ file }) => file), ...creates].some((it) => touched.has(it)),
  );
  const moved = changed.filter(({ file, sha256 }) => fingerprint(file, context) !== sha256);
  const applied = undone.length === 0 && moved.length === 0 ? 'applied' : 'failed';
  return {
    facts: { local_changes: isDue ? applied : apply ? 'no_changes_needed' : 'not_run', tests },
    problems: [
      isDue && undone.length > 0 && `No file of ${undone.map(({ id }) => id).join(', ')} has changed.`,
      isDue && tests !== 'passed' && (tests === 'failed' ? 'The tests failed.' : 'No tests ran.'),
      moved.length > 0 && `${moved.map(({ file }) => file).join(', ')} changed during or after the tests.`,
    ],
  };
}

/** Scans what came back and what the agent wrote. Gives who let a hit pass, if there was one. */
async function rescan({ answers, changed }: Input, context: StepContext): Promise<string | undefined> {
  const hits: (Hit & { path: string })[] = [];
  const texts: { text: string }[] = JSON.parse(unseal(answers));
  for (const [at, { text }] of texts.entries())
    hits.push(...(await findCredentials(text, context)).map((hit) => ({ ...hit, path: `answer ${at + 1}` })));
  for (const { file } of changed.filter(({ sha256 }) => sha256 !== '')) {
    const found = await findCredentialsInBytes(readFileSync(join(context.projectDir, file)), context);
    hits.push(...found.map((hit) => ({ ...hit, path: file })));
  }
  if (hits.length === 0) return undefined;
  const message = `The last scan found ${describeHits(hits)}. Reject, unless you have looked and it is no real credential.`;
  return context.ask({ message, fields: { override: { description: 'Completes the handoff.', enum: ['keep'] } } }).by;
}

/** Reads, hashes, validates and scans everything again. It takes no word from the chat or the agent. */
export async function complete(args: Input, context: StepContext): Promise<Output> {
  const packet: Packet = JSON.parse(unseal(args.packet));
  const sent = await privacy(args, packet, context);
  const adopted = await adoption(args, packet, context);
  const local = changes(args, context);
  const problems = [...sent.problems, ...adopted.problems, ...local.problems].filter(Boolean);
  const facts = { ...adopted.facts, ...local.facts, changed_files: args.changed.length };
  context.attest('privacy', sent.facts);
  context.attest('adoption', { ...facts, complete: false });
  if (problems.length > 0)
    throw new StepError('incomplete', `The handoff is not complete. ${problems.join(' ')}`, { permanent: true });
  const by = await rescan(args, context);
  context.attest('adoption', { ...facts, rescan: by ? 'overridden' : 'passed', overridden_by: by, complete: true });
  return local.facts;
}
