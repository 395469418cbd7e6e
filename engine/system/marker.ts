/**
 * Every child of a step carries this variable in its environment. That finds the step's processes after they have left
 * their process group, and after a crash that came before any process id could be written down.
 */
export const markerVariable = (marker: string): string => `TIDEGATE_STEP_${marker}`;

/** Whether a step started this process, also by way of others or under a terminal of its own making. */
export const isInsideStep = (): boolean => Object.keys(process.env).some((name) => name.startsWith(markerVariable('')));
