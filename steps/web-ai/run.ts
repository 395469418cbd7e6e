import { sha256 } from '../../engine/contract/hash.ts';
import { type Infer, parseDuration, type StepContext, StepError } from '../../engine/contract/index.ts';
import { failure } from './chat.ts';
import { MANUAL, webAiSection } from './config.ts';
import { requireConsent } from './consent.ts';
import { converse, type Reply } from './conversation.ts';
import { askThroughPerson } from './manual.ts';
import { probeSite, type Report } from './probe.ts';
import { requireScreened } from './screen.ts';
import type { Site } from './site-schema.ts';
import { automatedSite } from './sites.ts';
import type { askInput, askOutput, probeInput } from './steps.ts';

type Ask = Infer<typeof askInput>;

const MARKER = 'END-OF-ANSWER';

const siteOf = ({ site }: { site?: string }, context: StepContext): Promise<Site | undefined> =>
  automatedSite(site ?? context.config(webAiSection).site, context);

function messageFor(site: Site | undefined, { prompt, end_marker }: Ask): { text: string; marker: string } {
  const needsMarker = end_marker === undefined && site?.layouts.some(({ finished }) => finished.length === 0);
  const text = needsMarker ? `${prompt.trimEnd()}\n\nEnd your answer with this line: ${MARKER}` : prompt;
  if (site && text.length > site.max_chars) {
    const message = `The prompt has ${text.length} characters, and ${site.name} takes ${site.max_chars}. Shorten it.`;
    throw new StepError('too_large', message, { permanent: true });
  }
  return { text, marker: end_marker ?? (needsMarker ? MARKER : '') };
}

export async function ask(args: Ask, context: StepContext): Promise<Infer<typeof askOutput>> {
  const site = await siteOf(args, context);
  if (site) await requireConsent(site, context);
  const { text, marker } = messageFor(site, args);
  const { hits, overridden_by } = await requireScreened(args.prompt, context);
  const reply: Reply = site
    ? await converse({ site, text, marker, ms: parseDuration(args.timeout) ?? 0 }, context)
    : { answers: [{ label: '', text: askThroughPerson(text, context) }], url: '', model: '' };
  if (site && reply.answers.length < site.answers)
    context.log(`Only ${reply.answers.length} of ${site.answers} answers finished. The rest are left out.`);
  const sent = { sent_sha256: sha256(text), overridden_by };
  context.attest('web_ai', {
    site: site?.name ?? MANUAL,
    ...sent,
    scan_hits: hits.length,
    answers: reply.answers.length,
  });
  return { text: reply.answers[0]?.text ?? '', ...reply, ...sent };
}

export async function previewAsk(args: Ask, context: StepContext): Promise<string> {
  const site = await siteOf(args, context);
  const { text } = messageFor(site, args);
  await requireScreened(args.prompt, context);
  return `Would send this to ${site?.url ?? 'a chat, through a person'}:\n${text}`;
}

export async function probe(args: Infer<typeof probeInput>, context: StepContext): Promise<Report> {
  const site = await siteOf(args, context);
  if (!site) return { site: MANUAL, state: 'ready', message: 'A person carries the message.', layout: '', model: '' };
  const report = await probeSite(site, context);
  if (args.check && report.state !== 'ready') throw failure({ state: report.state, message: report.message });
  return report;
}
