import type { Duplex, Transform } from "node:stream";

function forward(from: Duplex, to: Duplex, rewrite?: Transform): void {
  const finish = (): void => {
    // What arrived before an orderly end is still delivered.
    if (from.readableEnded && !to.writableFinished) to.once("finish", () => to.destroy());
    else to.destroy();
  };
  from.on("error", () => from.destroy());
  (rewrite ? from.pipe(rewrite) : from).pipe(to);
  if (from.destroyed) to.destroy();
  else from.once("close", finish);
}

/** Joins two streams with back pressure. Each direction ends on its own, and neither stream outlives the other. */
export function splice(one: Duplex, other: Duplex, rewriteOutward?: Transform): void {
  forward(one, other, rewriteOutward);
  forward(other, one);
}
