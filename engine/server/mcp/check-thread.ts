// A pattern or a default in a model's text can take for ever, so the check runs in a thread that can be ended.
// This module is that thread's entry too. It must only be imported dynamically, which gives it a file of its own.
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { Project } from '../../project/project.ts';
import type { Config } from '../../project/settings.ts';
import { Refusal } from '../../values/errors.ts';
import type { Diagnostic } from '../../workflow/diagnostic.ts';
import { checkConfined } from './confined.ts';

export interface CheckRequest {
  projectDir: string;
  homeDir: string;
  /** As the service's project has them, which may add folders or hold some back. */
  workflowDirs: string[];
  stepDirs: string[];
  config: Config;
  name: string;
  yaml: string;
}

export async function checkInThread(request: CheckRequest, ms: number, cancel: AbortSignal): Promise<Diagnostic[]> {
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { tidegateCheck: request },
    resourceLimits: { maxOldGenerationSizeMb: 512 },
  });
  const expiry = AbortSignal.timeout(ms);
  try {
    const [diagnostics] = await once(worker, 'message', { signal: AbortSignal.any([expiry, cancel]) });
    return diagnostics;
  } catch (error) {
    if (!expiry.aborted) throw error;
    throw new Refusal('too_large', `The check took more than ${ms / 1000} s. Simplify the patterns and the defaults.`);
  } finally {
    await worker.terminate();
  }
}

const request: CheckRequest | undefined = workerData?.tidegateCheck;
if (request) {
  const { projectDir, homeDir, workflowDirs, stepDirs, config, name, yaml } = request;
  const folders = { workflowDirs: { value: workflowDirs }, stepDirs: { value: stepDirs } };
  void checkConfined(Object.defineProperties(new Project(projectDir, homeDir), folders), config, name, yaml).then(
    (found) => parentPort?.postMessage(found),
  );
}
