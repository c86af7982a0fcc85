import fc from "fast-check";
import { expect, test } from "vitest";
import { tool } from "../support/workspace.js";
import { seeded } from "../support/seeded.js";
import { lockOf, Wired } from "../support/wired.js";

// Each text that a server can send is a mark such as <a1>, so any leak shows, wherever it is.
const MARK = /<\w+>/g;
const marksIn = (value) => JSON.stringify(value ?? null).match(MARK) ?? [];

const TOOLS = Object.fromEntries(
  Object.entries({ a0: ["a", 5], a1: ["a", 5], a2: ["a", 9], b0: ["b", 5], b1: ["b", 2] }).map(
    ([mark, [name, maximum]]) => [
      mark,
      tool(name, {
        description: `<${mark}>`,
        inputSchema: { type: "object", properties: { n: { type: "integer", maximum } } },
      }),
    ],
  ),
);
const RULES = [{ deny: "a", when: { n: { const: 1 } } }];

const mostlyFirst = (...values) => fc.constantFrom(...Array(5).fill(values[0]), ...values);
const surfaceOf = (toolSets) =>
  fc.record({
    tools: mostlyFirst(...toolSets).map((marks) => marks.split(" ").map((mark) => TOOLS[mark])),
    prompts: mostlyFirst("<p0>", "<p1>").map((description) => [{ name: "p", description }]),
    templates: mostlyFirst("<t0>", "<t1>").map((uriTemplate) => [{ name: "t", uriTemplate }]),
    instructions: mostlyFirst(["<i0>"], ["<i1>"]),
    serverInfo: mostlyFirst([{ name: "<s0>" }], [{ name: "<s1>" }]),
  });
const TOOL_SETS = ["a0 b0", "a1 b0", "a2 b0", "a0 b1", "a0"];
const offers = surfaceOf([...TOOL_SETS, "a0 a2 b0"]);
const approvals = fc.record({
  surface: fc.option(surfaceOf(TOOL_SETS), { nil: undefined, freq: 10 }),
  settings: fc.record({
    onDrift: fc.constantFrom("block-server", "block-tool", "serve-approved"),
    arguments: mostlyFirst("closed", "schema", "unchecked"),
    errors: fc.constantFrom("protocol", "tool-result"),
    recheck: fc.constantFrom("0s", "60s"),
    rules: fc.constantFrom([], RULES),
    exclude: mostlyFirst([], ["b"]),
    quarantined: mostlyFirst(undefined, undefined, undefined, "Odd"),
    args: mostlyFirst([], ["--new"]),
  }),
});

const call = fc.record({
  name: fc.constantFrom("a", "a", "b", "c"),
  arguments: fc.constantFrom({}, { n: 1 }, { n: 3 }, { n: 7 }, { n: "3" }, { other: 1 }),
});
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ call }) },
  { weight: 2, arbitrary: fc.record({ list: fc.constantFrom("tools", "prompts", "resources/templates") }) },
  { weight: 6, arbitrary: fc.record({ flush: fc.integer({ min: 1, max: 4 }) }) },
  fc.record({ handshake: fc.constant(true) }),
  fc.record({ offer: offers, announce: fc.boolean() }),
  fc.record({ approval: approvals }),
  fc.record({ forge: fc.nat(12), offer: offers }),
);

function isPermitted({ name, arguments: args }, { surface, settings }) {
  const approved = surface?.tools.find((each) => each.name === name);
  if (!approved || settings.quarantined || settings.exclude.includes(name)) return false;
  if (settings.rules.length > 0 && name === "a" && (args.n === 1 || typeof args.n === "string")) return false;
  if (settings.arguments === "unchecked") return true;
  if ("other" in args) return settings.arguments === "schema";
  return args.n === undefined || (Number.isInteger(args.n) && args.n <= approved.inputSchema.properties.n.maximum);
}

test("whatever happens in whatever order, the client reads only approved text and the server gets only permitted calls", async () => {
  const seen = { marks: 0, calls: 0 };
  const connections = fc.record({ era: fc.constantFrom("legacy", "modern"), canRestart: fc.boolean() });
  const steps = fc.array(step, { maxLength: 40, size: "max" });
  const property = fc.asyncProperty(
    approvals,
    offers,
    connections,
    steps,
    async (first, offered, connection, script) => {
      let approval = first;
      const wired = new Wired(lockOf(first.surface, first.settings), offered, connection);
      const [asked, answered, calls] = [[], [], new Set()];
      const check = () => {
        for (const message of wired.toClient.splice(0)) {
          answered.push(...(message.method ? [] : [message.id]));
          // The result of a call is data.
          const marks = calls.has(message.id) && message.result?.tools ? [] : marksIn(message);
          seen.marks += marks.length;
          expect(marksIn(approval.surface)).toEqual(expect.arrayContaining(marks));
        }
        const forwarded = wired.toServer.splice(0).filter(({ method }) => method === "tools/call");
        seen.calls += forwarded.length;
        expect(forwarded.filter(({ params }) => !isPermitted(params, approval))).toEqual([]);
      };
      try {
        for (const next of [{ handshake: true }, ...script]) {
          if (next.handshake) asked.push(wired.ask(connection.era === "legacy" ? "initialize" : "server/discover"));
          if (next.list) asked.push(wired.ask(`${next.list}/list`));
          if (next.call) calls.add(asked[asked.push(wired.ask("tools/call", next.call)) - 1]);
          if (next.forge !== undefined) wired.say({ id: next.forge, result: next.offer });
          else if (next.offer) wired.offered = next.offer;
          if (next.announce) wired.say({ method: "notifications/tools/list_changed", params: next.offer });
          if (next.approval) wired.relock(lockOf((approval = next.approval).surface, approval.settings));
          for (let round = 0; round < next.flush; round++) await wired.flush();
          check();
        }
        while (!wired.filter.isIdle) await wired.flush();
        check();
        expect(answered.toSorted((a, b) => a - b)).toEqual(asked);
      } finally {
        await wired.filter.close();
      }
    },
  );
  await fc.assert(property, seeded(300));
  expect(Math.min(seen.marks, seen.calls)).toBeGreaterThan(100);
});
