// Like npx, it starts the real server as a child. Both ignore the end of their input and SIGTERM.
// Usage: stubborn-launcher.js SCRIPT, with a script for scripted-server.js. Both ids are appended to SCRIPT.pids.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";

const [file, isChild] = process.argv.slice(2);
process.on("SIGTERM", () => {});
// Longer than any test, and yet an end, should the product fail to end it.
setTimeout(() => process.exit(), 120_000);
if (isChild) {
  await import("./scripted-server.js");
} else {
  appendFileSync(`${file}.pids`, `${process.pid}\n`);
  spawn(process.execPath, [process.argv[1], file, "child"], { stdio: "inherit" });
}
