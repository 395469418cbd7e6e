import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretLintRuleContext, SecretLintSourceCode } from '@secretlint/types';
import { FILLER, type Span } from './shapes.ts';

/**
 * With the comment filter, the scanned text could switch the scan off. The other two find passwords in URLs, which
 * `settings.ts` does for every scheme without taking `postgres://user:${PASSWORD}@host` for one.
 */
const LEFT_OUT = /(filter-comments|basicauth|database-connection-string)$/;

/**
 * Runs the rules without secretlint's own runner, whose profiler keeps a record of every scan for as long as the
 * process lives. The rules read only the members given here, hence the casts.
 */
export async function secretlintSpans(text: string): Promise<Span[]> {
  const spans: Span[] = [];
  const source = { content: text, contentType: 'text', filePath: 'text', ext: '' } as SecretLintSourceCode;
  for (const rule of rules.filter(({ meta }) => !LEFT_OUT.test(meta.id))) {
    const name = rule.meta.id.replace('@secretlint/secretlint-rule-', '');
    const context: Pick<SecretLintRuleContext, 'report' | 'createTranslator'> = {
      createTranslator: () => (id) => ({ message: '', messageId: String(id), data: undefined }),
      report: ({ range: [start = 0, end = 0] }) => spans.push({ kind: `${name} credential`, start, end }),
    };
    await rule.create(context as SecretLintRuleContext, {}).file?.(source);
  }
  return spans.filter(({ start, end }) => !FILLER.test(text.slice(start, end)));
}
