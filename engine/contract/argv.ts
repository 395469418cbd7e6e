const SHELL = /^(ba|da|z|k|a|c|tc|fi)?sh$|^su$/;

/** The option after which each of these programs takes program text. */
const SOURCE_OPTIONS: readonly [program: RegExp, option: RegExp][] = [
  [/^(python|pypy|py)[\d.]*$/, /^-[a-zA-Z]*c/],
  [/^(node|nodejs|bun|tsx)$/, /^(-e|-p|-pe|--eval|--print)(=|$)/],
  [/^deno$/, /^eval$/],
  [/^(perl|ruby|lua|osascript|rscript)[\d.]*$/, /^-[a-zA-Z]*[eE]/],
  [/^php[\d.]*$/, /^-r/],
  [/^psql$/, /^(-c|--command)/],
  [/^(mysql|mariadb)$/, /^(-e|--execute)/],
];

/** These read every argument after the option as one command line. */
const LINE_OPTIONS: readonly [program: RegExp, option: RegExp][] = [
  [/^(pwsh|powershell)$/, /^-(c|co|com\w*|e|ec|enc\w*)$/i],
  [/^cmd$/, /^\/[ck]$/i],
];

/** These take program text with no option before it: by their options that have a value, and the operands that are text. */
const SOURCE_OPERANDS: readonly [program: RegExp, valued: RegExp, from: number, to?: number][] = [
  [/^ssh$/, /^-[a-zA-Z]*[BbcDEeFIiJLlmOoPpQRSWw]$/, 1],
  [/^sqlite3$/, /^--?(cmd|init|separator|nullvalue)$/, 1],
  [/^powershell$/, /^-(ex\w*|ep|w\w*|v\w*)$/i, 0],
  [/^[gmn]?awk$/, /^-[Fv]$/, 0, 1],
];

const NODE_VALUED = /^(-r|--require|--import|--loader|--env-file)$/;

function operandsOf(words: readonly string[], first: number, valued: RegExp): number[] {
  const isOption = (at: number): boolean =>
    /^-./.test(words[at] ?? '') || (at > first && valued.test(words[at - 1] ?? ''));
  return [...words.keys()].filter((at) => at >= first && !isOption(at));
}

/** Whether the command is an interpreter with no script, which then runs what comes on its standard input. */
export function runsStdin(words: readonly string[]): boolean {
  const program = nameOf(words[0] ?? '');
  const [, valued, from] = SOURCE_OPERANDS.find(([name]) => name.test(program)) ?? [];
  if (valued && from === 1) return operandsOf(words, 1, valued).length <= 1;
  if (![SHELL, ...[...SOURCE_OPTIONS, ...LINE_OPTIONS].map(([name]) => name)].some((name) => name.test(program)))
    return false;
  const [script] = operandsOf(words, 1, NODE_VALUED);
  const isTold = words[script ?? 0] === '-' || (SHELL.test(program) && words.slice(1, script).includes('-s'));
  return sourcePositions(words).length === 0 && (script === undefined || isTold);
}

/** Programs that run the rest of their arguments as another command. */
const WRAPPER =
  /^(env|sudo|doas|nice|nohup|time|timeout|xargs|busybox|setsid|stdbuf|flock|docker|podman|kubectl|wsl|find|npx|uv)$/;

const nameOf = (word: string): string =>
  word
    .replace(/^.*[\\/]/, '')
    .replace(/\.exe$/i, '')
    .toLowerCase();

function sourceOf(program: string, words: readonly string[], first: number): number[] {
  const find = (option: RegExp): number => words.findIndex((word, at) => at >= first && option.test(word));
  // A program that only the run will name could be a shell.
  if (SHELL.test(program) || program.includes('${{')) {
    const option = find(/^-[a-zA-Z]*c[a-zA-Z]*$|^--command$/);
    if (option < 0) return [];
    return [
      words.findIndex(
        (word, at) => at > option && !/^[-+][-\w]*$/.test(word) && !/^[-+]\w*o$/.test(words[at - 1] ?? ''),
      ),
    ];
  }
  const line = find(LINE_OPTIONS.find(([name]) => name.test(program))?.[1] ?? /(?!)/);
  if (line >= 0) return [...words.keys()].slice(line + 1);
  const [, valued, from, to] = SOURCE_OPERANDS.find(([name]) => name.test(program)) ?? [];
  if (valued)
    return program !== 'ssh' && find(/^-f(ile)?$/i) >= 0 ? [] : operandsOf(words, first, valued).slice(from, to);
  const option = SOURCE_OPTIONS.find(([name]) => name.test(program))?.[1];
  if (!option) return [];
  const at = find(option);
  // Options after a script's name belong to the script.
  if (
    at < 0 ||
    words
      .slice(first, at)
      .some(
        (word, index) =>
          /^[^-].*\.(py|[cm]?[jt]s|pl|rb|lua|php)$|^-m$/.test(word) &&
          !NODE_VALUED.test(words[first + index - 1] ?? ''),
      )
  )
    return [];
  return /^-{0,2}\w+$/.test(words[at] ?? '') ? [at + 1] : [at];
}

/** The positions in a command at which an interpreter would read program text, as in `sh -c HERE`. */
export function sourcePositions(words: readonly string[]): number[] {
  const names = words.map(nameOf);
  const programs = WRAPPER.test(names[0] ?? '')
    ? names.slice(0, 64)
    : [words[0]?.includes('${{') ? '${{' : (names[0] ?? '')];
  const found = programs.flatMap((program, at) =>
    at > 0 && program.includes('${{') ? [] : sourceOf(program, words, at + 1),
  );
  return [...new Set(found)].filter((at) => at >= 0 && at < words.length);
}
