import type { Card, CardAction, EngineMethods } from '../../engine/embed/protocol.ts';
import type { Setup } from '../routes.ts';

type Answers = Record<'card' | CardAction, Card> & { setup: Setup; console: EngineMethods['console']['result'] };

export async function request<Name extends keyof Answers>(name: Name, id = ''): Promise<Answers[Name]> {
  const response = await fetch(`/tidegate/${name}?id=${encodeURIComponent(id)}`, { method: 'POST' });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}
