import type { Panel } from '../../contract/panel.ts';
import { loadFamily } from '../../project/catalog.ts';
import { jsonBody } from '../../server/http/body.ts';
import type { Exchange, Reply } from '../../server/http/route.ts';
import { messageOf, Refusal, StepError } from '../../values/errors.ts';
import { member } from '../../values/json.ts';
import { CONSOLE_BODIES } from '../routes.ts';

async function panelOf({ service }: Exchange, name: string): Promise<Panel> {
  const family = member(service.runtime.project.catalog.panels, name)?.family;
  const panel = family && (await loadFamily(family)).panels?.find((one) => one.name === name);
  if (!panel) throw new Refusal('not_found', `There is no panel "${name}".`);
  return panel;
}

export async function list(exchange: Exchange) {
  const { project, context } = exchange.service.runtime;
  const panels = Object.values(project.catalog.panels).map(async ({ name, title, description }) => {
    try {
      return { name, title, description, items: await (await panelOf(exchange, name)).items(context) };
    } catch (error) {
      return { name, title, description, items: [], problem: context.mask(messageOf(error)) };
    }
  });
  return { body: await Promise.all(panels) };
}

export async function act(exchange: Exchange): Promise<Reply> {
  const { service, params, response } = exchange;
  const { context } = service.runtime;
  const { item, action, confirmed } = await jsonBody(exchange, CONSOLE_BODIES.act);
  const panel = await panelOf(exchange, params.name ?? '');
  const offered = (await panel.items(context))
    .find(({ id }) => id === item)
    ?.actions.find(({ name }) => name === action);
  if (!offered) throw new Refusal('conflict', `"${action}" cannot be done for "${item}" now.`);
  if (offered.confirm !== undefined && offered.confirm !== confirmed)
    throw new Refusal('conflict', 'Read the current text of this action, and give it as "confirmed".');
  const left = new AbortController();
  response.once('close', () => response.writableFinished || left.abort());
  const signal = AbortSignal.any([left.signal, service.closing]);
  const message = await panel.act({ item, action, by: 'console' }, { ...context, signal }).catch((error) => {
    throw error instanceof StepError || signal.aborted ? new Refusal('conflict', messageOf(error)) : error;
  });
  return { body: { message: context.mask(message) } };
}
