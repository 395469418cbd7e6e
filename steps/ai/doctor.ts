import which from 'which';
import { type Finding, messageOf, type ProjectContext } from '../../engine/contract/index.ts';
import { programOf } from './agent-launch.ts';
import { modelSection } from './config.ts';
import { endpointOf, NO_KEY } from './endpoint.ts';

type Check = (context: ProjectContext) => Promise<Omit<Finding, 'subject'>>;

const model: Check = async (context) => {
  const { url, key, isChosen } = await endpointOf(context);
  if (!key && !isChosen) return { status: 'note', message: NO_KEY };
  const { name } = context.config(modelSection);
  return { status: 'ok', message: `${name} at ${new URL(url).host}, ${key ? 'with a' : 'without a'} key` };
};

const agent: Check = async (context) => {
  const [program = ''] = (await programOf(context)).command;
  const found = await which(program, { nothrow: true });
  return found
    ? { status: 'ok', message: found }
    : { status: 'note', message: `${program} was not found. For ai.agent, install it or set "agent" in tidegate.yml.` };
};

export function doctor(context: ProjectContext): Promise<Finding[]> {
  const finding = async (subject: 'model' | 'agent', check: Check): Promise<Finding> => {
    if (context.services[subject]) return { subject, status: 'ok', message: `supplied by ${context.services.name}` };
    return {
      subject,
      ...(await check(context).catch((error) => ({ status: 'problem' as const, message: messageOf(error) }))),
    };
  };
  return Promise.all([finding('model', model), finding('agent', agent)]);
}
