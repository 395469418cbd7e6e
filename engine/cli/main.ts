#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { readCatalog } from '../project/catalog.ts';
import { build } from '../system/package.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import { suggest } from '../values/suggest.ts';
import { Invalid } from '../workflow/diagnostic.ts';
import { EXIT, Invocation } from './invocation.ts';
import { columns, flushOutput, formatDiagnostics, print, say } from './output.ts';
import { COMMANDS, type Command, GLOBAL_OPTIONS } from './table.ts';

function allCommands(): Command[] {
  const ofFamilies = Object.values(readCatalog().commands).map((info) => ({
    ...info,
    load: async () => (await import('./commands/family.ts')).familyCommand(info),
  }));
  return [...COMMANDS, ...ofFamilies];
}

const usageOf = ({ name, usage }: Command): string => `tidegate ${name} ${usage}`.trim();

function help(command: Command | undefined): string {
  if (!command) {
    const rows = allCommands().map(({ name, usage, description }) => [`  ${name} ${usage}`, description]);
    return `Usage: tidegate COMMAND [--project DIR]\n\n${columns(rows)}\n\n"tidegate COMMAND --help" lists a command's options.`;
  }
  const options = Object.entries({ ...command.options, ...GLOBAL_OPTIONS });
  const rows = options.map(([name, { type, description }]) => [
    `  --${name}${type === 'string' ? ' VALUE' : ''}`,
    description,
  ]);
  return `Usage: ${usageOf(command)}\n\n${command.description}\n\n${columns(rows)}`;
}

function parse(args: string[], command: Command | undefined) {
  const options = { ...command?.options, ...GLOBAL_OPTIONS, help: { type: 'boolean', short: 'h' } } as const;
  return { known: options, ...parseArgs({ args, options, allowPositionals: true, strict: false, tokens: true }) };
}

function invocationOf(args: string[], command: Command): Invocation {
  const { known, values, positionals, tokens } = parse(args, command);
  const types = new Map(Object.entries(known).map(([name, { type }]) => [name, type]));
  for (const token of tokens.filter((one) => one.kind === 'option')) {
    const type = types.get(token.name);
    const advice = command.usage.includes('=value') ? ` Values are given without dashes, as ${token.name}=VALUE.` : '';
    if (!type)
      throw new Refusal(
        'invalid',
        `Unknown option ${token.rawName}.${suggest(
          `--${token.name}`,
          [...types.keys()].map((name) => `--${name}`),
        )}${advice}`,
      );
    if (type === 'string' && (token.value === undefined || (!token.inlineValue && token.value.startsWith('--'))))
      throw new Refusal('invalid', `${token.rawName} needs a value.`);
    if (type === 'boolean' && token.value !== undefined)
      throw new Refusal('invalid', `${token.rawName} takes no value.`);
  }
  const words = positionals.slice(1);
  const most = command.usage.includes('...') ? Infinity : command.usage.split(' ').filter(Boolean).length;
  if (words.length > most)
    throw new Refusal('invalid', `"${words[most]}" is one word too many. Usage: ${usageOf(command)}`);
  return new Invocation(usageOf(command), words, values);
}

async function dispatch(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, undefined);
  const wantsHelp = positionals[0] === 'help' || 'help' in values;
  const name = positionals[positionals[0] === 'help' ? 1 : 0];
  if (name === undefined) {
    const wantsVersion = 'version' in values || 'v' in values;
    print(wantsVersion ? build().version : help(undefined));
    return wantsVersion || wantsHelp ? EXIT.succeeded : EXIT.invalid;
  }
  const command = COMMANDS.find((one) => one.name === name) ?? allCommands().find((one) => one.name === name);
  if (!command)
    throw new Refusal(
      'invalid',
      `Unknown command "${name}".${suggest(
        name,
        allCommands().map((one) => one.name),
      )}`,
    );
  if (!wantsHelp) return (await command.load())(invocationOf(args, command));
  print(help(command));
  return EXIT.succeeded;
}

function report(error: unknown): number {
  if (error instanceof Invalid) say(formatDiagnostics(error.diagnostics));
  else
    say(
      error instanceof Refusal || (error instanceof Error && 'code' in error) || !(error instanceof Error)
        ? messageOf(error)
        : String(error.stack),
    );
  return error instanceof Refusal && error.code !== 'unavailable' ? EXIT.invalid : EXIT.failed;
}

// Standard output is for results, also when a user's step prints.
console.log = console.info = console.debug = console.error;

dispatch(process.argv.slice(2))
  .catch(report)
  .then(async (code) => {
    await flushOutput();
    // A user's step may have left a timer or a socket behind.
    process.exit(code);
  });
