import { defineSection, defineStep, type Family, filePath, list, object, text } from '../../engine/contract/index.ts';
import { cite } from './cite.ts';

const section = defineSection(
  'research',
  object(
    {
      clone_dir: filePath('Where the best repositories are cloned, as owner/name.', { default: '{state}/clones' }),
      plan_dir: filePath('Where the plans are saved.', { default: 'research' }),
    },
    {},
    { description: 'Folders of the research workflows.', default: {} },
  ),
);

const source = object({ id: text('What stands between the brackets.'), url: text('The link that it becomes.') });

const citeStep = defineStep({
  name: 'research.cite',
  description: "Turns each [[ID]] in a model's Markdown into a link to that source, and lets no other link through.",
  input: object({ text: text('Markdown.'), sources: list('What was really read.', source) }),
  output: object({
    text: text('The Markdown. A citation of anything else reads "(unverified)", and other URLs are plain code.'),
    cited: list('The sources that it cites, in the order of first use.', source),
    unknown: list('The citations that name no source.', text('An id or a URL.')),
  }),
  effect: 'pure',
  offline: true,
  run: ({ text, sources }) => cite(text, sources),
});

export default {
  description: 'Checks the citations in what a model wrote.',
  steps: [citeStep],
  config: [section],
  exposes: { research: 'research' },
} satisfies Family;
