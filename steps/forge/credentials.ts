import { invalidArguments, type ProjectContext } from '../../engine/contract/index.ts';
import { type Forge, hostOf, isPublic } from './forges.ts';

export interface Credential {
  token: string;
  /** Where it came from, for `doctor`. */
  source: string;
}

/** What github.com and gitlab.com are given without any config. No other host ever gets these. */
const TOKEN_VARIABLES = { github: ['GITHUB_TOKEN', 'GH_TOKEN'], gitlab: ['GITLAB_TOKEN'], gitea: [] };
const GH_TIMEOUT_MS = 20_000;

export function howToLogIn(forge: Forge): string {
  const host = hostOf(forge);
  if (forge.app)
    return `Check that the App's id and private_key in tidegate.yml belong together, and that this machine's clock is right.`;
  const place = isPublic(forge)
    ? `set ${TOKEN_VARIABLES[forge.type][0]} in the environment or in .env`
    : `give it as "token" for ${host} under "forges" in tidegate.yml`;
  return {
    github: `Run "gh auth login --hostname ${host}", or make a token at ${forge.url}/settings/tokens and ${place}.`,
    gitlab: `Make a token with the scope "api" at ${forge.url}/-/user_settings/personal_access_tokens and ${place}.`,
    gitea: `Make a token that may write repositories and issues and read the user and organisations at ${forge.url}/user/settings/applications, and ${place}.`,
  }[forge.type];
}

async function fromGh(forge: Forge, context: ProjectContext): Promise<Credential | undefined> {
  const command = [forge.gh ?? process.env.GH_PATH ?? 'gh', 'auth', 'token', '--hostname', hostOf(forge)];
  const result = await context
    .exec(command, { quiet: true, signal: AbortSignal.timeout(GH_TIMEOUT_MS) })
    .catch((error: unknown) => {
      // Having no gh is ordinary, unless the config says where it is.
      if (forge.gh) throw error;
      return undefined;
    });
  const token = result?.exitCode === 0 ? result.stdout.trim() : '';
  return token ? { token, source: 'gh auth token' } : undefined;
}

async function find(forge: Forge, context: ProjectContext, repo?: string): Promise<Credential | undefined> {
  if (forge.app) {
    const { installationToken } = await import('./github/app.ts');
    return { token: await installationToken(forge, context, repo), source: 'the GitHub App' };
  }
  if (forge.token) return { token: await context.reveal(forge.token), source: 'its token in tidegate.yml' };
  for (const source of isPublic(forge) ? TOKEN_VARIABLES[forge.type] : []) {
    const token = await context.secret(source);
    if (token) return { token, source };
  }
  return forge.type === 'github' ? fromGh(forge, context) : undefined;
}

/** A token that is good now, and masked from now on. An App's depends on the repository. */
export async function credentialFor(
  forge: Forge,
  context: ProjectContext,
  repo?: string,
): Promise<Credential | undefined> {
  const found = await find(forge, context, repo);
  if (!found) return undefined;
  const token = found.token.trim();
  context.addSecret(`${forge.type.toUpperCase()}_TOKEN`, token);
  if (!/^[!-~]+$/.test(token))
    throw invalidArguments(
      `The token for ${hostOf(forge)}, from ${found.source}, holds a space or a character that no token has.`,
    );
  return { ...found, token };
}
