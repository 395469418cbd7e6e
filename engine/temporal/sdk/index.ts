import type { Sdk } from '../gateway.ts';
import { connect as connectClient } from './client.ts';
import { poll as pollQueues } from './worker.ts';

export const { connect, poll }: Sdk = { connect: connectClient, poll: pollQueues };
