import { chromium } from 'playwright-core';
import { executable } from '../browser/support.ts';
import type { TestServer } from '../support/server.ts';

export const browser = await chromium.launch({ executablePath: executable });

/** A fresh browser that keeps its pages' errors, policy violations and requests. */
export async function visitor(options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const problems: string[] = [];
  const requests: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (line) => /Content.Security|Trusted/i.test(line.text()) && problems.push(line.text()));
  page.on('request', (request) => requests.push(request.url()));
  return {
    context,
    page,
    problems,
    requests,
    region: (name: string) => page.getByRole('region', { name, exact: true }),
    press: (name: string) => page.getByRole('button', { name, exact: true }).last().click(),
  };
}

export async function signedIn(server: TestServer, path = '/', options = {}) {
  const person = await visitor(options);
  await person.page.goto(`${server.url}${path}${path.includes('?') ? '&' : '?'}token=${server.token}`);
  await person.page.locator('.shell').waitFor();
  return person;
}
