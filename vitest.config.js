import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

const everyTest = readdirSync("test", { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".test.js"))
  .map((path) => `test/${path}`);
const isEndurance = (path) => path.includes("endurance") || readFileSync(path, "utf8").includes("seeded.js");

// `npm run endurance`: the properties, fuzzers and faults alone, with 30 times the runs.
const endurance = () => ({
  include: everyTest.filter(isEndurance),
  env: { PROPERTY_SCALE: process.env.PROPERTY_SCALE ?? "30" },
  testTimeout: 1_800_000,
});

export default defineConfig(({ mode }) => ({
  test: {
    include: ["test/**/*.test.js"],
    globalSetup: "test/support/global-setup.js",
    // Most tests start real processes. These limits only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000 } },
    maxWorkers: "100%",
    ...(mode === "endurance" && endurance()),
  },
}));
