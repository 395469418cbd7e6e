import type { Octokit } from '@octokit/rest';
import type * as v from 'valibot';
import type { Repo } from '../address.ts';
import { many, read } from '../answers.ts';
import type { Send } from '../transport.ts';
import { octokitOver } from './octokit.ts';

type Query = Readonly<Record<string, string | number | boolean | undefined>>;

/** One repository's API, on GitHub or on Gitea. Paths are below `/repos/OWNER/NAME`, and already encoded. */
export interface Rest {
  repo: Repo;
  octokit: Octokit;
  send: Send;
  url(path: string, query?: Query): string;
  get<S extends v.GenericSchema>(shape: S, path: string, query?: Query): Promise<v.InferOutput<S>>;
  pages<S extends v.GenericSchema>(shape: S, path: string, query?: Query): AsyncIterable<v.InferOutput<S>>;
  write(method: 'POST' | 'PATCH' | 'DELETE', path: string, body?: object): Promise<unknown>;
}

export function restFor(repo: Repo, send: Send): Rest {
  const octokit = octokitOver(repo.forge, send);
  const isGitea = repo.forge.type === 'gitea';

  function url(path: string, query: Query = {}): string {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined || value === '' ? [] : [[name, String(value)]],
    );
    return `${repo.forge.api_url}/repos/${repo.name}${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
  }

  async function* pages<S extends v.GenericSchema>(shape: S, path: string, query: Query = {}) {
    let next: Query = { ...query, [isGitea ? 'limit' : 'per_page']: 100, page: 1 };
    for (let seen = 0, previous = ''; ; ) {
      const { data, headers } = await octokit.request({ method: 'GET', url: url(path, next) });
      const items = read(many(shape), data);
      // Some of Gitea's lists ignore the page, and would repeat for ever.
      if (items.length === 0 || JSON.stringify(data[0]) === previous) return;
      previous = JSON.stringify(data[0]);
      seen += items.length;
      yield* items;
      // Only the query of a link is used: behind a proxy its host is often not the one that we reach.
      const link = /<[^>?]*\?([^>]*)>; rel="next"/.exec(headers.link ?? '')?.[1];
      // Others have no links, and the timeline's total counts only the page.
      const isUnlinked = isGitea && (path.endsWith('/timeline') || Number(headers['x-total-count']) > seen);
      if (!link && !isUnlinked) return;
      next = link ? Object.fromEntries(new URLSearchParams(link)) : { ...next, page: Number(next.page) + 1 };
    }
  }

  return {
    repo,
    octokit,
    send,
    url,
    pages,
    get: async (shape, path, query) =>
      read(shape, (await octokit.request({ method: 'GET', url: url(path, query) })).data),
    write: async (method, path, data) => (await octokit.request({ method, url: url(path), data })).data,
  };
}
