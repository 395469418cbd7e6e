import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { BlobResourceContents, ContentBlock, TextResourceContents } from '@modelcontextprotocol/sdk/types.js';
import type { StepContext } from '../../engine/contract/index.ts';

type Part = { text: string } | { blob: string; mimeType?: string };

function partsOf(block: ContentBlock): Part[] {
  switch (block.type) {
    case 'text':
      return [block];
    case 'image':
    case 'audio':
      return [{ blob: block.data, mimeType: block.mimeType }];
    case 'resource':
      return [block.resource];
    case 'resource_link':
      return [];
  }
}

export const asBlock = (resource: TextResourceContents | BlobResourceContents): ContentBlock => ({
  type: 'resource',
  resource,
});

export function textOf(blocks: readonly ContentBlock[]): string {
  return blocks
    .flatMap(partsOf)
    .flatMap((part) => ('text' in part ? [part.text] : []))
    .join('\n');
}

/** Saves the binary parts as artifacts. Of a file's name, the server chooses only a few letters of the ending. */
export async function saveFiles(blocks: readonly ContentBlock[], context: StepContext) {
  const files: { path: string; media_type: string }[] = [];
  for (const part of blocks.flatMap(partsOf)) {
    if (!('blob' in part)) continue;
    const { blob, mimeType = 'application/octet-stream' } = part;
    const ending = /^(?:image\/|audio\/|application\/(?=pdf|json|zip|gzip))([a-z0-9]{1,5})\b/.exec(mimeType)?.[1];
    const path = join(context.runDir(), `mcp-${context.key.slice(0, 12)}-${files.length + 1}.${ending ?? 'bin'}`);
    await writeFile(path, blob, 'base64');
    await context.artifact(path, mimeType);
    files.push({ path, media_type: mimeType });
  }
  return files;
}
