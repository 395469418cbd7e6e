import type { ServerResponse } from 'node:http';
import { stringify } from 'yaml';
import { localServer, type Received } from '../support/http.ts';
import { TestProject } from '../support/project.ts';
import { chromium, needs } from '../support/tools.ts';

export const executable = await needs('Chromium', chromium);

type Route = string | ((response: ServerResponse, request: Received) => unknown);

export const html = (response: ServerResponse, body: string, headers = {}) =>
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(`<!doctype html>${body}`);

export const redirect = (response: ServerResponse, location: string, headers = {}) =>
  response.writeHead(302, { location, ...headers }).end();

/** Serves pages by their path. */
export async function site(routes: Record<string, Route>, host?: string) {
  const server = await localServer((request, response) => {
    const route = routes[request.url.replace(/\?.*/, '')];
    if (route === undefined) return response.writeHead(404, { 'content-type': 'text/html' }).end('Not here');
    return typeof route === 'string' ? html(response, route) : route(response, request);
  }, host);
  return { ...server, hits: (path: string) => server.requests.filter(({ url }) => url.startsWith(path)) };
}

/** A project whose browser may reach 127.0.0.1, and not 127.0.0.2. */
export function browserProject(files = {}, browser = {}, env = {}) {
  const config = { allow_hosts: ['127.0.0.1'], browser: { executable, timeout: '60s', ...browser } };
  return new TestProject({ 'tidegate.yml': stringify(config), ...files }, env);
}

/**
 * Runs steps as one workflow, in which each may fail. `out` and `errors` are by id; a step without an id must succeed.
 * `extra` holds further files and `browser` settings.
 */
export async function play(steps, { files = {}, browser = {}, env = {}, project = undefined } = {}) {
  const all = steps.map((step) => (step.id ? { ...step, continue_on_error: true } : step));
  const out = Object.fromEntries(steps.flatMap(({ id }) => (id ? [[id, `\${{ steps.?${id}.orValue(null) }}`]] : [])));
  const used = project ?? browserProject(files, browser, env);
  used.write({ 'workflows/w.yml': stringify({ steps: all, outputs: { out, errors: '${{ run.errors }}' } }) });
  const result = await used.run('w');
  if (result.status !== 'succeeded') throw new Error(JSON.stringify(result));
  return { ...result.outputs, project: used, run: result.run };
}

/** The expression for a ref that the `elements` step with this id has listed. */
export const refOf = (id: string, name: string) =>
  `\${{ steps.?${id}.elements.orValue([]).filter(one, one.name == "${name}")[0].ref }}`;

export const codes = (errors) => Object.fromEntries(Object.entries(errors).map(([id, { code }]) => [id, code]));
