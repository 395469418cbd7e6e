import { type ProjectContext, StepError } from '../../engine/contract/index.ts';
import { modelSection } from './config.ts';

export const KEY_NAME = 'DEEPSEEK_API_KEY';
const DEEPSEEK = 'https://api.deepseek.com';

export interface Endpoint {
  url: string;
  key?: string;
  /** Whether the address was chosen by the user. One that was may need no key. */
  isChosen: boolean;
}

/** DeepSeek's key goes only to DeepSeek's address, unless the config itself names it for another. */
export async function endpointOf(context: ProjectContext): Promise<Endpoint> {
  const { base_url, api_key } = context.config(modelSection);
  const chosen = (await context.reveal(base_url)) ?? (await context.setting('DEEPSEEK_BASE_URL'));
  const url = (chosen ?? DEEPSEEK)
    .trim()
    .replace(/\/+$/, '')
    .replace(/\/chat\/completions$/, '');
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    const name = base_url ? 'model.base_url' : 'DEEPSEEK_BASE_URL';
    throw new StepError('invalid_config', `${name} must be a URL that starts with http:// or https://.`, {
      permanent: true,
    });
  }
  const isDeepSeek = base_url === undefined || new URL(url).origin === DEEPSEEK;
  const key = (await context.reveal(api_key)) ?? (isDeepSeek ? await context.secret(KEY_NAME) : undefined);
  return { url, key: key?.trim(), isChosen: !isDeepSeek };
}

export const NO_KEY = `No model key is set. Set ${KEY_NAME} in the environment or in .env, or set model.base_url and model.api_key in tidegate.yml for another endpoint.`;
