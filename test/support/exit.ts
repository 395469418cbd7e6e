// A server that a failed test leaves behind would keep its file alive, so the process ends with uvu's summary.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (chunk: string | Uint8Array, ...rest: never[]) => {
  if (/^\s*Duration: /.test(String(chunk))) setTimeout(() => process.exit(), 1000).unref();
  return write(chunk, ...rest);
};
process.once('SIGTERM', () => process.exit(1));
