import {
  anything,
  defineSection,
  duration,
  integer,
  list,
  mapping,
  object,
  text,
} from '../../engine/contract/index.ts';

export const modelSection = defineSection(
  'model',
  object(
    {
      name: text('The model that ai.ask uses, unless a step names another.', { default: 'deepseek-flash' }),
      timeout: duration('How long one answer may take.', { default: '10m' }),
    },
    {
      base_url: text('An OpenAI-compatible endpoint. The default is DEEPSEEK_BASE_URL, or else DeepSeek.'),
      api_key: text('Its key. Without base_url, the default is the secret DEEPSEEK_API_KEY.'),
      max_tokens: integer("The longest answer, reasoning included. The default is the endpoint's.", { minimum: 1 }),
      options: mapping('Further fields for each request, such as reasoning_effort.', anything('A value.')),
    },
    { description: 'The model behind ai.ask.', default: {} },
  ),
);

const command = (description: string) => list(description, text('An argument.'), { minItems: 1 });

export const agentSection = defineSection(
  'agent',
  object(
    { timeout: duration('How long one task may take.', { default: '30m' }) },
    {
      command: command('A program that takes the task as its last argument. The default is dsh --profile headless.'),
      acp: command('A program that speaks the Agent Client Protocol, in place of command.'),
      env: mapping('Variables for the agent, such as a key of its own.', text('A value.')),
    },
    { description: 'The coding agent behind ai.agent.', default: {} },
  ),
);
