import { anything, defineStep, filePath, integer, list, object, text } from '../../engine/contract/index.ts';

const prompt = text('The instructions: a text, or { file: PATH }.', { role: 'prompt', minLength: 1 });
const data = anything('What to work on, by name. It is sent apart from the prompt, and marked as written by others.');

export const askInput = object(
  {
    prompt,
    repairs: integer('How often an empty or invalid answer is asked for again.', {
      default: 2,
      minimum: 0,
      maximum: 10,
    }),
  },
  {
    data,
    images: list('PNG, JPEG, GIF or WebP files, for a model that takes images.', filePath('A file.')),
    returns: {
      description: 'The JSON Schema of `value`, written out or as { $ref: FILE }.',
      type: 'object',
      role: 'schema',
    },
    model: text('A model other than model.name in the config.'),
    max_tokens: integer('The longest answer, reasoning included.', { minimum: 1 }),
  },
);

const tokens = (description: string) => integer(description, { default: 0 });

export const askOutput = object({
  text: text('The answer.', { default: '' }),
  value: anything('The answer as JSON that matches `returns`, or null without it.', { default: null }),
  usage: object(
    { input: tokens('Tokens sent.'), output: tokens('Tokens received.'), total: tokens('Both.') },
    {},
    { description: 'The tokens used, repairs included.', default: {} },
  ),
});

export const ask = defineStep({
  name: 'ai.ask',
  description: 'Asks a model, which gets no tool. An empty or cut-off answer fails the step.',
  input: askInput,
  output: askOutput,
  effect: 'read',
  portable: true,
  shorthand: 'prompt',
  typedBy: { value: 'returns' },
  run: async (args, context) => (await import('./ask.ts')).ask(args, context),
});

export const agentInput = object(
  { prompt, cwd: filePath('The folder that it works in. The default is the project folder.', { default: '.' }) },
  { data },
);

export const agent = defineStep({
  name: 'ai.agent',
  description: 'Hands a task and a folder to the coding agent in the config. It gets no forge credential.',
  input: agentInput,
  output: object({ text: text("The agent's last word.", { default: '' }) }),
  effect: 'once',
  shorthand: 'prompt',
  run: async (args, context) => ({ text: await (await import('./agent.ts')).runAgent(args, context) }),
  preview: ({ prompt, cwd }) => `Would ask the agent, in ${cwd}:\n${prompt.trimEnd()}`,
});
