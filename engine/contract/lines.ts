import { Transform } from 'node:stream';

/**
 * Holds bytes back until a line is whole, or is past `most` bytes. It is for a reader that copies all that it has at
 * each chunk, as the MCP SDK's does, which takes a hundred times as long for ten times the line.
 */
export function wholeLines(most: number): Transform {
  let held: Buffer[] = [];
  let bytes = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      held.push(chunk);
      bytes += chunk.length;
      if (bytes <= most && !chunk.includes('\n')) return done();
      const all = Buffer.concat(held);
      [held, bytes] = [[], 0];
      done(null, all);
    },
  });
}
