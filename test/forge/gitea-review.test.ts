import { test } from 'uvu';
import { gitea } from './forges.ts';
import { reviewer } from './reviewer.ts';

const forge = await gitea();
test.after(async () => void (await forge.stop()));
reviewer(forge);
test.run();
