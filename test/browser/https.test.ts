import { execFileSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratch } from '../support/project.ts';
import { needs } from '../support/tools.ts';
import { executable, play } from './support.ts';

const dir = scratch();
const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=127.0.0.1';
await needs('OpenSSL', async () => execFileSync('openssl', request.split(' '), { cwd: dir, stdio: 'ignore' }));
const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(dir, name)));

// This browser trusts that one key.
const publicKey = new X509Certificate(cert).publicKey.export({ type: 'spki', format: 'der' });
const pin = createHash('sha256').update(publicKey).digest('base64');
const trusting = join(dir, 'browser');
writeFileSync(trusting, `#!/bin/sh\nexec "${executable}" --ignore-certificate-errors-spki-list=${pin} "$@"\n`, {
  mode: 0o755,
});

const BYTES = 5_000_000;
const server = createSecureServer({ key, cert }, ({ url, httpVersion }, response) => {
  if (url === '/file') response.writeHead(200, { 'content-disposition': 'attachment' }).end(Buffer.alloc(BYTES));
  else
    response.writeHead(200, { 'content-type': 'text/html' }).end(`<title>${httpVersion}</title><a href=/file>Get</a>`);
}).unref();
server.on('secureConnection', (socket) => socket.on('error', () => {}));
await once(server.listen(0, '127.0.0.1'), 'listening');
const open = { id: 'page', 'browser.open': `https://127.0.0.1:${server.address().port}/` };

test('a page and a download come through the guard over HTTPS', async () => {
  const { out } = await play([open, { id: 'file', 'browser.download': { text: 'Get' } }], {
    browser: { executable: trusting },
  });
  assert.equal([out.page.title, out.file.bytes], ['2.0', BYTES]);
});

test('a certificate that nobody vouches for fails the step, which says so', async () => {
  const { errors } = await play([open]);
  assert.match(errors.page.message, 'ERR_CERT_');
});

test.run();
