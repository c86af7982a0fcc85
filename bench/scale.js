import { execFileSync } from "node:child_process";
import { figure, inTurns, timed } from "./support/measure.js";
import { CLI, fromRoot, peakMiB, Project, REPORT_MEMORY } from "./support/project.js";

const SERVER = { command: process.execPath, args: [fromRoot("test/support/scripted-server.js"), "script.json"] };

function toolsOf(count, edition) {
  return Array.from({ length: count }, (_unused, index) => ({
    name: `tool_${index}`,
    description: `Looks up record ${index} in the ledger, and returns its fields as text.${index % 10 === 0 ? ` Edition ${edition}.` : ""}`,
    inputSchema: {
      type: "object",
      properties: {
        [`id_${index}`]: { type: "string", description: "The record's id." },
        limit: { type: "integer", minimum: 1 },
      },
      required: [`id_${index}`],
    },
  }));
}

/** A committed project, and a function that changes every tenth tool and runs the three commands. */
async function projectOf(count) {
  const project = new Project({ big: SERVER });
  let edition = 0;
  const turn = () => project.write("script.json", { tools: toolsOf(count, edition++), readOnce: true });
  turn();
  await project.pinned();
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
  for (const line of ["init -q", "add .", "commit -qm pin"])
    execFileSync("git", [...identity, ...line.split(" ")], { cwd: project.dir });
  return async () => {
    turn();
    const sample = {};
    for (const command of ["update", "verify", "diff"]) {
      sample[`${command} time`] = await timed(
        async () => (sample[`${command} memory`] = peakMiB(await project.node(...REPORT_MEMORY, CLI, command))),
      );
    }
    return sample;
  };
}

export default async function* () {
  const samples = await inTurns(3, await projectOf(10_000), await projectOf(1000));
  for (const command of ["update", "verify", "diff"]) {
    for (const [measure, unit] of [
      ["time", "ms"],
      ["memory", "MiB"],
    ]) {
      yield figure(`${command} of 10,000 tools, beside 1,000: ${measure}`, samples, {
        unit,
        field: `${command} ${measure}`,
        atMost: 10,
      });
    }
  }
  const timesOf = (command) => samples.ours.map((sample) => sample[`${command} time`]);
  yield figure(
    "verify of 10,000 distinct schemas, beside update",
    { ours: timesOf("verify"), floor: timesOf("update") },
    { unit: "ms", atMost: 1 },
  );
}
