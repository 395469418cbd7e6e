import { readFileSync } from 'node:fs';
import { decodeText } from '../../contract/text.ts';
import { RECEIPT_VERSION, receiptOf } from '../../receipt/receipt.ts';
import { verifyReceipt } from '../../receipt/verify.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import { isObject, type Json, type JsonObject } from '../../values/json.ts';
import { findRun, withStore } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { plain, print, printJson, say } from '../output.ts';

export async function receipt(invocation: Invocation): Promise<number> {
  const { run, stateDir } = await findRun(invocation);
  printJson(await withStore(stateDir, (store) => receiptOf(store, run)));
  if (run.ended_at === null) say(`The run is still ${run.status}, so its receipt will change.`);
  return EXIT.succeeded;
}

function readReceipt(file: string): JsonObject & { run: string } {
  const refuse = (reason: string): Refusal =>
    new Refusal('invalid', `${file} ${reason} "tidegate receipt RUN > FILE" writes a receipt.`);
  let value: Json;
  try {
    value = JSON.parse(decodeText(readFileSync(file)));
  } catch (error) {
    throw refuse(`cannot be read as JSON: ${plain(messageOf(error))}.`);
  }
  if (!isObject(value) || value.receipt !== RECEIPT_VERSION || typeof value.run !== 'string')
    throw refuse(`is not a receipt of version ${RECEIPT_VERSION}.`);
  return { ...value, run: value.run };
}

export async function verify(invocation: Invocation): Promise<number> {
  const given = readReceipt(invocation.subject);
  const { run, stateDir } = await findRun(invocation, given.run);
  const differences = await withStore(stateDir, (store) => verifyReceipt(store, run, given));
  const verified = differences.length === 0;
  if (invocation.flag('json')) printJson({ run: run.id, verified, differences });
  else if (verified) print(`The receipt matches the journal and the files of run ${run.id}.`);
  else {
    print(`The receipt does not match run ${run.id}.`);
    for (const { at, message } of differences) print(plain(`  ${at}: ${message}`));
  }
  return verified ? EXIT.succeeded : EXIT.failed;
}
