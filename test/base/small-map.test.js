import fc from "fast-check";
import { expect, test } from "vitest";
import { SmallMap } from "../../src/base/small-map.js";
import { seeded } from "../support/seeded.js";

const KEYS = [0, 1, "1", null, 2];

test("a small map holds what a Map holds, in the same order, after any changes", () => {
  const anyChange = fc.tuple(fc.constantFrom("set", "set", "delete", "delete", "clear"), fc.constantFrom(...KEYS));
  const property = fc.property(fc.array(anyChange, { maxLength: 40, size: "max" }), (changes) => {
    const [small, plain] = [new SmallMap(), new Map()];
    for (const [step, [method, key]] of changes.entries()) {
      for (const map of [small, plain]) map[method](key, { step });
      expect(small.values()).toEqual([...plain.values()]);
      expect(KEYS.map((each) => small.get(each))).toEqual(KEYS.map((each) => plain.get(each)));
    }
  });
  fc.assert(property, seeded(200));
});
