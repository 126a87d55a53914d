import { createContext, Script } from "node:vm";
import fc from "fast-check";
import { test } from "vitest";

const SECONDS = Number(process.env.CAPER_TEST_FUZZ_SECONDS ?? 0);
const SEED = Number(process.env.CAPER_TEST_FUZZ_SEED ?? (SECONDS ? Date.now() % 2 ** 31 : 1));
const SPARE_MS = 120_000;
/** Not a measure of speed: no input here takes a parser a tenth of it. */
const ENDLESS_MS = 20_000;

const context = createContext();
const callWork = new Script("work()");

/** A test of `runs` inputs, the same each time, or of new ones for CAPER_TEST_FUZZ_SECONDS. A failure prints its seed. */
export function fuzz<Input>(
  promise: string,
  runs: number,
  inputs: fc.Arbitrary<Input>,
  check: (input: Input) => unknown,
): void {
  const length = SECONDS ? { numRuns: Number.MAX_SAFE_INTEGER, interruptAfterTimeLimit: SECONDS * 1000 } : {};
  test(promise, { timeout: SECONDS * 1000 + SPARE_MS }, async () => {
    let current: unknown;
    const property = fc.asyncProperty(inputs, async (input) => {
      current = check(input);
      await current;
    });
    // No shrinking, which would try an endless input many times over.
    await fc.assert(property, { seed: SEED, numRuns: runs, unbiased: true, endOnFailure: true, ...length });
    // The time limit does not wait for the last input, which must not run into the next test.
    await current;
  });
}

/** Throws if `work` does not end. A test's own time limit cannot interrupt a loop or a regular expression. */
export function ending<Result>(work: () => Result): Result {
  context.work = work;
  return callWork.runInContext(context, { timeout: ENDLESS_MS });
}

/** The readers of files refuse a malformed one with a RangeError, which their callers turn into a gap. */
export function unlessRefused<Result>(work: () => Result): Result | undefined {
  try {
    return ending(work);
  } catch (error) {
    if (error instanceof RangeError && !/call stack|Invalid (string|array) length/.test(error.message))
      return undefined;
    throw error;
  }
}
