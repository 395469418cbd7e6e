import type { Section } from '../contract/context.ts';
import {
  anything,
  duration,
  filePath,
  flag,
  type Infer,
  integer,
  list,
  mapping,
  object,
  type Schema,
  text,
} from '../contract/schema.ts';
import { allowHosts, allowPrivateHosts, defineSection, repos } from '../contract/sections.ts';
import type { JsonObject } from '../values/json.ts';

export const CONFIG_FILES = ['tidegate.yml', 'tidegate.yaml'] as const;

/** `tidegate.yml`, checked and with its defaults filled in. */
export interface Config {
  values: JsonObject;
  /** What expressions read as `config`. */
  exposed: JsonObject;
  /** The secrets that it or a family names. */
  secrets: string[];
}

const vars = defineSection(
  'vars',
  mapping('Values that expressions read as config.vars.', anything('Any value.'), { default: {} }),
);

export const workflows = defineSection(
  'workflows',
  mapping(
    'Settings for single workflows, by name.',
    object(
      {
        enabled: flag('With false, its triggers are not armed. It can still be run by hand.', { default: true }),
        inputs: mapping('Replaces the defaults of its inputs.', anything('A value.'), { default: {} }),
      },
      { repos: list('The repositories whose events may start it.', text('owner/name')) },
    ),
    { default: {} },
  ),
);

export const server = defineSection(
  'server',
  object(
    {
      port: integer('The port of tidegate serve, unless --port is given.', {
        default: 7420,
        minimum: 0,
        maximum: 65535,
      }),
      max_runs: integer('How many runs execute at once.', { default: 32, minimum: 1 }),
      reload: {
        description: 'With manual, changed files take effect only on POST /api/reload.',
        enum: ['auto', 'manual'],
        default: 'auto',
      },
      drain: duration('How long a shutdown waits for running steps.', { default: '30s' }),
    },
    {
      url: text('The address at which people reach the server, for links and the Host check.', {
        pattern: '^https?://[^/]',
      }),
    },
    { description: 'Settings for tidegate serve.', default: {} },
  ),
);

export const retention = defineSection(
  'retention',
  object(
    {
      max_age: duration('A run goes this long after its end, with its logs and files.', { default: '30d' }),
      max_runs: integer('Only this many ended runs are kept, the newest.', { default: 100_000, minimum: 1 }),
      max_deliveries: integer('Only this many deliveries are kept, the newest.', { default: 10_000, minimum: 1 }),
    },
    {},
    { description: 'When ended runs are deleted.', default: {} },
  ),
);

export const notify = defineSection(
  'notify',
  object(
    {
      when: list(
        'The statuses to report.',
        { enum: ['failed', 'waiting', 'succeeded', 'cancelled'] },
        { default: ['failed', 'waiting'] },
      ),
    },
    { url: text('A webhook of Slack, Discord, Mattermost or your own.') },
    { description: "Posts a run's link when it fails or waits.", default: {} },
  ),
);

export const mcp = defineSection(
  'mcp',
  object(
    {
      enabled: flag('With false, tidegate serve has no /mcp.', { default: true }),
      wait: duration('How long a call stays with a run before it gives the id. Clients give up after 60s.', {
        default: '45s',
      }),
      elicit: flag("Puts approvals to the person in the client's own dialog, where it has one.", { default: true }),
      tokens: list('Bearer tokens that open /mcp and nothing else.', text('A token.', { minLength: 8 }), {
        default: [],
      }),
      clients: mapping(
        'OAuth clients for the client_credentials grant, by id.',
        text('Its secret.', { minLength: 8 }),
        {
          default: {},
        },
      ),
      token_lifetime: duration('How long an OAuth access token lasts.', { default: '1h' }),
    },
    {},
    { description: 'How models reach the workflows.', default: {} },
  ),
);

const temporalTls = object(
  {},
  {
    ca: filePath("The certificate that signed the server's, in PEM."),
    cert: filePath("This client's certificate, in PEM."),
    key: filePath("This client's private key, in PEM."),
    server_name: text("The name in the server's certificate, if the address has another."),
  },
);

export const temporal = defineSection(
  'temporal',
  object(
    {
      namespace: text("Temporal's namespace.", { default: 'default', minLength: 1 }),
      task_queue: text('Each project in a namespace needs its own.', { default: 'tidegate', minLength: 1 }),
      heartbeat_timeout: duration('A worker that is silent for this long counts as dead.', { default: '30s' }),
      rejoin_timeout: duration('How long a run waits for the worker that has its files.', { default: '5m' }),
    },
    {
      address: text('HOST:PORT of Temporal. With it, workers execute the runs that tidegate serve admits.', {
        pattern: '^[^/\\s]+$',
      }),
      api_key: text('An API key, as ${{ secrets.NAME }}.'),
      tls: {
        description: 'True, false, or certificates. The default is true with an API key, and otherwise false.',
        anyOf: [{ type: 'boolean' }, temporalTls],
      },
    },
    { description: 'Executes runs on many machines.', default: {} },
  ),
);

export const ENGINE_SECTIONS: readonly Section[] = [
  repos,
  vars,
  allowHosts,
  allowPrivateHosts,
  workflows,
  server,
  retention,
  notify,
  temporal,
  mcp,
];

export function sectionOf<S extends Schema>(config: Config, section: Section<S>): Infer<S> {
  // The whole config was validated against these same schemas.
  return config.values[section.key] as Infer<S>;
}
