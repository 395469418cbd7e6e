// Only this table is loaded with the server. Each handler's code comes with its first request.
import { anything, flag, integer, list, mapping, object, type Schema, text } from '../contract/schema.ts';
import { shape } from '../server/api/schemas.ts';
import type { Exchange, Route, RouteDoc } from '../server/http/route.ts';

function lazy<Name extends string>(load: () => Promise<Record<NoInfer<Name>, Route['handle']>>, name: Name) {
  return async (exchange: Exchange) => (await load())[name](exchange);
}

const page = () => import('./server/page.ts');
const runs = () => import('./server/runs.ts');
const live = () => import('./server/live.ts');
const config = () => import('./server/config.ts');
const secrets = () => import('./server/secrets.ts');
const panels = () => import('./server/panels.ts');

const record = (description: string) => mapping(description, anything('A value.'));
const records = (description: string) => list(description, { type: 'object' });

const change = object(
  { path: list('Keys and list positions.', { type: ['string', 'integer'] }, { minItems: 1, maxItems: 32 }) },
  { value: anything('The new value. Without one, the entry is removed.') },
);

export const CONSOLE_BODIES = {
  config: object({
    revision: text('The revision that the changes were made on.'),
    changes: list('They are applied in order, all or none.', change, { maxItems: 1000 }),
  }),
  secret: object({ value: text('The value.', { minLength: 1, maxLength: 65_536 }) }),
  act: object(
    { item: text("The item's id."), action: text("The action's name.") },
    { confirmed: text('The text that the person agreed to, for an action that has one.') },
  ),
};

const GRAPH = object({
  steps: records('Each with its path, action, modifiers and inner steps.'),
  finally: records('The same for finally.'),
});
const CONFIG = object({
  file: text('The config file.'),
  revision: text('Changes with its content.'),
  schema: record('Its JSON Schema.'),
  values: record('What the file says, with credentials masked.'),
  problems: list('Its mistakes.', text('A message.')),
});
const SECRETS = list(
  'The secrets that the project names or holds.',
  object({
    name: text('Its name.'),
    set: flag('It has a value.'),
    source: { enum: ['environment', 'file', 'host', null] },
  }),
);

function api(
  request: `${Route['method']} /${string}`,
  handle: Route['handle'],
  { reply, ...doc }: Omit<RouteDoc, 'replies'> & { reply: Schema | string },
): Route {
  const [method, path] = request.split(' ') as [Route['method'], string];
  return { method, path, auth: 'token', handle, doc: { ...doc, replies: { 200: reply } } };
}

const VIEWS = ['/', '/workflows', '/workflows/{name}', '/runs', '/runs/{id}', '/deliveries', '/browser', '/settings'];

export const CONSOLE_ROUTES: readonly Route[] = [
  ...VIEWS.map((path): Route => ({ method: 'GET', path, auth: 'own', handle: lazy(page, 'shell') })),
  { method: 'GET', path: '/console/{file}', auth: 'own', handle: lazy(page, 'asset') },
  {
    ...api('POST /api/session', lazy(page, 'signIn'), {
      id: 'openSession',
      summary: "Trade the token, or the printed link's code, for a key that a browser keeps in its place.",
      reply: object({ key: text('Give it as a bearer token.'), expires_at: text('When it ends.') }),
    }),
    auth: 'own',
  },
  api('DELETE /api/session', lazy(page, 'signOut'), {
    id: 'closeSession',
    summary: 'End the session whose key this request carries.',
    reply: object({}),
  }),
  api('GET /api/approvals', lazy(runs, 'approvals'), {
    id: 'listApprovals',
    summary: 'The newest 100 runs that wait for a person.',
    reply: list('Newest first.', object({ run: shape('RunHeading'), questions: records('What it asks.') })),
  }),
  api('GET /api/workflows/{name}/graph', lazy(runs, 'workflowGraph'), {
    id: 'getWorkflowGraph',
    summary: "The shape of a workflow's steps.",
    reply: GRAPH,
  }),
  api('GET /api/runs/{id}/graph', lazy(runs, 'runGraph'), {
    id: 'getRunGraph',
    summary: 'The shape of the steps in the plan that a run keeps.',
    reply: GRAPH,
  }),
  api('GET /api/runs/{id}/timeline', lazy(runs, 'timeline'), {
    id: 'getTimeline',
    summary: "The status and times of a run's steps, 5,000 at a time.",
    query: { since: integer('Only what changed; take it from an earlier answer.'), after: text('The last "next".') },
    reply: object({
      steps: records('By path, with times in milliseconds since 1970.'),
      total: integer('How many steps the run has. A resume can lower it.'),
      since: integer('What to ask with for later changes.'),
      next: { type: ['string', 'null'] },
    }),
  }),
  api('GET /api/runs/{id}/artifact', lazy(runs, 'artifact'), {
    id: 'getArtifact',
    summary: 'A file that a step made, while it still has the recorded hash.',
    query: { step: text('The step path.'), sha256: text("The file's hash.") },
    reply: 'application/octet-stream',
  }),
  api('GET /api/runs/{id}/receipt', lazy(runs, 'receipt'), {
    id: 'getReceipt',
    summary: "A run's receipt.",
    reply: record('As tidegate receipt prints it.'),
  }),
  api('GET /api/live', lazy(live, 'status'), {
    id: 'getLive',
    summary: 'The browser pages that are open here and on workers, and the last visits.',
    reply: object({ pages: records('With their tabs.'), visits: mapping('By profile.', records('Newest first.')) }),
  }),
  api('GET /api/live/{page}', lazy(live, 'watch'), {
    id: 'watchPage',
    summary: "A WebSocket that gives a page's frames and takes a person's input.",
    reply: 'application/octet-stream',
  }),
  api('GET /api/config', lazy(config, 'read'), { id: 'getConfig', summary: 'The config file.', reply: CONFIG }),
  api('PUT /api/config', lazy(config, 'write'), {
    id: 'changeConfig',
    summary: 'Change values in the config file, and keep its comments.',
    body: CONSOLE_BODIES.config,
    reply: CONFIG,
  }),
  api('GET /api/secrets', lazy(secrets, 'list'), {
    id: 'listSecrets',
    summary: 'Which secrets are set. No route gives a value.',
    reply: SECRETS,
  }),
  api('PUT /api/secrets/{name}', lazy(secrets, 'set'), {
    id: 'setSecret',
    summary: 'Write a secret to .env.',
    body: CONSOLE_BODIES.secret,
    reply: SECRETS,
  }),
  api('DELETE /api/secrets/{name}', lazy(secrets, 'unset'), {
    id: 'unsetSecret',
    summary: 'Remove a secret from .env.',
    reply: SECRETS,
  }),
  api('GET /api/panels', lazy(panels, 'list'), {
    id: 'listPanels',
    summary: 'What step families add to the settings, such as consent.',
    reply: records('Each with its items and their actions.'),
  }),
  api('POST /api/panels/{name}', lazy(panels, 'act'), {
    id: 'actOnPanel',
    summary: "Carry out a person's decision on an item.",
    body: CONSOLE_BODIES.act,
    reply: object({ message: text('What happened.') }),
  }),
];
