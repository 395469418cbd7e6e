import { defineSection, duration, filePath, list, mapping, object, text } from '../../engine/contract/index.ts';

const server = object(
  {
    timeout: duration('How long one request may take.', { default: '10m' }),
    cwd: filePath('With command: its folder. The default is the folder of this config.', { default: '.' }),
  },
  {
    command: list('A program that speaks MCP over standard input and output.', text('An argument.'), { minItems: 1 }),
    env: mapping('With command: variables for it, such as its key.', text('A value.')),
    url: text('A Streamable HTTP endpoint, in place of command.'),
    headers: mapping('With url: headers for each request, such as Authorization.', text('A value.')),
    oauth: object(
      { client_id: text("The client's id."), client_secret: text('Its secret.') },
      {
        issuer: text('The authorization server, which alone gets the secret. The default is the origin of url.'),
        scope: text('The scopes to ask for, with spaces between them.'),
      },
      { description: 'With url: signs in by the client_credentials grant.' },
    ),
  },
  { oneOf: [{ required: ['command'] }, { required: ['url'] }] },
);

export const serversSection = defineSection(
  'mcp_servers',
  mapping('The servers that the mcp steps can use, by name.', server, { default: {} }),
);
