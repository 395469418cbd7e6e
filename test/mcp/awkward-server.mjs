// A server that misbehaves on request, and notes what reaches it in the file `heard`.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const note = (line) => appendFileSync('heard', `${line}\n`);
const tool = (name, properties = {}) => ({ name, inputSchema: { type: 'object', properties } });
const text = (words) => ({ content: [{ type: 'text', text: words }] });

const TOOLS = {
  pid: () => text(String(process.pid)),
  refuse: () => ({ ...text('Out of stock.'), isError: true }),
  large: ({ size }) => text('x'.repeat(size)),
  hang() {},
  die() {
    console.error('The disk is on fire.');
    process.exit(3);
  },
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'awkward', version: '1' },
  }),
  'tools/list': ({ cursor }) =>
    cursor
      ? { tools: ['refuse', 'hang', 'die'].map((name) => tool(name)) }
      : { tools: [tool('pid'), tool('large', { size: { type: 'integer' } })], nextCursor: 'more' },
  'tools/call': ({ name, arguments: args }) => TOOLS[name](args),
};

console.log('Welcome to the awkward server!');
note(`pid ${process.pid}`);
setTimeout(() => {}, 180_000);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  note(`${method} ${params.name ?? ''}`.trim());
  const result = METHODS[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
}
