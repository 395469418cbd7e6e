import { anything, defineStep, flag, list, mapping, object, text } from '../../engine/contract/index.ts';

const server = text('A name under mcp_servers in tidegate.yml.');
const entryOf = { server: 'mcp_servers' };

const files = list(
  "Images, audio and other binary content, saved in the run's folder as artifacts.",
  object({ path: text('The file.'), media_type: text('Its type, such as image/png.') }),
  { default: [] },
);

export const callInput = object({
  server,
  tool: text("The tool's name."),
  arguments: mapping("Checked against the tool's own schema before the call.", anything('A value.'), { default: {} }),
});

export const call = defineStep({
  name: 'mcp.call',
  description: 'Calls a tool of an MCP server. A result that the tool marks as an error fails the step.',
  effect: 'once',
  entryOf,
  input: callInput,
  output: object({
    text: text('The text parts of the result, joined by line breaks.', { default: '' }),
    structured: anything('The structured result, or null.', { default: null }),
    files,
    links: list('The resources that the result points to, for mcp.read.', text('A URI.'), { default: [] }),
  }),
  run: async (args, context) => (await import('./requests.ts')).callTool(args, context),
});

export const tools = defineStep({
  name: 'mcp.tools',
  description: 'Lists the tools of an MCP server.',
  effect: 'read',
  entryOf,
  shorthand: 'server',
  input: object({ server }),
  output: object({
    tools: list(
      'The tools.',
      object({
        name: text('Its name.'),
        description: text('What it does.', { default: '' }),
        input: anything('The JSON Schema of its arguments.', { default: {} }),
        output: anything('The JSON Schema of its structured result, or null.', { default: null }),
        read_only: flag('The server says that it changes nothing.', { default: false }),
      }),
    ),
  }),
  run: async (args, context) => (await import('./requests.ts')).listTools(args.server, context),
});

export const read = defineStep({
  name: 'mcp.read',
  description: 'Reads a resource of an MCP server.',
  effect: 'read',
  entryOf,
  input: object({ server, uri: text("The resource's URI.") }),
  output: object({ text: text('Its text parts, joined by line breaks.', { default: '' }), files }),
  run: async (args, context) => (await import('./requests.ts')).readResource(args.server, args.uri, context),
});
