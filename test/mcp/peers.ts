// The official MCP programs. They are large, so they are fetched instead of being dependencies.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fetched, must } from '../support/tools.ts';

/** The folder of a package under `@modelcontextprotocol`. */
export async function officialPackage(name: string, version: string) {
  const dir = await fetched(`mcp-${name}-${version}`, (prefix) => {
    mkdirSync(prefix, { recursive: true });
    const flags = ['--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund'];
    must('npm', ['install', ...flags, `@modelcontextprotocol/${name}@${version}`], {
      shell: process.platform === 'win32',
    });
  });
  return join(dir, 'node_modules', '@modelcontextprotocol', name);
}
