import type { ProjectContext } from './context.ts';
import type { Finding } from './family.ts';

export interface PanelAction {
  name: string;
  /** The text of its button. */
  label: string;
  /** Plain text that the person must be shown in full, and agree to, before the action is invoked. */
  confirm?: string;
}

export interface PanelItem {
  id: string;
  title: string;
  /** Plain text, never markup. */
  text: string;
  state: { status: Finding['status']; label: string };
  /** What can be done in this state. */
  actions: PanelAction[];
}

export interface PanelInfo {
  name: string;
  title: string;
  description: string;
}

/**
 * A list that a family adds to the console's settings. Its actions are a person's decisions, so only a route behind the
 * console's token may call `act`: never a step, an MCP tool or a model's tool.
 */
export interface Panel extends PanelInfo {
  /** Quick, and changes nothing. */
  items(context: ProjectContext): Promise<PanelItem[]>;
  /**
   * Gives a sentence on what happened, or throws a `Refusal`, as it does for an unknown item or action. It may take
   * minutes, such as while the person signs in somewhere, and ends early when `context.signal` fires.
   */
  act(request: { item: string; action: string; by: string }, context: ProjectContext): Promise<string>;
}
