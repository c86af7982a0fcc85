#!/usr/bin/env node
// Someone is waiting for `run` and `check`, and Node takes longer to load a hundred modules than to run them.
// So each has an entry of its own, which the build bundles. No module may be loaded both here and there.
const name = process.argv[2];
if (name === "run") await import("./run-entry.js");
else if (name === "check") await import("./check-entry.js");
else (await import("./dispatch.js")).dispatch((command) => import(`./commands/${command}.js`));

export {};
