import { defineSection, defineStep, type Family, object, text } from '../../engine/contract/index.ts';
import { PACKET, RESULT } from './contracts.ts';
import * as schemas from './schemas.ts';

const evidence = defineStep({
  name: 'handoff.evidence',
  description: 'Finds the passages of the project that bear on a question, with no model and no network.',
  input: schemas.evidenceInput,
  output: schemas.evidenceOutput,
  effect: 'read',
  shorthand: 'question',
  run: async (args, context) => (await import('./evidence.ts')).gather(args, context),
});

const packet = defineStep({
  name: 'handoff.packet',
  description: 'Makes a Context Packet, and the request that carries it with the form of the answer.',
  input: schemas.packetInput,
  output: schemas.packetOutput,
  effect: 'read',
  run: async (args, context) => (await import('./packet.ts')).buildPacket(args, context),
});

const validate = defineStep({
  name: 'handoff.validate',
  description: 'Checks each answer as a Reasoning Result for one packet. It fails if none is valid.',
  input: schemas.validateInput,
  output: schemas.validateOutput,
  effect: 'read',
  run: async (args, context) => (await import('./results.ts')).validateAnswers(args, context),
});

const adopt = defineStep({
  name: 'handoff.adopt',
  description: 'Reopens every cited file and symbol, and accepts, rejects or defers each proposal.',
  input: schemas.adoptInput,
  output: schemas.adoptOutput,
  effect: 'read',
  run: async (args, context) => (await import('./adoption.ts')).adopt(args, context),
});

const snapshot = defineStep({
  name: 'handoff.snapshot',
  description: 'Hashes every file of the project that git does not ignore.',
  input: object({}),
  output: schemas.snapshotOutput,
  effect: 'read',
  run: async (_args, context) => (await import('./snapshot.ts')).takeSnapshot(context),
});

const changes = defineStep({
  name: 'handoff.changes',
  description: 'Lists the files that differ from a snapshot. It fails if one of them was not to change.',
  input: schemas.changesInput,
  output: schemas.changesOutput,
  effect: 'read',
  run: async (args, context) => (await import('./snapshot.ts')).changesSince(args, context),
});

const complete = defineStep({
  name: 'handoff.complete',
  description: 'Hashes, validates and scans everything again, and puts privacy and adoption into the receipt.',
  input: schemas.completeInput,
  output: schemas.completeOutput,
  effect: 'read',
  run: async (args, context) => (await import('./gate.ts')).complete(args, context),
});

const section = defineSection(
  'handoff',
  object(
    { test: text("The project's test command, unless an entry of repos gives one for this folder.", { default: '' }) },
    {},
    { description: 'Settings for reasoning-handoff.', default: {} },
  ),
);

export default {
  description: 'The local side of handing a question to a web chat: evidence, the two contracts and the gates.',
  steps: [evidence, packet, validate, adopt, snapshot, changes, complete],
  config: [section],
  exposes: { handoff: 'handoff' },
  schemas: { 'context-packet': PACKET, 'reasoning-result': RESULT },
} satisfies Family;
