// What other families may use of this one.
export { deleteSelected, selectForPruning } from './prune.ts';
