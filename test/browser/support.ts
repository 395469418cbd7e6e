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
