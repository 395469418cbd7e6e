import type { Service } from '../service.ts';
import { authoringTools } from './authoring-tools.ts';
import { runTools } from './run-tools.ts';
import type { Tool } from './tool.ts';

export { callTool, type Tool, type ToolResult } from './tool.ts';
export { runForModel, workflowTools } from './workflow-tools.ts';

/** The tools that do not change with the workflows: status, logs, cancel, check and describe. None can approve. */
export function builtInTools(service: Service): Tool[] {
  return [...runTools(service), ...authoringTools(service)];
}
