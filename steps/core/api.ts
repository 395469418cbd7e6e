// What other families may use of this one.
export { deleteSelected, type PruneRules, selectForPruning } from './prune.ts';
