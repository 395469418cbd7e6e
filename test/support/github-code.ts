// The GitHub fake's files, trees and search.
import { type Call, type FakeRepo, found, Stop, type World } from './forge-world.ts';
import { githubJson } from './github-json.ts';

export function githubCode(world: World, rules: { tree: number }) {
  const { repoJson } = githubJson(world);
  const searches: number[] = [];

  function codeRoutes(repo: FakeRepo, call: Call) {
    const { git } = repo;
    const ref = call.query.get('ref') ?? 'main';
    function content(path: string) {
      const bytes = git.blob(ref, path);
      if (!bytes)
        return found(git.resolve(ref) !== undefined && git.tree(ref, true).some((entry) => entry.path === path) && []);
      if (call.headers.accept?.includes('raw')) return { status: 200, body: bytes };
      const isLarge = bytes.length > 1024 * 1024;
      return {
        type: 'file',
        path,
        size: bytes.length,
        encoding: isLarge ? 'none' : 'base64',
        content: isLarge ? '' : bytes.toString('base64').replace(/.{60}/g, '$&\n'),
      };
    }
    return {
      'GET ': () => repoJson(repo),
      'GET /commits': () => [
        {
          sha: found(
            found(git.resolve('main'), 409, 'Git Repository is empty.') && git.resolve(call.query.get('sha') ?? 'main'),
          ),
        },
      ],
      'GET /contents/(.+)': content,
      'GET /readme': () =>
        content(
          found(
            git
              .tree(found(git.resolve(ref)), true)
              .find(({ path }) => /^(docs\/|\.github\/)?readme(\.\w+)?$/i.test(path)),
          ).path,
        ),
      'GET /git/trees/(\\w+)': (sha: string) => {
        const isRecursive = call.query.has('recursive');
        found(git.has(sha));
        const tree = git.tree(sha, isRecursive);
        return {
          sha,
          tree: isRecursive ? tree.slice(0, rules.tree) : tree,
          truncated: isRecursive && tree.length > rules.tree,
        };
      },
      'GET /branches': () =>
        world.page(
          git.branches().map(({ name, sha }) => ({ name, commit: { sha } })),
          call,
          30,
        ),
      'GET /compare/(\\w+)\\.\\.\\.(\\w+)': (base: string, head: string) => ({
        merge_base_commit: { sha: git.diff(base, head).mergeBase },
      }),
    };
  }

  function search(call: Call) {
    const recent = searches.filter((at) => at > Date.now() - 60_000);
    const reset = String(Math.ceil(((recent[0] ?? 0) + 60_000) / 1000));
    if (recent.length >= (call.user ? 30 : 10))
      throw new Stop(403, 'API rate limit exceeded', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset });
    searches.push(Date.now());
    found(
      (Number(call.query.get('page') ?? 1) - 1) * Number(call.query.get('per_page') ?? 30) < 1000,
      422,
      'Only the first 1000 search results are available',
    );
    const terms = found(
      call.query
        .get('q')
        ?.toLowerCase()
        .match(/(?:"[^"]*"|\S)+/g) ?? undefined,
      422,
    ).map((term) => term.replaceAll('"', ''));
    const items = world.repos
      .filter((repo) => !repo.isPrivate)
      .map(repoJson)
      .filter((repo) =>
        terms.every((term) => {
          const [, name, value = ''] = /^(\w+):(.*)/.exec(term) ?? [];
          if (name === 'language') return String(repo.language).toLowerCase() === value;
          if (name === 'stars')
            return Number(repo.stargazers_count) >= Number(value.replace(/\D/g, '')) + Number(/^>\d/.test(value));
          return (
            name !== undefined || `${repo.full_name} ${repo.description} ${repo.topics}`.toLowerCase().includes(term)
          );
        }),
      );
    if (call.query.get('sort') === 'stars')
      items.sort((a, b) => Number(b.stargazers_count) - Number(a.stargazers_count));
    const page = world.page(items, call, 30);
    return { ...page, body: { total_count: items.length, incomplete_results: false, items: page.body } };
  }

  /** The GraphQL query for the text of files. A long text is cut, and a binary file has none. */
  function blobs({ json: { query, variables }, user }: Call) {
    const { git } = world.visible(`${variables.owner}/${variables.name}`, user);
    const asked = [...query.matchAll(/(\w+): object\(expression: \$(\w+)\) \{ \.\.\. on Blob \{ text byteSize \} \}/g)];
    const contents = git.blobs(
      asked.map(([, , name]) => found(query.includes(`$${name}: String!`) && variables[name], 400)),
    );
    const blob = (bytes?: Buffer) =>
      bytes ? { byteSize: bytes.length, text: bytes.includes(0) ? null : bytes.toString('utf8', 0, 512_000) } : null;
    return { repository: Object.fromEntries(asked.map(([, alias], at) => [alias, blob(contents[at])])) };
  }

  return { codeRoutes, search, blobs };
}
