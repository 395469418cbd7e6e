import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { ROOT } from './catalog.ts';

/** The licences of the libraries that these bundled files are from. */
export function thirdPartyNotices(files: readonly string[]): string {
  const inputs = files.map((file) => resolve(ROOT, file).replaceAll(sep, '/'));
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...packages].sort().flatMap((dir) => {
    if (!existsSync(join(dir, 'package.json'))) return [];
    const { name, version, license } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
    const texts = readdirSync(dir)
      .filter((file) => /^(licen[sc]e|notice)/i.test(file))
      .map((file) => readFileSync(join(dir, file), 'utf8').trim());
    return [[`${name} ${version} (${license})`, ...texts].join('\n\n')];
  });
  return `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
