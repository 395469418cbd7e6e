import { test } from 'uvu';
import { gitea } from './forges.ts';
import { reviewer } from './reviewer.ts';
import { trigger } from './trigger.ts';

const forge = await gitea();
test.after(async () => void (await forge.stop()));
reviewer(forge);
trigger(forge, ['webhook']);
trigger(forge, ['poll']);
test.run();
