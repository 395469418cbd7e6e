import type { Schema } from '../../contract/schema.ts';
import { mapValues } from '../../values/json.ts';
import type { Route, RouteDoc } from '../http/route.ts';
import { SHAPES, shape } from './schemas.ts';

const MEANINGS: Readonly<Record<string, string>> = { 200: 'Done.', 202: 'The run is on disk.' };

const contentOf = (reply: Schema | string) =>
  typeof reply === 'string' ? { [reply]: {} } : { 'application/json': { schema: reply } };

function operation({ path, auth }: Route, { id, summary, query = {}, body, replies }: RouteDoc) {
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  return {
    operationId: id,
    summary,
    security: auth === 'none' ? [] : undefined,
    parameters: [...inPath, ...Object.entries(query).map(([name, schema]) => ({ name, in: 'query', schema }))],
    requestBody: body && { content: contentOf(body) },
    responses: {
      ...mapValues(replies, (reply, status) => ({
        description: MEANINGS[status] ?? summary,
        content: contentOf(reply),
      })),
      default: { description: 'The request was turned down.', content: contentOf(shape('Error')) },
    },
  };
}

/** The API's description, from the routes themselves. */
export function openApi(routes: readonly Route[], version: string): unknown {
  const paths: Record<string, object> = {};
  for (const route of routes)
    if (route.doc)
      paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route, route.doc) };
  return {
    openapi: '3.1.0',
    info: { title: 'Tidegate', version },
    security: [{ token: [] }],
    paths,
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } }, schemas: SHAPES },
  };
}
