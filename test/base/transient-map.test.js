import fc from "fast-check";
import { expect, test } from "vitest";
import { TransientMap } from "../../src/base/transient-map.js";
import { seeded } from "../support/seeded.js";

const KEYS = [0, 1, "1", null, 2];

test("it holds what a Map holds, in the same order, after any changes", () => {
  const anyChange = fc.tuple(fc.constantFrom("set", "set", "delete", "delete", "clear"), fc.constantFrom(...KEYS));
  const property = fc.property(fc.array(anyChange, { maxLength: 40, size: "max" }), (changes) => {
    const [transient, plain] = [new TransientMap(), new Map()];
    for (const [step, [method, key]] of changes.entries()) {
      const answers = [transient, plain].map((map) => map[method](key, { step }) === true);
      expect([answers[0], transient.size]).toEqual([answers[1], plain.size]);
      expect(transient.values()).toEqual([...plain.values()]);
      expect(KEYS.map((each) => transient.get(each))).toEqual(KEYS.map((each) => plain.get(each)));
    }
  });
  fc.assert(property, seeded(200));
});
