// The part of GitHub's runner that a composite action meets: expressions, step environments, outputs and the summary.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { runInNewContext } from "node:vm";
import { parse } from "yaml";
import { ROOT, Workspace } from "./workspace.js";

/** Replaces each `${{ }}`. Those of action.yml are JavaScript too, once names with a hyphen are in brackets. */
function interpolate(template, contexts) {
  return template.replace(/\$\{\{(.*?)\}\}/g, (_whole, expression) => {
    const script = expression.replace(/\.(\w+(?:-\w+)+)/g, '["$1"]');
    return runInNewContext(script, { ...contexts }) ?? "";
  });
}

export const interpolateAll = (templates, contexts) =>
  Object.fromEntries(Object.entries(templates ?? {}).map(([name, value]) => [name, interpolate(value, contexts)]));

/** Runs the action in `actionPath` in the checkout `job`. The project is built already, so by default that step is left out. */
export async function runAction(job, given, options) {
  const { github, event = "schedule", payload = {}, actionPath = ROOT, env } = options;
  const action = parse(readFileSync(join(actionPath, "action.yml"), "utf8"));
  const unknown = Object.keys(given).find((name) => !action.inputs[name]);
  if (unknown) throw new Error(`Unexpected input ${unknown}`);
  const temp = new Workspace({ "event.json": payload, summary: "" });
  const { GITHUB_TOKEN: token, ...site } = github.env;
  const contexts = { github: { token, action_path: actionPath }, steps: {} };
  const defaults = Object.fromEntries(
    Object.entries(action.inputs).map(([name, input]) => [name, input.default ?? ""]),
  );
  contexts.inputs = { ...interpolateAll(defaults, contexts), ...given };

  const result = { code: 0, log: "" };
  for (const step of action.runs.steps.filter(({ id }) => id || actionPath !== ROOT)) {
    temp.write("step.sh", interpolate(step.run, contexts));
    temp.write("output", "");
    const child = spawn(step.shell, ["--noprofile", "--norc", "-eo", "pipefail", temp.path("step.sh")], {
      cwd: interpolate(step["working-directory"] ?? job.dir, contexts),
      stdio: ["ignore", "pipe", "pipe"],
      env: {
        ...job.env,
        ...site,
        ...env,
        CI: "true",
        RUNNER_TEMP: temp.dir,
        GITHUB_SERVER_URL: github.site,
        GITHUB_ACTION_PATH: actionPath,
        GITHUB_EVENT_NAME: event,
        GITHUB_EVENT_PATH: temp.path("event.json"),
        GITHUB_OUTPUT: temp.path("output"),
        GITHUB_STEP_SUMMARY: temp.path("summary"),
        ...interpolateAll(step.env, contexts),
      },
    });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    const outputs = [...temp.read("output").matchAll(/^(.+?)=(.*)$/gm)].map(([, name, value]) => [name, value]);
    contexts.steps[step.id] = { outputs: Object.fromEntries(outputs) };
    Object.assign(result, { code, log: result.log + stdout + stderr });
    if (code !== 0) break;
  }
  if (!contexts.steps.run) throw new Error(`The action did not build:\n${result.log}`);
  const values = Object.fromEntries(Object.entries(action.outputs).map(([name, { value }]) => [name, value]));
  const commands = result.log.split(/\r\n?|\n/).filter((line) => /^\s*::|##\[/.test(line));
  return { ...result, commands, outputs: interpolateAll(values, contexts), summary: temp.read("summary") };
}
