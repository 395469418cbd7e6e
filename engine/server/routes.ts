import { CONSOLE_ROUTES } from '../console/routes.ts';
import { build } from '../system/package.ts';
import { WORKER_ROUTES } from '../temporal/serve/route.ts';
import { EVENT_ROUTES } from './api/events.ts';
import { HOOK_ROUTE } from './api/hooks.ts';
import { openApi } from './api/openapi.ts';
import { HEALTH_ROUTE, PROJECT_ROUTES } from './api/project.ts';
import { RUN_ROUTES } from './api/runs.ts';
import type { Route } from './http/route.ts';
import { MCP_ROUTES } from './mcp/routes.ts';

/** All that the listener of `--hooks` has. */
export const HOOK_ROUTES: readonly Route[] = [HOOK_ROUTE];

export const ROUTES: readonly Route[] = [
  ...HOOK_ROUTES,
  ...RUN_ROUTES,
  ...EVENT_ROUTES,
  ...PROJECT_ROUTES,
  ...CONSOLE_ROUTES,
  ...MCP_ROUTES,
  HEALTH_ROUTE,
  ...WORKER_ROUTES,
  {
    method: 'GET',
    path: '/api/openapi.json',
    auth: 'token',
    doc: { id: 'getOpenApi', summary: 'This description.', replies: { 200: { type: 'object' } } },
    handle: () => ({ body: openApi(ROUTES, build().version) }),
  },
];
