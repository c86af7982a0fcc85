/** Settings for a fast-check property. `npm run endurance` multiplies the runs, and PROPERTY_SEED tries other inputs. */
export const seeded = (numRuns) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: numRuns * Number(process.env.PROPERTY_SCALE ?? 1),
});
