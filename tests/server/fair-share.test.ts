import fc from "fast-check";
import { expect, test } from "vitest";
import { type Contender, fairShare } from "@/lib/server/workers/fair-share";

const session = fc.record({ named: fc.boolean(), running: fc.nat(3), queued: fc.nat(6), servedAt: fc.nat(1000) });

test("a worker's room is never exceeded, order is kept, and no session gets a second place before another's first", () => {
  const property = fc.property(fc.array(session, { maxLength: 6 }), fc.nat(8), (sessions, capacity) => {
    const open = sessions.flatMap(({ named, running, queued, servedAt }, number): Contender[] => {
      const started = named ? Math.min(running, 1) : running;
      return Array.from({ length: started + queued }, (_, index) => ({
        ...{ id: `${number}/${index}`, sessionId: String(number), named, background: false },
        state: index < started ? "running" : "queued",
        runs: index < started,
        blocksSession: named && index < started,
        sessionServedAt: index === started ? new Date(servedAt) : null,
      }));
    });
    const { start } = fairShare(open, capacity);
    expect(start.length).toBeLessThanOrEqual(capacity);

    const lanes = sessions.map(({ named }, number) => {
      const own = (commands: Contender[]) => commands.filter(({ sessionId }) => sessionId === String(number));
      const [queue, started] = [own(open).filter(({ runs }) => !runs), own(start)];
      expect(started).toEqual(queue.slice(0, started.length));
      const busy = own(open).length - queue.length + started.length;
      if (named) expect(busy).toBeLessThanOrEqual(1);
      return { busy, started: started.length, waiting: queue.length - started.length };
    });
    if (lanes.some(({ busy, waiting }) => busy === 0 && waiting > 0)) {
      expect(start.length).toBe(capacity);
      expect(lanes.filter(({ busy, started }) => started > 0 && busy > 1)).toEqual([]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
