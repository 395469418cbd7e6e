import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreDotenv } from '../../project/gitignore.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { print } from '../output.ts';
import { create, writeEditorSchemas } from '../scaffold.ts';

const CONFIG = `# yaml-language-server: $schema=schemas/config.schema.json
# Every key is optional. Keep secrets in the environment or in .env, and name them as \${{ secrets.NAME }}.
vars: {}
`;

const WORKFLOW = `# yaml-language-server: $schema=../schemas/workflow.schema.json
description: Greet someone, and count the greetings.
inputs:
  name: { type: string, default: world }
steps:
  - id: before
    state.get: { key: count, default: 0 }
  - id: greeting
    set:
      count: \${{ steps.before.value + 1 }}
      text: Hello, \${{ inputs.name }}!
  - state.set:
      key: count
      value: \${{ steps.greeting.count }}
outputs:
  greeting: \${{ steps.greeting.text }}
  count: \${{ steps.greeting.count }}
`;

const TEST = `# yaml-language-server: $schema=../schemas/test.schema.json
tests:
  - name: counts on from the kept number
    inputs: { name: tide }
    state: { count: 41 }
    expect:
      outputs: { greeting: "Hello, tide!", count: 42 }
`;

export async function init(invocation: Invocation): Promise<number> {
  const { projectDir, workflowsDir } = invocation.project;
  if (!existsSync(join(projectDir, 'tidegate.yaml'))) create(join(projectDir, 'tidegate.yml'), CONFIG);
  if (!invocation.project.workflows().has('hello')) {
    create(join(workflowsDir, 'hello.yml'), WORKFLOW);
    create(join(workflowsDir, 'hello.test.yml'), TEST);
  }
  await writeEditorSchemas(invocation.project);
  if (ignoreDotenv(projectDir)) print('added  .env to .gitignore');
  print(`\nNext: ${invocation.again('run hello name=you')}`);
  return EXIT.succeeded;
}
