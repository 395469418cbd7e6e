const SHELL = /^(ba|da|z|k|a|c|tc|fi)?sh$|^su$/;

/** The option after which each of these programs takes program text. */
const SOURCE_OPTIONS: readonly [program: RegExp, option: RegExp][] = [
  [/^(python|pypy|py)[\d.]*$/, /^-[a-zA-Z]*c/],
  [/^(node|nodejs|bun|tsx)$/, /^(-e|-p|-pe|--eval|--print)(=|$)/],
  [/^deno$/, /^eval$/],
  [/^(perl|ruby|lua|osascript|rscript)[\d.]*$/, /^-[a-zA-Z]*[eE]/],
  [/^php[\d.]*$/, /^-r/],
];

/** These read every argument after the option as one command line. */
const LINE_OPTIONS: readonly [program: RegExp, option: RegExp][] = [
  [/^(pwsh|powershell)$/, /^-(c|co|com\w*|e|ec|enc\w*)$/i],
  [/^cmd$/, /^\/[ck]$/i],
];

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
  const line = LINE_OPTIONS.find(([name]) => name.test(program));
  if (line) {
    const option = find(line[1]);
    return option < 0 ? [] : [...words.keys()].slice(option + 1);
  }
  const option = SOURCE_OPTIONS.find(([name]) => name.test(program))?.[1];
  if (!option) return [];
  const at = find(option);
  // Options after a script's name belong to the script.
  if (at < 0 || words.slice(first, at).some((word) => /^[^-].*\.(py|[cm]?[jt]s|pl|rb|lua|php)$|^-m$/.test(word)))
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
