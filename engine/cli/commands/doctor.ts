import type { Finding } from '../../contract/family.ts';
import { shellCommand } from '../../contract/shell.ts';
import { loadFamily } from '../../project/catalog.ts';
import type { Project } from '../../project/project.ts';
import { sectionOf, temporal } from '../../project/settings.ts';
import { survey, surveyProject } from '../../project/survey.ts';
import { isAbandoned, liveServer } from '../../run/durable/owner.ts';
import { Runtime } from '../../run/runtime.ts';
import { SHORTEST_MASKED } from '../../run/secrets.ts';
import { build } from '../../system/package.ts';
import { requirePackages } from '../../temporal/gateway.ts';
import { messageOf } from '../../values/errors.ts';
import { withStore } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { columns, counted, paint, print, printJson } from '../output.ts';
import { leftBehind } from './adopt.ts';

const STYLES = { ok: 'green', note: 'yellow', problem: 'red' } as const;

/** A check that throws is a problem too, and the others still run. */
function examine(subject: string, check: () => Promise<Omit<Finding, 'subject'>[] | Finding[]>): Promise<Finding[]> {
  return check().then(
    (findings) => findings.map((finding) => ({ subject, ...finding })),
    (error) => [{ subject, status: 'problem', message: messageOf(error) }],
  );
}

function examineStore({ stateDir }: Project): Promise<Finding[]> {
  return withStore(stateDir, (store) => {
    const verdict = store.db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (verdict !== 'ok')
      throw new Error(`${store.db.file} is damaged: ${verdict}. Restore it from a backup, or move it away.`);
    const server = liveServer(store);
    const abandoned = store.runs.select("status = 'running' AND ended_at IS NULL").filter(isAbandoned);
    return [
      { subject: 'store', status: 'ok', message: `${counted(store.runs.count('1'), 'run')} in ${stateDir}` },
      {
        subject: 'server',
        status: server ? 'ok' : 'note',
        message: server?.url ?? 'Not running, so no trigger fires. "tidegate serve" starts it.',
      },
      ...abandoned.map(
        ({ id }): Finding => ({
          subject: 'run',
          status: 'note',
          message: `${id} has lost its process. "tidegate resume ${id}" finishes it.`,
        }),
      ),
    ];
  });
}

async function examineSecrets(runtime: Runtime, files: readonly string[]): Promise<Omit<Finding, 'subject'>[]> {
  const { project, config, secrets } = runtime;
  const names = new Set(
    [...JSON.stringify(config.values).matchAll(/\$\{\{ secrets\.(\w+)/g)].map(([, name = '']) => name),
  );
  for (const file of files) for (const name of (await survey(project, file)).plan?.plan.secrets ?? []) names.add(name);
  const findings: Omit<Finding, 'subject'>[] = [];
  for (const name of names) {
    const value = await secrets.get(name);
    if (value === undefined)
      findings.push({ status: 'problem', message: `${name} is not set. Set it in the environment, or in .env.` });
    else
      findings.push(
        value.length < SHORTEST_MASKED
          ? { status: 'note', message: `${name} is shorter than ${SHORTEST_MASKED} characters, so it is not masked.` }
          : { status: 'ok', message: `${name} is set.` },
      );
  }
  return findings;
}

async function examineTemporal({ project, config }: Runtime): Promise<Omit<Finding, 'subject'>[]> {
  if (!sectionOf(config, temporal).address) return [];
  requirePackages(project.projectDir);
  return [{ status: 'ok', message: 'Its packages are installed.' }];
}

function examineProxy(): Finding[] {
  const name = Object.keys(process.env).find((key) => /^(HTTPS?|ALL)_PROXY$/i.test(key) && process.env[key]);
  const message = `${name} is set. Commands such as git get it, but Tidegate's own requests and its browser connect directly.`;
  return name ? [{ subject: 'network', status: 'note', message }] : [];
}

async function examineRuntime(project: Project, files: readonly string[]): Promise<Finding[]> {
  const runtime = new Runtime(project, await project.config());
  const shell = async () => [
    { status: 'ok' as const, message: (await runtime.context.exec(shellCommand('echo sh works'))).stdout.trim() },
  ];
  const families = Object.keys(project.catalog.families).map((name) =>
    examine(name, async () => (await (await loadFamily(name)).doctor?.(runtime.context)) ?? []),
  );
  const findings = await Promise.all([
    examine('shell', shell),
    examine('secret', () => examineSecrets(runtime, files)),
    examine('temporal', () => examineTemporal(runtime)),
    ...families,
  ]);
  await runtime.close();
  return findings.flat().map((finding) => ({ ...finding, message: runtime.secrets.mask(finding.message) }));
}

export async function doctor(invocation: Invocation): Promise<number> {
  const { project } = invocation;
  const { files, diagnostics } = await surveyProject(project);
  const mistakes = `${counted(diagnostics.length, 'mistake')}. "${invocation.again('check')}" shows them.`;
  const findings: Finding[] = [
    { subject: 'tidegate', status: 'ok', message: `${build().version} on Node ${process.versions.node}` },
    {
      subject: 'project',
      status: diagnostics.length > 0 ? 'problem' : 'ok',
      message: diagnostics.length > 0 ? mistakes : `${counted(files.length, 'workflow')} in ${project.projectDir}`,
    },
    ...(await examine('store', () => examineStore(project))),
    ...(await leftBehind(invocation)).map((message): Finding => ({ subject: 'store', status: 'note', message })),
    ...examineProxy(),
    ...(await examine('config', () => examineRuntime(project, files))),
  ];
  if (invocation.flag('json')) printJson(findings);
  else
    print(
      columns(
        findings.map(({ status, subject, message }) => [paint(STYLES[status], status, 'stdout'), subject, message]),
      ),
    );
  return findings.some(({ status }) => status === 'problem') ? EXIT.failed : EXIT.succeeded;
}
