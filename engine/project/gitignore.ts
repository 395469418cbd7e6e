import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { readIfPresent } from '../system/files.ts';

/** Lists `.env` in the project's `.gitignore`, and says whether it had to. */
export function ignoreDotenv(projectDir: string): boolean {
  const file = join(projectDir, '.gitignore');
  const text = readIfPresent(file)?.toString() ?? '';
  if (/^\/?\*?\.env\*?\s*$/m.test(text)) return false;
  appendFileSync(file, `${/[^\n]$/.test(text) ? '\n' : ''}.env\n`);
  return true;
}
