import { flag, integer, list, mapping, object, text } from '../../engine/contract/index.ts';
import { EXCERPT, PACKET, REPOSITORY, RESULT } from './contracts.ts';

const globs = (description: string) => list(description, text('A glob.', { minLength: 1 }), { default: [] });
const sealed = (description: string) =>
  object({ path: text("A file in the run's folder."), sha256: text('Its hash.') }, {}, { description });

const exclude = globs('Files that are never read.');
const label = text('Which answer, where there are several.', { default: '' });
const hashes = mapping('The hash of each file in the evidence.', text('SHA-256.'), { default: {} });
const results = list('The valid results.', object({ label, result: RESULT }));

export const evidenceInput = object({
  question: text('Its words and file names are searched for.'),
  files: globs('Takes evidence from these files and folders alone.'),
  exclude,
  max_tokens: integer('The most that all excerpts may have.', { minimum: 1, default: 4000 }),
});

export const evidenceOutput = object({
  excerpts: list('The evidence, the most related file first.', EXCERPT),
  hashes,
  left_out: integer('How many related passages did not fit.', { default: 0 }),
  repository: { ...REPOSITORY, default: {} },
  repo: text('The entry of repos that is this project and has a test command, or empty.', { default: '' }),
});

const { packet_id, ...parts } = PACKET.properties;

export const packetInput = object({
  instructions: text('What the chat is told before the packet.', { role: 'prompt' }),
  ...parts,
  max_tokens: integer('The most that the whole request may have.', { minimum: 1, default: 6000 }),
});

export const packetOutput = object({
  id: packet_id,
  text: text('The whole request.'),
  tokens: integer('An estimate of its size.', { default: 0 }),
  end_marker: text('The last line that it asks for.'),
  packet: sealed('The packet as JSON.'),
  request: sealed('The request.'),
});

export const validateInput = object({
  packet_id,
  answers: list('What web-ai.ask gave.', object({ label, text: text('The answer.') }), { minItems: 1 }),
});

export const validateOutput = object({
  results,
  invalid: list('The other answers.', object({ label, problem: text('What is wrong.') }), { default: [] }),
  answers: sealed('All answers as they came.'),
});

export const adoptInput = object({
  results,
  hashes,
  exclude,
  protected: globs('A proposal about one of these files is deferred.'),
});

const proposal = {
  id: text('P1, P2 and so on.'),
  answer: label,
  title: text("In the chat's words."),
  change: text("In the chat's words."),
};

const anchor = object({
  file: text('The file.'),
  symbol: text('The symbol.'),
  line: integer('Where the quote starts.'),
  sha256: text('The hash of the file.'),
});

const turnedDown = (description: string) =>
  list(description, object({ ...proposal, reason: text('Why.') }), { default: [] });

export const adoptOutput = object({
  accepted: list(
    'Proposals whose every citation is in the project.',
    object({
      ...proposal,
      local_evidence: list('What was found.', anchor, { minItems: 1 }),
      creates: list('New files.', text('A path.'), { default: [] }),
    }),
    { default: [] },
  ),
  rejected: turnedDown('Proposals that the project contradicts.'),
  deferred: turnedDown('Proposals that a person must decide on.'),
});

export const snapshotOutput = sealed('The hash of every file of the project.');

export const changesInput = object({
  snapshot: sealed('What handoff.snapshot gave.'),
  files: list('The files that may have changed.', text('A path.')),
  may_change: globs('Further files that may, such as tests.'),
  protected: globs('Files that must not.'),
});

const changed = list(
  'The files that were added, changed or deleted.',
  object({ file: text('The file.'), sha256: text('Its hash, or empty once it is deleted.') }),
  { default: [] },
);

export const changesOutput = object({ files: changed });

export const completeInput = object({
  packet: packetOutput.properties.packet,
  request: packetOutput.properties.request,
  reviewed_by: text('Who approved the request.'),
  sent: object(
    { sent_sha256: text('The hash of what was sent.'), overridden_by: text('Who let a hit through, or empty.') },
    {},
    { description: 'From web-ai.ask.' },
  ),
  answers: validateOutput.properties.answers,
  adoption: { ...adoptOutput, description: 'What handoff.adopt gave.' },
  apply: flag('Whether the accepted proposals were to be applied.', { default: false }),
  changed,
  tests_ok: { description: 'Whether the tests passed; null if none ran.', type: ['boolean', 'null'], default: null },
});

export const completeOutput = object({
  local_changes: { description: 'What became of them.', enum: ['applied', 'no_changes_needed', 'not_run', 'failed'] },
  tests: { description: 'How the tests went.', enum: ['passed', 'not_run', 'failed'] },
});
