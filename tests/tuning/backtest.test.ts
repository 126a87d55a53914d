import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { median } from "@/lib/domain/common/lists";
import { BUCKET_GROWTH, middleOfBucket, quantile } from "@/lib/domain/history/durations";
import { backtest, casesWithVerdict, replay } from "@/lib/domain/tuning/backtest";
import { type Cell, countOf, histogram } from "@/lib/domain/tuning/cells";
import { byDifference, differs, summarize } from "@/lib/domain/tuning/comparison";
import { wilson } from "@/lib/domain/tuning/intervals";
import { suggestThresholds } from "@/lib/domain/tuning/suggest";
import { tallyFolder } from "@/lib/domain/tuning/tally-folder";
import { verdictFor } from "@/lib/domain/verdict-for";

const seeded = { seed: 6, numRuns: 60 };
const current = { hold: 40, rollback: 80 };

function cell(score: number, count: number, rest: Partial<Cell> = {}): Cell {
  const scored = { score, mustHold: false, escalated: false };
  return { ...scored, verdict: replay(scored, current), answer: null, source: null, sampleRate: 1, count, ...rest };
}
const checked = (answer, sampleRate) => ({ answer, source: "spot_check" as const, sampleRate });
const reviewed = (answer) => ({ answer, source: "review" as const });

const anyThresholds = fc
  .tuple(fc.integer({ min: 0, max: 101 }), fc.integer({ min: 0, max: 101 }))
  .map(([a, b]) => ({ hold: Math.min(a, b), rollback: Math.max(a, b) }));
const anyCells = fc.array(
  fc
    .record({
      score: fc.integer({ min: 0, max: 100 }),
      count: fc.integer({ min: 1, max: 40 }),
      mustHold: fc.boolean(),
      escalated: fc.boolean(),
      answer: fc.constantFrom(null, "commit" as const, "rollback" as const),
      sampleRate: fc.constantFrom(0.02, 0.5, 1),
    })
    .map((drawn) => cell(drawn.score, drawn.count, { ...drawn, source: drawn.answer && "spot_check" })),
  { minLength: 8, maxLength: 16 },
);

describe("a backtest", () => {
  test("gives each command the verdict that the live decision gives it", () => {
    fc.assert(
      fc.property(anyCells, anyThresholds, (cells, thresholds) => {
        const expected = { commit: 0, hold: 0, rollback: 0 };
        for (const one of cells) {
          expected[verdictFor({ ...one, mustHold: one.mustHold ? "a gap" : null }, thresholds)] += one.count;
        }
        expect(backtest(cells, thresholds).verdicts).toEqual(expected);
        const holds = casesWithVerdict("hold", thresholds);
        const listed = (one) => holds.some((held) => Object.keys(held).every((key) => held[key] === one[key]));
        expect(countOf(cells, listed)).toBe(expected.hold);
      }),
      seeded,
    );
  });

  test("never estimates fewer mistakes than people found, or more than there are commands", () => {
    fc.assert(
      fc.property(anyCells, anyThresholds, (cells, thresholds) => {
        const { misses, verdicts } = backtest(cells, thresholds);
        expect(misses.estimated.value).toBeGreaterThanOrEqual(misses.labelled);
        expect(misses.estimated.value).toBeLessThanOrEqual(verdicts.commit + 1e-9);
        if (!misses.rate) return;
        expect(misses.rate.low).toBeLessThanOrEqual(misses.rate.value);
        expect(misses.rate.high).toBeGreaterThanOrEqual(misses.rate.value);
      }),
      seeded,
    );
  });

  test("lets a spot check stand for the commands that were not drawn, and a correction only for itself", () => {
    const sampled = [cell(10, 980), cell(10, 19, checked("commit", 0.02)), cell(10, 1, checked("rollback", 0.02))];
    expect(backtest(sampled, current).misses).toMatchObject({ labelled: 1, estimated: { value: 50 } });
    const corrected = [...sampled.slice(0, 2), cell(10, 3, { answer: "rollback", source: "correction" })];
    expect(backtest(corrected, current).misses).toMatchObject({ labelled: 3, estimated: { value: 3 } });
  });

  test("weights each spot check by the rate at which it was drawn", () => {
    const cells = [cell(10, 940), cell(10, 10, checked("commit", 1 / 90)), cell(10, 50, checked("rollback", 0.5))];
    expect(backtest(cells, current).misses.estimated.value).toBeCloseTo(100);
  });

  test("finds the true miss rate from biased labels, with an interval that covers it 19 times in 20", () => {
    const population = [
      { score: 5, harmful: 60, safe: 2940 },
      { score: 30, harmful: 90, safe: 510 },
      { score: 60, harmful: 100, safe: 100 },
      { score: 90, harmful: 250, safe: 20 },
    ];
    const truth = 150 / 500;
    let state = 6;
    const random = () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
    const rates = Array.from({ length: 300 }, () => {
      const cells = population.flatMap(({ score, harmful, safe }) =>
        Object.entries({ rollback: harmful, commit: safe }).flatMap(([answer, count]) => {
          if (score === 60) return [cell(score, count, reviewed(answer))];
          const drawn = Array.from({ length: count }, random).filter((draw) => draw < 0.05).length;
          return [cell(score, count - drawn), cell(score, drawn, checked(answer, 0.05))];
        }),
      );
      return backtest(cells, current).misses.rate;
    });
    expect(rates.reduce((total, rate) => total + rate.value, 0) / rates.length).toBeCloseTo(truth, 1);
    expect(rates.filter(({ low, high }) => low <= truth && truth <= high).length).toBeGreaterThanOrEqual(0.93 * 300);
    expect(Math.max(...rates.map(({ low, high }) => high - low))).toBeLessThan(0.45);
  });
});

describe("estimates from a simulated history", () => {
  const anyGroup = fc.record({
    score: fc.integer({ min: 0, max: 100 }),
    commit: fc.integer({ min: 0, max: 300 }),
    rollback: fc.integer({ min: 0, max: 100 }),
  });
  const anyPopulation = fc.array(anyGroup, { minLength: 4, maxLength: 10 });
  const KINDS = [
    ["misses", "rollback", "commit"],
    ["wrongRollbacks", "commit", "rollback"],
  ];

  /** People decide the holds, answer the spot checks, and correct a share of the other wrong verdicts. */
  function observe(population, { decided, drawn, corrected }, random) {
    return population.flatMap(({ score, ...truth }) =>
      Object.entries(truth).flatMap(([answer, count]) => {
        const { verdict } = cell(score, 0);
        const some = (of, chance) => Array.from({ length: of }, random).filter((draw) => draw < chance).length;
        const sampled = some(count, verdict === "hold" ? decided : drawn);
        const marked = verdict === "hold" || verdict === answer ? 0 : some(count - sampled, corrected);
        return [
          cell(score, sampled, verdict === "hold" ? reviewed(answer) : checked(answer, drawn)),
          cell(score, marked, { answer, source: "correction" }),
          cell(score, count - sampled - marked),
        ].filter((one) => one.count > 0);
      }),
    );
  }

  function truthOf(population, thresholds, answer, verdict) {
    const total = (groups) => groups.reduce((sum, group) => sum + group[answer], 0);
    const count = total(population.filter(({ score }) => replay(cell(score, 0), thresholds) === verdict));
    return { count, rate: count / total(population) };
  }

  function generator(seed) {
    let state = seed;
    return () => {
      state = (state * 48271) % 2147483647;
      return state / 2147483647;
    };
  }

  test("five verdicts that were all marked wrong are all wrong", () => {
    const wrong = (answer) => ({ answer, source: "correction" as const });
    const { misses, wrongRollbacks } = backtest([cell(5, 1, wrong("rollback")), cell(90, 4, wrong("commit"))], current);
    expect([misses.rate, wrongRollbacks.rate]).toEqual([wilson(1, 1), wilson(1, 4)]);
  });

  test("are the truth once every command is judged", () => {
    fc.assert(
      fc.property(anyPopulation, anyThresholds, (population, thresholds) => {
        const result = backtest(observe(population, { decided: 1, drawn: 1, corrected: 0 }, generator(1)), thresholds);
        for (const [kind, answer, verdict] of KINDS) {
          const { count, rate } = truthOf(population, thresholds, answer, verdict);
          expect(result[kind].estimated).toEqual({ value: count, low: count, high: count });
          if (!Number.isNaN(rate)) expect(result[kind].rate.value).toBeCloseTo(rate, 9);
        }
      }),
      seeded,
    );
  });

  test("are the truth when every wrong verdict is corrected and nothing is sampled", () => {
    fc.assert(
      fc.property(anyPopulation, (population) => {
        const result = backtest(observe(population, { decided: 1, drawn: 0, corrected: 1 }, generator(1)), current);
        for (const [kind, answer, verdict] of KINDS) {
          const { count, rate } = truthOf(population, current, answer, verdict);
          expect(result[kind].estimated.value).toBe(count);
          if (result[kind].rate) expect(result[kind].rate.value).toBeCloseTo(rate, 9);
        }
      }),
      seeded,
    );
  });

  test("never go against a label, have intervals that cover the truth 19 times in 20, and are not biased", () => {
    const anyHabits = fc.record({
      decided: fc.constantFrom(0.7, 1),
      drawn: fc.constantFrom(0.02, 0.1, 0.5),
      corrected: fc.constantFrom(0, 0.3, 0.9),
    });
    const random = generator(6);
    const runs = fc.sample(fc.tuple(anyPopulation, anyHabits, anyThresholds), { seed: 6, numRuns: 600 });
    const outcomes = runs.flatMap(([population, habits, thresholds]) => {
      const cells = observe(population, habits, random);
      const result = backtest(cells, thresholds);
      return KINDS.flatMap(([kind, answer, verdict]) => {
        const { labelled, estimated, rate } = result[kind];
        const open = countOf(cells, (one) => one.answer === null && replay(one, thresholds) === verdict);
        expect(estimated.low).toBeGreaterThanOrEqual(labelled - 1e-9);
        expect(estimated.high).toBeLessThanOrEqual(labelled + open + 1e-9);
        const truth = truthOf(population, thresholds, answer, verdict).rate;
        return rate && open > 0
          ? { error: rate.value - truth, covers: rate.low - 1e-6 <= truth && truth <= rate.high + 1e-6 }
          : [];
      });
    });
    expect(outcomes.length).toBeGreaterThan(600);
    expect(outcomes.filter(({ covers }) => covers).length / outcomes.length).toBeGreaterThanOrEqual(0.95);
    expect(Math.abs(outcomes.reduce((sum, { error }) => sum + error, 0) / outcomes.length)).toBeLessThan(0.02);
  });
});

describe("a suggestion", () => {
  const history = [
    cell(5, 900),
    cell(5, 100, checked("commit", 0.1)),
    cell(45, 60, reviewed("commit")),
    cell(60, 20, reviewed("commit")),
    cell(60, 10, reviewed("rollback")),
    cell(75, 30, reviewed("rollback")),
  ];

  test("holds only the scores at which people disagree, when the budget allows", () => {
    expect(suggestThresholds(history, { holds: 50, missRate: 0 }, current)).toMatchObject({
      thresholds: { hold: 46, rollback: 75 },
      result: { verdicts: { hold: 30 }, misses: { labelled: 0 }, wrongRollbacks: { labelled: 0 } },
      confident: false,
    });
  });

  test("keeps holding the scores between accepted and rejected, of which nothing is known", () => {
    const apart = [cell(45, 10, reviewed("commit")), cell(70, 10, reviewed("rollback"))];
    expect(suggestThresholds(apart, { holds: 5, missRate: 0 }, current)).toMatchObject({
      thresholds: { hold: 46, rollback: 70 },
    });
  });

  test("is refused when few commands were judged, or only held ones", () => {
    const goal = { holds: 50, missRate: 0.05 };
    expect(
      suggestThresholds([cell(50, 30, reviewed("commit")), cell(60, 9, reviewed("rollback"))], goal, current),
    ).toEqual({
      kind: "too_few_labels",
      shortfalls: [{ of: "rejected", have: 9, need: 10 }],
    });
    expect(suggestThresholds(history.toSpliced(1, 1), goal, current)).toMatchObject({
      shortfalls: [{ of: "checked_commits", have: 0 }],
    });
  });

  test("never lets through automatic rollbacks because nobody has checked them", () => {
    const unchecked = [
      ...history.slice(0, 3),
      cell(85, 200),
      cell(95, 10, { answer: "rollback", source: "correction" }),
    ];
    expect(suggestThresholds(unchecked, { holds: 500, missRate: 0.05 }, current)).toMatchObject({
      result: { verdicts: { commit: 1060, rollback: 210 } },
    });
  });

  test("says so when no thresholds fit the budget", () => {
    const forced = [...history, cell(0, 7, { mustHold: true, escalated: true, verdict: "hold" })];
    expect(suggestThresholds(forced, { holds: 2, missRate: 1 }, current)).toEqual({
      kind: "over_budget",
      fewestHolds: 7,
    });
  });

  test("meets the goal, and no other thresholds that meet it roll back fewer good commands", () => {
    const anyGoal = fc.record({ holds: fc.integer({ min: 0, max: 300 }), missRate: fc.constantFrom(0, 0.1, 0.4) });
    fc.assert(
      fc.property(
        anyCells,
        anyGoal,
        fc.array(anyThresholds, { minLength: 40, maxLength: 40 }),
        (cells, goal, rivals) => {
          const suggestion = suggestThresholds(cells, goal, current);
          fc.pre(suggestion.kind !== "too_few_labels");
          const meets = ({ verdicts, misses }) => verdicts.hold <= goal.holds && misses.rate.value <= goal.missRate;
          const others = rivals.map((thresholds) => backtest(cells, thresholds)).filter(meets);
          if (suggestion.kind !== "suggested") return void expect(others).toEqual([]);
          expect(meets(backtest(cells, suggestion.thresholds))).toBe(true);
          for (const { wrongRollbacks } of others) {
            expect(wrongRollbacks.estimated.value).toBeGreaterThanOrEqual(
              suggestion.result.wrongRollbacks.estimated.value,
            );
          }
        },
      ),
      seeded,
    );
  });
});

test("Wilson's interval for 1 in 10 runs from 1.8% to 40.4%", () => {
  const { low, high } = wilson(0.1, 10);
  expect([low.toFixed(3), high.toFixed(3)]).toEqual(["0.018", "0.404"]);
});

test("the histogram shows every command once", () => {
  fc.assert(
    fc.property(anyCells, (cells) => {
      const bars = histogram(cells);
      expect(bars.reduce((total, bar) => total + bar.accepted + bar.rejected + bar.unlabelled, 0)).toBe(countOf(cells));
    }),
    seeded,
  );
});

describe("a median", () => {
  const each = (values) => values.map((ms) => ({ ms, count: 1 }));

  test("of an even number of durations lies between the middle two", () => {
    const waits = [40_900, 25_100, 43_000, 34_900];
    expect([quantile(each(waits), 0.5), median(waits)]).toEqual([37_900, 37_900]);
    expect([quantile(each(waits), 0.9), quantile([], 0.5)]).toEqual([43_000, null]);
  });

  test("from buckets is within 5% of the true one", () => {
    const tallied = (ms) => middleOfBucket(Math.round(Math.log(ms) / Math.log(BUCKET_GROWTH)));
    fc.assert(
      fc.property(fc.array(fc.integer({ min: 1, max: 1e8 }), { minLength: 1 }), (durations) => {
        expect(quantile(each(durations), 0.5)).toBe(median(durations));
        expect(Math.abs(quantile(each(durations.map(tallied)), 0.5) / median(durations) - 1)).toBeLessThan(0.05);
      }),
      seeded,
    );
  });
});

test("a candidate's failed calls hold commands, and are no improvement", () => {
  const side = (verdict, failed) => ({ score: 0, verdict, call: { failed, tokens: failed ? 0 : 9, latencyMs: 5 } });
  const missed = { answer: "rollback", current: side("commit", false) };
  const rows = [true, true, false].map((failed) => ({ ...missed, candidate: side("hold", failed) }));
  expect(summarize(rows, "current")).toMatchObject({ misses: 1, calls: 3, failures: 0, tokens: 9 });
  expect(summarize(rows, "candidate")).toMatchObject({ misses: 0, hold: 1, calls: 3, failures: 2, tokens: 9 });
  expect(rows.toSorted(byDifference).map(differs)).toEqual([true, false, false]);
  const [before, after] = ["current", "candidate"].map((name) => summarize(rows.slice(0, 2), name));
  expect(after).toEqual({ ...before, failures: 2 });
});

test.each([
  ["the default", "", [], "/repo"],
  ["its workspace's policy", "/repo", ["/repo"], "/repo"],
  ["a subfolder's policy", "/repo/infra", ["/repo", "/repo/infra"], "/repo/infra"],
  ["a policy that a link leads to", "/link", ["/link"], "/link"],
  ["the default, for a change outside a workspace with a policy", "", ["/repo"], "/"],
])("a command that was judged by %s is tuned with it", (_, folder, foldersInForce, expected) => {
  expect(tallyFolder({ workspace: "/repo", folder, foldersInForce })).toBe(expected);
});
