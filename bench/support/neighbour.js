// A client that sends one call over and over, from a process of its own. Usage: neighbour.js URL TOOL ARGUMENTS_FILE
import { readFileSync } from "node:fs";
import { HttpClient } from "./clients.js";

const [url, tool, file] = process.argv.slice(2);
const args = JSON.parse(readFileSync(file, "utf8"));
const client = await new HttpClient(url).open();
const call = () => client.call(tool, args).catch(() => {});
await call();
process.send("calling");
for (;;) await call();
