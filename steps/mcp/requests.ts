import { CallToolResultSchema, type Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  type Infer,
  type Json,
  type JsonObject,
  messageOf,
  type Schema,
  type StepContext,
  StepError,
  suggest,
} from '../../engine/contract/index.ts';
import { validate } from '../../engine/contract/validate.ts';
import { asBlock, saveFiles, textOf } from './content.ts';
import { withServer } from './session.ts';
import type { callInput } from './steps.ts';

/** Whatever the SDK hands over has just been parsed from JSON. */
const asJson = (value: unknown): Json => (value ?? null) as Json;

async function checkArguments(tool: Tool, given: JsonObject, context: StepContext): Promise<void> {
  const problemsIn = (json: string): Promise<string[]> =>
    validate(tool.inputSchema as Schema, JSON.parse(json), context).catch((error) => {
      context.log(`The schema of ${tool.name} cannot be used, so only the server checks: ${messageOf(error)}`);
      return [];
    });
  const json = JSON.stringify(given);
  if ((await problemsIn(json)).length === 0) return;
  // A message quotes values and may cut one short, so it is made from masked ones.
  const masked = JSON.stringify(given, (_key, value) => (typeof value === 'string' ? context.mask(value) : value));
  const message = `The arguments do not fit the tool ${tool.name}. ${(await problemsIn(masked)).slice(0, 10).join(' ')}`;
  throw new StepError('invalid_arguments', message.trim(), { permanent: true });
}

export async function callTool(
  { server, tool: name, arguments: given }: Infer<typeof callInput>,
  context: StepContext,
) {
  const result = await withServer(
    server,
    context,
    (link, send) => link.tools(send, name),
    async (tools, { client }, send) => {
      const tool = tools.find((one) => one.name === name);
      const names = tools.map((one) => one.name);
      if (!tool)
        throw new StepError('not_found', `It has no tool "${name}".${suggest(name, names)}`, { permanent: true });
      await checkArguments(tool, given, context);
      const params = { name, arguments: given };
      return send((options) => client.request({ method: 'tools/call', params }, CallToolResultSchema, options));
    },
  );
  const { content, structuredContent, isError } = result;
  const [text, files] = [textOf(content), await saveFiles(content, context)];
  if (isError) {
    const cause = text || JSON.stringify(structuredContent) || 'It gave no reason.';
    throw new StepError('tool_error', `The tool ${name} of "${server}" failed: ${cause}`);
  }
  const links = content.flatMap((block) => (block.type === 'resource_link' ? [block.uri] : []));
  return { text, structured: asJson(structuredContent), files, links };
}

export function listTools(server: string, context: StepContext) {
  return withServer(
    server,
    context,
    (link, send) => link.tools(send),
    (tools) => ({
      tools: tools.map(({ name, description = '', inputSchema, outputSchema, annotations }) => ({
        name,
        description,
        input: asJson(inputSchema),
        output: asJson(outputSchema),
        read_only: annotations?.readOnlyHint === true,
      })),
    }),
  );
}

export async function readResource(server: string, uri: string, context: StepContext) {
  const blocks = await withServer(
    server,
    context,
    ({ client }, send) => send((options) => client.readResource({ uri }, options)),
    ({ contents }) => contents.map(asBlock),
  );
  return { text: textOf(blocks), files: await saveFiles(blocks, context) };
}
