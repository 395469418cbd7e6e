import { test } from 'uvu';
import { TestProject } from '../support/project.ts';
import { rulesOn } from './host.ts';
import { languageRules } from './language.ts';

languageRules(
  rulesOn({
    async open(files) {
      const project = new TestProject(files);
      return { project, run: (name, inputs) => project.run(name, ...inputs, '--dry-run') };
    },
  }),
);

test.run();
