import { join } from 'node:path';
import type { SpawnOptions, StepContext } from './context.ts';

/** What programs need to start, to find their tools and to reach a package registry. */
const ORDINARY = [
  'PATH|HOME|USER|LOGNAME|SHELL|TERM|COLORTERM|NO_COLOR|CI|LANG|LANGUAGE|LC_\\w+|TZ|TMPDIR|TEMP|TMP',
  'PATHEXT|COMSPEC|OS|WINDIR|SYSTEM(ROOT|DRIVE)|USER(NAME|PROFILE)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA',
  '(COMMON)?PROGRAM(DATA|FILES|FILES\\(X86\\)|W6432)|PROCESSOR_ARCHITECTURE|NUMBER_OF_PROCESSORS',
  '(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE|GIT_SSL_CAINFO',
  'NPM_CONFIG_REGISTRY|PIP_INDEX_URL|UV_DEFAULT_INDEX|GOPROXY',
  '(JAVA|ANDROID|RUSTUP|VOLTA|PNPM|GEM)_HOME|(DOTNET|PYENV|RBENV)_ROOT|GO(ROOT|PATH)|(NVM|ASDF|ASDF_DATA)_DIR',
  'VIRTUAL_ENV|CONDA_PREFIX|CC|CXX|SDKROOT|(GEM|PKG_CONFIG|LD_LIBRARY)_PATH',
];
const LOGIN_IN_URL = /(^|\/\/)[^/\s]*@/;

/**
 * The changes to a child's environment for code that an outsider may have steered. A login can have any name, as
 * `DATABASE_URL` shows, so only known variables stay, and those whose names match the patterns in `also`.
 */
export function untrustedEnv(
  context: Pick<StepContext, 'childEnv' | 'runDir'>,
  also: readonly string[] = [],
): SpawnOptions['env'] {
  const known = new RegExp(`^(${[...ORDINARY, ...also].join('|')})$`, 'i');
  const dropped = Object.entries(context.childEnv()).filter(
    ([name, value]) => !known.test(name) || (/PROXY|URL|REGISTRY|INDEX/i.test(name) && LOGIN_IN_URL.test(value)),
  );
  const nothing = join(context.runDir(), 'no-login');
  return {
    ...Object.fromEntries(dropped.map(([name]) => [name, undefined])),
    GIT_CONFIG_PARAMETERS: "'credential.helper='",
    GIT_SSH_COMMAND: 'false',
    GIT_TERMINAL_PROMPT: '0',
    GH_CONFIG_DIR: nothing,
    GLAB_CONFIG_DIR: nothing,
  };
}
