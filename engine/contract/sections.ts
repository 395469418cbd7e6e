import type { Section } from './context.ts';
import { flag, list, mapping, object, type Schema, text } from './schema.ts';

export function defineSection<const S extends Schema>(key: string, schema: S): Section<S> {
  return { key, schema };
}

export const allowHosts = defineSection(
  'allow_hosts',
  list('Private addresses that browser and http may reach.', text('HOST:PORT, or HOST for every port.'), {
    default: [],
  }),
);

export const allowPrivateHosts = defineSection(
  'allow_private_hosts',
  flag('Lets browser and http reach every private address.', { default: false }),
);

export const repos = defineSection(
  'repos',
  mapping(
    'The repositories that workflows may change, by owner/name.',
    object({
      path: text('The local checkout.', { role: 'path' }),
      setup: text('The command that installs what the tests need.', { default: '' }),
      test: text('The command that runs the tests.', { default: '' }),
      labels: list(
        'An issue needs one of these labels. With none listed, only the label autofix starts a run by being added.',
        text('A label.'),
        {
          default: [],
        },
      ),
      protected: list('Further paths that a change must not touch.', text('A glob.'), { default: [] }),
      approve: flag('Asks a person before anything is pushed.', { default: false }),
    }),
    { default: {} },
  ),
);
