import type { IncomingMessage } from 'node:http';
import type { Infer, Schema } from '../../contract/schema.ts';
import { explain, summarize } from '../../schema/explain.ts';
import { parseJson, textOf } from '../../triggers/parse-body.ts';
import { Refusal } from '../../values/errors.ts';
import { LIMITS, megabytes } from '../../values/limits.ts';
import type { Exchange } from './route.ts';

/** A signature can be checked only after the whole body is in, so strangers must not be able to fill the memory. */
const HELD_BYTES = 8 * LIMITS.requestBytes;

const tooLarge = (): Refusal =>
  new Refusal('too_large', `The body is past the limit of ${megabytes(LIMITS.requestBytes)}.`);

/** Reads request bodies, within a limit for each and one for all together. */
export class BodyReader {
  #held = 0;

  read(request: IncomingMessage): Promise<Buffer> {
    if (Number(request.headers['content-length']) > LIMITS.requestBytes) return Promise.reject(tooLarge());
    return new Promise((resolve, reject) => {
      let chunks: Buffer[] = [];
      let size = 0;
      const finish = (refusal?: Refusal): void => {
        request.off('data', take).off('end', finish).off('close', cut);
        this.#held -= size;
        if (refusal) reject(refusal);
        else resolve(Buffer.concat(chunks));
        chunks = [];
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        this.#held += chunk.length;
        if (size > LIMITS.requestBytes) finish(tooLarge());
        else if (this.#held > HELD_BYTES && size > 65_536)
          finish(new Refusal('queue_full', 'Too many large requests are arriving at once. Try again.'));
      };
      const cut = (): void => finish(new Refusal('invalid', 'The connection closed before the body was complete.'));
      if (request.destroyed) cut();
      else request.on('data', take).on('end', finish).on('close', cut);
    });
  }
}

/** The request's JSON body, validated and with its defaults. No body counts as `{}`. */
export async function jsonBody<const S extends Schema>({ bytes, service }: Exchange, schema: S): Promise<Infer<S>> {
  const text = textOf(await bytes());
  const body = text.trim() === '' ? {} : parseJson(text);
  const errors = (await service.runtime.project.validators.get(schema))(body);
  if (errors.length > 0) throw new Refusal('invalid', summarize(explain(schema, body, errors, 'the body')));
  return body as Infer<S>;
}
