import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Schema } from '../../contract/schema.ts';
import type { Metrics } from '../metrics.ts';
import type { Service } from '../service.ts';
import type { Guard } from './guard.ts';

/** What all the routes of one server share. */
export interface Site {
  service: Service;
  guard: Guard;
  metrics: Metrics;
  /** The origins whose pages may show the console in a frame. It is read at each request. */
  frameOrigins?: readonly string[];
}

export interface Exchange extends Site {
  request: IncomingMessage;
  response: ServerResponse;
  /** The values of the path's `{name}` parts. */
  params: Readonly<Record<string, string>>;
  query: URLSearchParams;
  /** Reads the body's bytes, up to the limit. */
  bytes(): Promise<Buffer>;
}

export interface Reply {
  status?: number;
  headers?: Readonly<Record<string, string>>;
  /** Sent as JSON, unless `type` is given. */
  body: unknown;
  type?: string;
}

/** What the OpenAPI file says of a route. The body is validated against the same schema. */
export interface RouteDoc {
  id: string;
  summary: string;
  query?: Readonly<Record<string, Schema>>;
  body?: Schema;
  /** By status: a schema for JSON, or the media type of anything else. */
  replies: Readonly<Record<number, Schema | string>>;
}

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  /** `token` checks Host, Origin and the token. `own` checks Host and Origin, and leaves the rest to the route. */
  auth: 'token' | 'own' | 'none';
  doc?: RouteDoc;
  /** Undefined means that it has answered through `response` itself. */
  handle(exchange: Exchange): Promise<Reply | undefined> | Reply | undefined;
}
