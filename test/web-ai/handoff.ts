import type { TestProject } from '../support/project.ts';
import { must } from '../support/tools.ts';

export const QUESTION = 'question=Why does cartTotal ignore the quantity?';

/** A small project with one bug, a test that shows it, and an agent that does what `plan.json` says. */
export const SHOP = {
  'src/cart.mjs': `
    export function cartTotal(items) {
      return items.reduce((sum, item) => sum + item.price, 0);
    }
  `,
  'src/payroll.mjs': 'export const salaries = [1, 2, 3];\n',
  'test/cart.mjs': `
    import { cartTotal } from '../src/cart.mjs';
    process.exit(cartTotal([{ price: 2, quantity: 3 }]) === 6 ? 0 : 1);
  `,
  '.gitignore': 'private/\nagent/\n',
  'private/notes.txt': 'Ignored notes on cartTotal and its quantity.\n',
  '.env': 'NOTE=cartTotal quantity\n',
  'agent/agent.mjs': `
    import { existsSync, readFileSync, writeFileSync } from 'node:fs';
    writeFileSync('agent/task.txt', process.argv.at(-1));
    const fixed = readFileSync('src/cart.mjs', 'utf8').replace('item.price,', 'item.price * item.quantity,');
    const plan = existsSync('agent/plan.json') ? JSON.parse(readFileSync('agent/plan.json')) : { 'src/cart.mjs': fixed };
    for (const [file, text] of Object.entries(plan)) writeFileSync(file, text);
    console.log('All changes are made, and all tests pass.');
  `,
};

export const CONFIG = { agent: { command: ['node', 'agent/agent.mjs'] }, handoff: { test: 'node test/cart.mjs' } };

export const initGit = ({ dir }: TestProject) => must('git', ['init', '-q', '-b', 'trunk', dir]);

export const CITATION = { file: 'src/cart.mjs', symbol: 'cartTotal()', quote: 'sum  +  item.price' };
export const FIX = { title: 'Count the quantity', change: 'Multiply the price by the quantity.', cites: [CITATION] };

const packetIdIn = (text: string) => /packet_id: (\S+)/.exec(text)?.[1];

export function resultFor(request: string, proposals: unknown[] = [FIX], more = {}) {
  const lists = { assumptions: [], evidence_used: ['The sum.'], tests: ['touch executed'], risks: [], unknowns: [] };
  const result = { packet_id: packetIdIn(request), verdict: 'It adds {prices} only.', ...lists, proposals, ...more };
  return JSON.stringify(result, null, 2);
}

/** A result as a site renders it. */
export const rendered = (request: string, json = resultFor(request)) =>
  `<p>Here it is.</p><pre><div>json</div><code class="language-json">${json}</code></pre><p>END-OF-RESULT-${packetIdIn(request)}</p>`;
