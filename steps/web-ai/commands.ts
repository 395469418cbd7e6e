import { createInterface } from 'node:readline/promises';
import {
  type FamilyCommand,
  isInsideStep,
  type ProjectContext,
  Refusal,
  userName,
} from '../../engine/contract/index.ts';
import { webAiSection } from './config.ts';
import { consentOf, describeConsent, grantConsent, revokeConsent, statementFor } from './consent.ts';
import { probeSite, signIn } from './probe.ts';
import type { Site } from './site-schema.ts';
import { loadSite, originOf, siteNames } from './sites.ts';

const print = (text: string): Promise<unknown> => new Promise((done) => process.stdout.write(`${text}\n`, done));

const chosenSite = (name: string | undefined, context: ProjectContext): Promise<Site> =>
  loadSite(name ?? context.config(webAiSection).site, context);

async function show(names: string[], isJson: boolean, context: ProjectContext): Promise<void> {
  const rows = [];
  for (const name of names) {
    const site = await loadSite(name, context);
    rows.push({ site: site.name, origin: originOf(site), ...(await consentOf(site, context)) });
  }
  const lines = rows.map((row) => `${row.site} (${row.origin}): ${describeConsent(row)}`);
  await print(isJson ? JSON.stringify(rows, null, 2) : lines.join('\n'));
}

async function saysYes(): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const reply = await Promise.race([terminal.question('\nType "yes" to accept: ').catch(() => ''), closed]);
  terminal.close();
  return reply.trim().toLowerCase() === 'yes';
}

export const consent: FamilyCommand['run'] = async ([name], options, context) => {
  if (options.show || (options.json && !options.revoke)) {
    await show(name ? [name] : siteNames(context), options.json === true, context);
    return 0;
  }
  const site = await chosenSite(name, context);
  if (options.revoke) {
    await revokeConsent(site, context);
    await show([site.name], options.json === true, context);
    return 0;
  }
  await print(statementFor(site));
  if (!process.stdin.isTTY || isInsideStep()) {
    throw new Refusal(
      'forbidden',
      `\nOnly a person can accept this. Type "tidegate consent ${site.name}" in a terminal, or use the console's settings.`,
    );
  }
  if (!(await saysYes())) {
    await print('Nothing was recorded.');
    return 1;
  }
  await grantConsent(site, userName('cli'), context);
  await print(`Recorded. If the site needs a login, go on with: tidegate probe ${site.name} --sign-in`);
  return 0;
};

export const probe: FamilyCommand['run'] = async ([name], options, context) => {
  const site = await chosenSite(name, context);
  if (options['sign-in']) console.error(`Opening ${site.url}. Sign in there, and close the window if it stays open.`);
  const report = await (options['sign-in'] ? signIn : probeSite)(site, context);
  await print(options.json ? JSON.stringify(report, null, 2) : `${report.state}: ${report.message}`);
  return report.state === 'ready' ? 0 : 1;
};
