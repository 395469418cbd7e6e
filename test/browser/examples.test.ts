import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ROOT } from '../support/project.ts';
import { browserProject, html, redirect, site } from './support.ts';

let price = '10 €';
const pages = await site({
  '/price': (response) => html(response, `<h1>${price}</h1>`),
  '/table': (response) => html(response, `<table><tr><th>Item<th>Price<tr><td>Tea<td>${price}</table>`),
  '/hook': 'ok',
  '/login':
    '<form method=post action=/session><label>User <input name=user></label><label>Password <input type=password name=pw></label><button>Log in</button></form>',
  '/session': (response, { body }) =>
    body === 'user=ann&pw=correct-horse'
      ? redirect(response, '/home', { 'set-cookie': 'sid=1' })
      : redirect(response, '/login'),
  '/home': '<a href=/report>Download report</a>',
  '/report': (response, { headers }) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename=sales.csv' }).end(headers.cookie),
});
const example = (name) => join(ROOT, 'examples', `${name}.yml`);

test('watch-page reports a change once', async () => {
  const project = browserProject();
  const look = async () =>
    (await project.run(example('watch-page'), `url=${pages.url}/price`, `hook=${pages.url}/hook`)).outputs.changed;
  assert.is(await look(), false);
  price = '12 €';
  assert.equal([await look(), await look()], [true, false]);
  assert.equal(
    pages.hits('/hook').map(({ body }) => JSON.parse(body).text),
    [`${pages.url}/price has changed.\nBefore: 10 €\nNow: 12 €`],
  );
});

test('watch-page watches a table', async () => {
  const project = browserProject();
  const look = () => project.run(example('watch-page'), `url=${pages.url}/table`, 'selector=table');
  price = '1 €';
  await look();
  price = '2 €';
  assert.match((await look()).outputs.report, 'Before: Tea 1 €\nNow: Tea 2 €');
});

test('download-report logs in and saves the file', async () => {
  const project = browserProject({}, {}, { REPORT_PASSWORD: 'correct-horse' });
  const { outputs } = await project.run(example('download-report'), `url=${pages.url}/login`, 'user=ann');
  assert.equal([outputs.file, project.read('reports/sales.csv')], [project.path('reports/sales.csv'), 'sid=1']);
  assert.not.match(project.stored(), 'correct-horse');
});

test.run();
