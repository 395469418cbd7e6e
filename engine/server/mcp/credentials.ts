import { createHmac, randomBytes } from 'node:crypto';
import { sha256 } from '../../contract/hash.ts';
import { sameSecret } from '../../contract/signatures.ts';
import { mcp, sectionOf } from '../../project/settings.ts';
import { parseDuration } from '../../values/duration.ts';
import { messageOf } from '../../values/errors.ts';
import type { Service } from '../service.ts';

const TOKEN = 'TIDEGATE_MCP_TOKEN';
const CLIENT_ID = 'TIDEGATE_MCP_CLIENT_ID';
const CLIENT_SECRET = 'TIDEGATE_MCP_CLIENT_SECRET';

/** What opens `/mcp` and nothing else. It is read at each request, so that taking one away works at once. */
export class Credentials {
  readonly #service: Service;
  readonly #warned = new Set<string>();
  #key: string | undefined;

  constructor(service: Service) {
    this.#service = service;
  }

  /** One whose secret is not set opens nothing, and leaves the others working. */
  async #reveal(configured: string): Promise<string | undefined> {
    try {
      return await this.#service.runtime.secrets.reveal(configured);
    } catch (error) {
      const problem = messageOf(error);
      if (!this.#warned.has(problem)) this.#service.log('warn', 'an MCP credential is not in force', { problem });
      this.#warned.add(problem);
      return undefined;
    }
  }

  /** The secrets of the OAuth clients, by id. */
  async clients(): Promise<Map<string, string>> {
    const { config, secrets } = this.#service.runtime;
    const all = [[await secrets.setting(CLIENT_ID), await secrets.get(CLIENT_SECRET)]];
    for (const [id, secret] of Object.entries(sectionOf(config, mcp).clients))
      all.push([id, await this.#reveal(secret)]);
    return new Map(all.flatMap(([id, secret]) => (id && secret ? [[id, secret]] : [])));
  }

  /** The key is this project's alone, so a token is good here only. It outlives a restart, but not its client's secret. */
  #sign(claims: string, secret: string): string {
    const { store } = this.#service;
    this.#key ??= store.db.write(() => {
      const items = store.items('mcp');
      if (items.get('key') === undefined) items.set('key', randomBytes(32).toString('base64url'));
      return String(items.get('key'));
    });
    return createHmac('sha256', this.#key).update(`${claims}.${secret}`).digest('base64url');
  }

  issue(client: string, secret: string): { token: string; seconds: number } {
    const ms = parseDuration(sectionOf(this.#service.runtime.config, mcp).token_lifetime) ?? 0;
    const claims = `${Buffer.from(client).toString('base64url')}.${Math.round(Date.now() + ms)}`;
    return { token: `${claims}.${this.#sign(claims, secret)}`, seconds: Math.ceil(ms / 1000) };
  }

  /** Who a bearer token stands for, if it is good. */
  async holderOf(bearer: string | undefined): Promise<string | undefined> {
    if (bearer === undefined) return undefined;
    const { config, secrets } = this.#service.runtime;
    const tokens = [secrets.get(TOKEN), ...sectionOf(config, mcp).tokens.map((token) => this.#reveal(token))];
    if ((await Promise.all(tokens)).some((token) => sameSecret(bearer, token?.trim() ?? '')))
      return `token ${sha256(bearer)}`;
    const [, encoded = '', expiry, signature] = /^([\w-]+)\.(\d+)\.([\w-]+)$/.exec(bearer) ?? [];
    const client = Buffer.from(encoded, 'base64url').toString();
    const secret = (await this.clients()).get(client);
    const isGood = secret && sameSecret(signature, this.#sign(`${encoded}.${expiry}`, secret));
    return isGood && Number(expiry) > Date.now() ? `client ${client}` : undefined;
  }
}
