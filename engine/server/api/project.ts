import { integer, object, text } from '../../contract/schema.ts';
import type { Route } from '../http/route.ts';
import { statusOf } from '../status.ts';
import { paged, wholeParameter } from './paging.ts';
import { listOf, QUERY, shape } from './schemas.ts';

export const HEALTH_ROUTE: Route = {
  method: 'GET',
  path: '/healthz',
  auth: 'none',
  doc: {
    id: 'getHealth',
    summary: 'Whether the server is up and can read its store.',
    replies: { 200: object({ status: text('Always ok.') }) },
  },
  handle({ service }) {
    service.store.db.get('SELECT 1 FROM runs LIMIT 1');
    return { body: { status: 'ok' } };
  },
};

export const PROJECT_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    path: '/api/workflows',
    auth: 'token',
    doc: { id: 'listWorkflows', summary: 'List the workflows.', replies: { 200: listOf('Workflow') } },
    handle: ({ service: { registry } }) => ({
      body: [...registry.workflows.values()].map((one) => registry.view(one)),
    }),
  },
  {
    method: 'GET',
    path: '/api/workflows/{name}',
    auth: 'token',
    doc: { id: 'getWorkflow', summary: 'One workflow.', replies: { 200: shape('Workflow') } },
    handle: ({ service: { registry }, params }) => ({ body: registry.view(registry.get(params.name ?? '')) }),
  },
  {
    method: 'GET',
    path: '/api/deliveries',
    auth: 'token',
    doc: {
      id: 'listDeliveries',
      summary: 'What reached the triggers and what became of it, newest first.',
      replies: { 200: listOf('Delivery') },
      query: { workflow: QUERY.workflow, limit: QUERY.limit, before: integer('Only those before this id.') },
    },
    handle(exchange) {
      const filter = {
        workflow: exchange.query.get('workflow') ?? undefined,
        before: wholeParameter(exchange, 'before'),
      };
      return paged(
        exchange,
        'before',
        (limit) => exchange.service.intake.deliveries.list({ ...filter, limit }),
        ({ id }) => id,
        (delivery) => delivery,
      );
    },
  },
  {
    method: 'GET',
    path: '/api/status',
    auth: 'token',
    doc: {
      id: 'getStatus',
      summary: 'The triggers, the polling, the queue and any mistakes.',
      replies: { 200: shape('Status') },
    },
    handle: async ({ service }) => ({ body: await statusOf(service) }),
  },
  {
    method: 'POST',
    path: '/api/reload',
    auth: 'token',
    doc: { id: 'reload', summary: 'Read the changed files now.', replies: { 200: shape('Status') } },
    handle: async ({ service }) => ({ body: await service.registry.reload().then(() => statusOf(service)) }),
  },
  {
    method: 'GET',
    path: '/metrics',
    auth: 'token',
    doc: { id: 'getMetrics', summary: 'Metrics for Prometheus.', replies: { 200: 'text/plain' } },
    handle: ({ metrics }) => ({ body: metrics.text(), type: 'text/plain; version=0.0.4' }),
  },
];
