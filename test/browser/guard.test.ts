import { createHash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { freePort } from '../support/http.ts';
import { browserProject, codes, executable, play, redirect, site } from './support.ts';

const target = await site({ '/': '<title>Private</title>' }, '127.0.0.2');
let connections = 0;
target.server.on('connection', () => connections++);
const udp = createSocket('udp4')
  .on('message', () => connections++)
  .unref();
await once(udp.bind(0, '127.0.0.2'), 'listening');

const script = (source) => (response) => response.writeHead(200, { 'content-type': 'text/javascript' }).end(source);
const reach = `const tried = Promise.allSettled([
  fetch('${target.url}/fetch', { mode: 'no-cors' }),
  fetch('/away', { mode: 'no-cors' }),
  ...['ws', 'wss'].map((scheme) => new Promise((done) => (new WebSocket(scheme + '://${target.address}/').onclose = done))),
]);`;
const pages = await site({
  '/away': (response) => redirect(response, target.url),
  '/links': `<a href=/away>Away</a><a href="${target.url}" target=_blank>Pop</a>`,
  '/worker.js': script(`${reach} tried.then(() => postMessage(1))`),
  '/shared.js': script(`${reach} onconnect = (e) => tried.then(() => e.ports[0].postMessage(1))`),
  '/service.js': script(`${reach} onmessage = (e) => e.waitUntil(tried.then(() => e.source.postMessage(1)))`),
  '/all': `<link rel=stylesheet href=${target.url}/css><link rel=preconnect href=${target.url}><link rel=prefetch href=${target.url}/pre>
    <img src=${target.url}/img><img src=/away><iframe src=${target.url}/frame></iframe><script src=${target.url}/js></script>
    <script type=speculationrules>{"prefetch":[{"urls":["${target.url}/next"]}]}</script>
    <script>${reach}
    navigator.sendBeacon('${target.url}/beacon');
    const heard = (port) => new Promise((done) => (port.onmessage = done));
    navigator.serviceWorker.register('/service.js');
    navigator.serviceWorker.ready.then(({ active }) => active.postMessage(1));
    const call = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.2:${udp.address().port}' }] });
    call.createDataChannel('x');
    call.setLocalDescription();
    Promise.all([
      tried, heard(new Worker('/worker.js')), heard(new SharedWorker('/shared.js').port), heard(navigator.serviceWorker),
      new Promise((done) => (new EventSource('${target.url}/events').onerror = done)),
      new Promise((done) => (call.onicecandidate = done)),
      new Promise((done) => (new WebSocket('ws://' + location.host).onmessage = done)),
    ]).then(() => document.body.append('Tried all'));
    </script>`,
});
pages.server.on('upgrade', ({ headers }, socket) => {
  const accept = createHash('sha1')
    .update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
    .digest('base64');
  socket.on('error', () => {});
  socket.write(
    `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  socket.write(Buffer.from([0x81, 1, 0x31]));
});

for (const profile of ['default', 'kept']) {
  test(`no kind of request from a page reaches a private host, in the ${profile} profile`, async () => {
    const { out } = await play(
      [
        { id: 'opened', 'browser.open': { url: `${pages.url}/all`, profile } },
        { 'browser.wait': { text: 'Tried all', time: '300ms' } },
      ],
      { browser: { profiles: { kept: {} } } },
    );
    assert.is(connections, 0);
    assert.match(out.opened.notes.join(), `Blocked a request: ${target.address}`);
  });
}

test('a navigation to a private host fails with its name, however it comes about', async () => {
  const open = (id, url) => ({ id, 'browser.open': url });
  const { errors } = await play([
    open('direct', target.url),
    open('secure', `https://${target.address}`),
    open('mapped', `http://[::ffff:127.0.0.2]:${target.port}`),
    open('redirect', `${pages.url}/away`),
    { id: 'after', 'browser.snapshot': {} },
    { 'browser.open': `${pages.url}/links` },
    { id: 'link', 'browser.click': { text: 'Away' } },
    { 'browser.back': {} },
    { 'browser.click': { text: 'Pop' } },
    { id: 'popup', 'browser.tabs': 'switch' },
    { id: 'download', 'browser.download': { url: `${pages.url}/away` } },
    open('file', 'file:///nothing.html'),
    open('script', 'javascript:1'),
    open('down', `http://127.0.0.1:${await freePort()}`),
  ]);
  const blocked = ['direct', 'secure', 'mapped', 'redirect', 'after', 'link', 'popup', 'download'];
  assert.equal(codes(errors), {
    ...Object.fromEntries(blocked.map((id) => [id, 'blocked_host'])),
    file: 'invalid_url',
    script: 'invalid_url',
    down: 'network',
  });
  for (const id of blocked) assert.match(errors[id].message, id === 'mapped' ? `:${target.port}` : target.address);
  assert.match(errors.down.message, 'ECONNREFUSED');
  assert.is(connections, 0);
});

test('loopback is closed by default, and allow_private_hosts opens it', async () => {
  const project = browserProject({ 'workflows/w.yml': `steps: [browser.open: "${target.url}"]` });
  project.write({ 'tidegate.yml': JSON.stringify({ browser: { executable } }) });
  assert.is((await project.run('w')).error.code, 'blocked_host');
  project.write({ 'tidegate.yml': JSON.stringify({ browser: { executable }, allow_private_hosts: true }) });
  assert.is((await project.run('w')).status, 'succeeded');
  assert.ok(connections > 0);
});

test.run();
