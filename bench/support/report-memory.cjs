// Preloaded into a process under measurement. It answers on the IPC channel, and writes its peak to stderr at exit.
process.on("message", () => {
  globalThis.gc();
  process.send(process.memoryUsage().heapUsed);
});
process.channel?.unref();
process.on("exit", () => process.stderr.write(`\npeak KiB ${peakKiB()}\n`));

/** On Linux, maxRSS starts at the size of the parent, which would give both sides the benchmark's own figure. */
function peakKiB() {
  if (process.platform !== "linux") return process.resourceUsage().maxRSS;
  return /VmHWM:\s*(\d+)/.exec(require("node:fs").readFileSync("/proc/self/status", "utf8"))[1];
}
