import type { IncomingMessage, ServerResponse } from "node:http";
import { singleton } from "../singleton";

/** Answers a request, or returns undefined to leave it to Next. */
export type Lane = (incoming: IncomingMessage, outgoing: ServerResponse) => Promise<void> | undefined;

/**
 * Where the app leaves its express lane for the server. Next compiles the lane with the other routes, because a copy
 * bundled with the server would bring a second `pg` and Prisma, whose errors and values the first would not know.
 */
export const laneSlot = singleton("lane", () => {
  let open: (lane: Lane) => void = () => undefined;
  const opened = new Promise<Lane>((resolve) => {
    open = resolve;
  });
  return { open, opened };
});
