import { readFileSync } from 'node:fs';
import { PNG } from 'pngjs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { codes, executable, html, play, redirect, site } from './support.ts';

const FILES = {
  'a.pdf': ['application/pdf', Buffer.from('%PDF-1.4\n%%EOF\n')],
  'a.txt': ['text/plain', Buffer.from('caf\xe9\r\n', 'latin1')],
  'a.png': ['image/png', PNG.sync.write(new PNG({ width: 2, height: 2 }))],
  'a.json': ['application/json', Buffer.from('{ "a": 1 }')],
};
const names = Object.keys(FILES);
const PART = Buffer.alloc(3_000_000, 'x');
const pdf = FILES['a.pdf'][1];
const other = await site(
  {
    '/': (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<a href=/b.txt>Foreign</a>'),
    '/b.txt': (response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('b'),
  },
  '127.0.0.2',
);
const pages = await site({
  '/outer': `<iframe src=${other.url}></iframe>`,
  ...Object.fromEntries(
    Object.entries(FILES).map(([name, [type, body]]) => [
      `/${name}`,
      (response) => response.writeHead(200, { 'content-type': type }).end(body),
    ]),
  ),
  '/': (response) =>
    html(
      response,
      `<title>Files</title>${names.map((name) => `<a href=/${name}>${name}</a>`).join(' ')}
      <a href=/moved target=_blank>Popup</a><form method=post action=/named><button>Post</button></form>
      <a href=/slow>Slow</a> <a href=/cut>Cut</a> <a href=/gone>Gone</a> <iframe srcdoc="<a href=/a.txt>Framed</a>"></iframe>
      <button onclick="window.open(window.URL.createObjectURL(new Blob(['made here'], { type: 'application/pdf' })))">Blob</button>`,
      { 'set-cookie': 'sid=1; HttpOnly' },
    ),
  '/moved': (response) => redirect(response, '/named'),
  '/named': (response) =>
    response
      .writeHead(200, { 'content-type': 'application/pdf', 'Content-Disposition': 'inline; filename="March.pdf"' })
      .end(pdf),
  '/slow': (response) => {
    response.writeHead(200, { 'content-type': 'text/plain' }).write(PART);
    setTimeout(() => response.end(PART), 1000);
  },
  '/cut': (response) => {
    response.writeHead(200, { 'content-type': 'text/plain', 'content-length': 2 * PART.length });
    response.write(PART, () => setTimeout(() => response.destroy(), 300));
  },
  '/refused': (response) => response.writeHead(403, { 'content-type': 'application/json' }).end('{}'),
});
const open = (path) => ({ 'browser.open': pages.url + path });
const download = (id, args) => ({ id, 'browser.download': args });
const browser = { profiles: { work: {} } };

test('a file that the browser would show is saved byte for byte, by its URL or by a click', async () => {
  const { out, errors } = await play(
    [
      ...names.map((name, at) => download(`url${at}`, { url: `${pages.url}/${name}` })),
      open('/'),
      ...names.map((name, at) => download(`click${at}`, { text: name })),
      { id: 'shown', ...open('/a.json') },
      download('current', {}),
    ],
    { browser },
  );
  assert.equal(errors, {});
  for (const [at, name] of names.entries())
    for (const { path, filename } of [out[`url${at}`], out[`click${at}`]])
      assert.equal([filename, readFileSync(path)], [name, FILES[name][1]]);
  assert.equal([out.click3.title, out.shown.url], ['Files', `${pages.url}/a.json`]);
  assert.equal(readFileSync(out.current.path), FILES['a.json'][1]);
});

for (const profile of ['default', 'work'])
  test(`such a file is asked for once, also from a popup, a form or a frame, in the ${profile} profile`, async () => {
    const before = pages.hits('/named').length;
    const { out, errors } = await play(
      [
        { 'browser.open': { url: pages.url, profile } },
        ...['Popup', 'Post', 'Framed', 'Slow', 'Blob'].map((text) => download(text.toLowerCase(), { text })),
      ],
      { browser },
    );
    assert.equal(errors, {});
    assert.equal([out.popup.filename, out.post.filename, out.framed.filename], ['March.pdf', 'March.pdf', 'a.txt']);
    assert.equal([out.slow.bytes, readFileSync(out.blob.path, 'utf8')], [2 * PART.length, 'made here']);
    const asked = pages.hits('/named').slice(before);
    assert.equal(
      asked.map(({ method, headers }) => `${method} ${headers.cookie}`),
      ['GET sid=1', 'POST sid=1'],
    );
  });

test('a frame of another site gives its file too, and another tab meanwhile still shows one', async () => {
  const config = { allow_hosts: [pages.address, other.address], browser: { executable, timeout: '60s' } };
  const saving = {
    steps: [open('/outer'), download('file', { text: 'Foreign' }), download('slow', { url: `${pages.url}/slow` })],
  };
  const showing = { each: [1, 2, 3, 4, 5, 6], 'browser.open': `${pages.url}/a.json?\${{ item }}` };
  const { out, errors } = await play([{ id: 'both', parallel: [{ id: 'saving', ...saving }, showing] }], {
    files: { 'tidegate.yml': JSON.stringify(config) },
  });
  assert.equal(errors, {});
  assert.equal([out.both.saving.file.filename, out.both.saving.slow.bytes], ['b.txt', 2 * PART.length]);
});

test('a page, an error and half a file are never saved as the file', async () => {
  const { errors } = await play(
    [
      download('page', { url: pages.url }),
      download('cut', { text: 'Cut' }),
      download('gone', { text: 'Gone' }),
      download('refused', { url: `${pages.url}/refused` }),
    ],
    { browser },
  );
  const failed = 'download_failed';
  assert.equal(codes(errors), { page: failed, cut: failed, gone: failed, refused: failed });
  assert.match(errors.gone.message, '404');
  assert.match(errors.refused.message, '403');
});

test.run();
