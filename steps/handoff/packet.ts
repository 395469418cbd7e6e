import { type Infer, type StepContext, StepError } from '../../engine/contract/index.ts';
import type { Packet } from './contracts.ts';
import { approximateTokens, endMarkerOf, renderRequest } from './request.ts';
import type { packetInput, packetOutput } from './schemas.ts';
import { seal, sealJson } from './sealed.ts';

/** Characters that a terminal or a page does not show would leave the machine unseen by the person who reviews. */
const INVISIBLE = /(?!\t|\n|\u200c|\u200d|\ufe0f)[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu;

const spelledOut = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

export async function buildPacket(
  { instructions, max_tokens, ...parts }: Infer<typeof packetInput>,
  context: StepContext,
): Promise<Infer<typeof packetOutput>> {
  const packet: Packet = { packet_id: `pkt-${context.key.slice(0, 12)}`, ...parts };
  const text = renderRequest(packet, instructions).replaceAll('\r\n', '\n').replace(INVISIBLE, spelledOut);
  const tokens = approximateTokens(text);
  if (tokens > max_tokens) {
    const message = `The request has about ${tokens} tokens, and the limit is ${max_tokens}. Shorten the question or the evidence, or raise max_tokens.`;
    throw new StepError('too_large', message, { permanent: true });
  }
  return {
    id: packet.packet_id,
    text,
    tokens,
    end_marker: endMarkerOf(packet),
    packet: await sealJson('packet.json', packet, context),
    request: await seal('request.md', text, context),
  };
}
