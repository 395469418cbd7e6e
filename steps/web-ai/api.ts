// What other families may use of this one.
export { fenced } from './fence.ts';
