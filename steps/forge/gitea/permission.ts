// Gitea tells another's permission only to a repository's administrator, and even then overlooks a team whose rights
// are set section by section. So it is worked out from what it does tell.
import * as v from 'valibot';
import { many, read, words, yes } from '../answers.ts';
import type { Permission } from '../client.ts';
import { ForgeError, hasStatus, unless } from '../errors.ts';
import { hostOf, sameName } from '../forges.ts';
import { collaboratorRole } from '../github/common.ts';
import type { Rest } from '../github/rest.ts';
import { login } from '../github/shapes.ts';
import { all } from '../lists.ts';

const teamShape = v.object({
  id: v.number(),
  name: words,
  permission: words,
  units_map: v.nullish(v.record(v.string(), v.string()), {}),
});
type Team = v.InferOutput<typeof teamShape>;

const writesCode = ({ permission, units_map }: Team): boolean =>
  /^(admin|owner)$/.test(permission) || /^(write|admin|owner)$/.test(units_map['repo.code'] ?? '');

const fetched = async (rest: Rest, path: string): Promise<unknown> =>
  (await rest.octokit.request({ method: 'GET', url: rest.repo.forge.api_url + path })).data;

/** Undefined where Gitea refuses to say. */
function finds(rest: Rest, path: string): Promise<boolean | undefined> {
  return fetched(rest, path).then(
    () => true,
    (error: unknown) => {
      if (!hasStatus(error, 303, 403, 404)) throw error;
      return error.status === 404 ? false : undefined;
    },
  );
}

/** An outsider is told that nobody is a member, so the answer counts only if `proof` shows that we may see inside. */
async function isMember(rest: Rest, group: string, user: string, proof: string): Promise<boolean | undefined> {
  return (await finds(rest, proof)) ? finds(rest, `${group}/members/${encodeURIComponent(user)}`) : undefined;
}

/** For a user who can be assigned, which the writers can, and also the members of a team that only reads. */
async function inOrganisation(
  rest: Rest,
  org: string,
  teams: Team[],
  user: string,
  isAdmin: boolean,
): Promise<Permission> {
  const asking = fetched(rest, `/users/${encodeURIComponent(user)}/orgs/${org}/permissions`);
  const standing = read(v.optional(v.object({ is_owner: yes })), await unless([403, 404], asking));
  if (standing?.is_owner) return 'admin';
  const reading = teams.filter((team) => !writesCode(team));
  if (reading.length === 0) return 'write';

  const isIn = (some: Team[]) =>
    Promise.all(some.map(({ id }) => isMember(rest, `/teams/${id}`, user, `/teams/${id}/members?limit=1`)));
  const writing = teams.filter((team) => writesCode(team) && !(standing && team.permission === 'owner'));
  const asWriter = await isIn(writing);
  if (asWriter.includes(true)) return 'write';
  const me = read(login, await fetched(rest, '/user'));
  const isInNoTeam = (await isMember(rest, `/orgs/${org}`, user, `/orgs/${org}/members/${me}`)) === false;
  if (isInNoTeam || (await isIn(reading)).every((is) => is === false)) return 'write';

  const hidden = writing.filter((_, at) => asWriter[at] === undefined).map(({ name }) => `"${name}"`);
  const mayBeCollaborator =
    !isAdmin && (await all(rest.pages(login, '/collaborators'))).some((one) => sameName(one, user));
  if (hidden.length === 0 && !mayBeCollaborator) return 'read';
  const fix =
    hidden.length > 0
      ? `Add the token's account to the team ${hidden.join(' and ')}, or make it an owner of ${org}.`
      : "Make the token's account an administrator of the repository.";
  throw new ForgeError(
    403,
    `${hostOf(rest.repo.forge)} does not tell whether ${user} may write to ${rest.repo.name}. ${fix}`,
  );
}

export async function permission(rest: Rest, user: string): Promise<Permission> {
  const role = await unless([403], collaboratorRole(rest, user));
  if (role === 'admin' || role === 'write') return role;
  const [owner = ''] = rest.repo.name.split('/');
  if (sameName(owner, user)) return 'admin';
  if (!(await rest.get(many(login), '/assignees')).some((one) => sameName(one, user))) return role ?? 'read';
  // A 405 is Gitea's answer for a user's repository, where only the writers can be assigned.
  const teams = await unless([405], rest.get(many(teamShape), '/teams'));
  return teams ? inOrganisation(rest, owner, teams, user, role !== undefined) : 'write';
}
