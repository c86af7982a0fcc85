// Preloaded into a process under measurement. It answers on the IPC channel, and writes its peak to stderr at exit.
process.on("message", () => {
  globalThis.gc();
  process.send(process.memoryUsage().heapUsed);
});
process.channel?.unref();
process.on("exit", () => process.stderr.write(`\npeak KiB ${process.resourceUsage().maxRSS}\n`));
