import {
  anything,
  defineStep,
  flag,
  integer,
  mapping,
  object,
  type Schema,
  scalar,
  text,
} from '../../engine/contract/index.ts';

const values = { anyOf: [scalar('A value.'), { type: 'array', items: scalar('A value.') }] } as const satisfies Schema;

export const input = object(
  {
    url: text('An http or https URL. Values written into its path or query are percent-encoded.', { role: 'url' }),
    check: flag('Fails the step if the status is 400 or more.', { default: true }),
  },
  {
    method: {
      description: 'The default is GET, or POST with a body.',
      enum: ['GET', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'PATCH', 'DELETE'],
    },
    query: mapping('Query parameters.', values),
    headers: mapping('Request headers.', scalar('A value.')),
    json: anything('A body, sent as JSON.'),
    form: mapping('A body, sent as a form.', values),
    body: text('A body, sent as it is.'),
  },
);

export const output = object({
  status: integer('The status code.', { default: 200 }),
  headers: mapping('The response headers, in lower case.', text('A value.'), { default: {} }),
  body: text('The body as text.', { default: '' }),
  json: anything('The body as JSON, or null if it is none.', { default: null }),
});

export const http = defineStep({
  name: 'http',
  description: 'Sends an HTTP request. A private address that comes from outside data or a redirect needs allow_hosts.',
  input,
  output,
  portable: true,
  effect: {
    by: 'method',
    cases: { '': 'read', GET: 'read', HEAD: 'read', OPTIONS: 'read' },
    otherwise: 'once',
    writeWith: ['json', 'form', 'body'],
  },
  shorthand: 'url',
  run: async (args, context) => (await import('./http-request.ts')).request(args, context),
});
