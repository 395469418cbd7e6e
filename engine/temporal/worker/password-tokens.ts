import { randomUUID } from 'node:crypto';
import type { StepCall } from '../../run/interpreter/host.ts';
import { type JsonObject, mapStrings, mapValues } from '../../values/json.ts';
import { passwordsIn } from '../../values/passwords.ts';
import type { Claimed } from '../serve/calls.ts';

/** All that passes through a run's workflow is stored, so it gets a token for each password, which stays on the worker. */
export class PasswordTokens {
  /** The run's inputs, with the tokens in them. */
  readonly inputs: JsonObject;
  readonly #passwords = new Map<string, string>();

  constructor({ inputs, plan }: Claimed) {
    const tokens = mapValues(passwordsIn(inputs, plan.main.inputs), (password) => {
      const token = randomUUID();
      this.#passwords.set(token, password);
      return token;
    });
    this.inputs = { ...inputs, ...tokens };
  }

  redeem(call: StepCall): StepCall {
    if (!call.passwords) return call;
    const redeemed = (text: string): string => this.#passwords.get(text) ?? text;
    return { ...call, args: mapStrings(call.args, redeemed), passwords: mapValues(call.passwords, redeemed) };
  }
}
