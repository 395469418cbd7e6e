import { test } from 'uvu';
import { TestProject } from '../support/project.ts';
import { rulesOn } from './host.ts';
import { languageRules } from './language.ts';
import { waitingRules } from './waiting.ts';

const rule = rulesOn({
  async open(files) {
    const project = new TestProject(files);
    return { project, run: (name, inputs) => project.run(name, ...inputs) };
  },
});
languageRules(rule);
waitingRules(rule);

test.run();
