// Preloaded into the CLI with --import. From the FAULT_AT-th change to the disk on, FAULT strikes: "kill", or an error code.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { FAULT, FAULT_AT } = process.env;
let changes = 0;

// A full disk still lets files be renamed and removed.
for (const name of FAULT === "ENOSPC" ? ["writeFileSync"] : ["writeFileSync", "renameSync", "rmSync"]) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const changesNothing = name === "rmSync" && !fs.existsSync(path);
    if (changesNothing || ++changes < Number(FAULT_AT)) return real(path, ...rest);
    if (name === "writeFileSync" && FAULT !== "EROFS") real(path, rest[0].slice(0, rest[0].length >> 3), rest[1]);
    if (FAULT === "kill") process.kill(process.pid, "SIGKILL");
    throw Object.assign(new Error(`${FAULT}: ${name}`), { code: FAULT });
  };
}
syncBuiltinESMExports();
