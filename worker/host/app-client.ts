import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/domain/common/errors";
import { BOOT_ID_HEADER, WORKER_ID_HEADER } from "@/lib/domain/worker-protocol";
import { Route } from "@/lib/machine/proxy/route";
import { proxyFor } from "@/lib/machine/proxy/settings";
import { warn } from "./log";

/** Longer than any poll or scoring, so that only a dead connection reaches it. */
const SILENCE_TIMEOUT_MS = 120_000;
const RETRY_DELAYS_MS = [20, 100, 250, 500, 1000];

/** The app understood the request and said no. Repeating it would not help. */
export class AppRefusal extends Error {
  constructor(
    readonly status: number,
    readonly code: string | undefined,
    message: string,
  ) {
    super(message);
  }
}

function toError(status: number, body: string): Error {
  if (status === 407) return new Error("the proxy wants a name and password (HTTP 407); check HTTP_PROXY");
  let problem: { code?: string; detail?: string } = {};
  try {
    problem = JSON.parse(body);
  } catch {
    // A proxy's error page.
  }
  const message = problem.detail ?? `the app answered ${status}`;
  return status < 500 && status !== 408 && status !== 429
    ? new AppRefusal(status, problem.code, message)
    : new Error(message);
}

/** The worker's calls to the app. Node's own client is used because fetch costs a millisecond more a call. */
export class AppClient {
  private readonly route: Route;
  private readonly headers: Record<string, string>;
  private unreachable = false;

  constructor(
    private readonly url: string,
    token: string,
    workerId: string,
  ) {
    const origin = new URL(url);
    this.route = new Route(origin, proxyFor(origin), { keepAlive: true, keepAliveMsecs: 10_000 });
    this.headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      [WORKER_ID_HEADER]: workerId,
      [BOOT_ID_HEADER]: randomUUID(),
    };
  }

  async post(
    path: string,
    body: unknown,
    { signal, timeout = SILENCE_TIMEOUT_MS }: { signal?: AbortSignal; timeout?: number } = {},
  ): Promise<unknown> {
    const url = new URL(`${this.url.replace(/\/$/, "")}/api/v1/worker${path}`);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = this.route.request(url, { method: "POST", headers: this.headers, signal, timeout }, resolve);
      request.on("timeout", () => request.destroy(new Error("the app did not answer in time")));
      request.on("error", reject).end(JSON.stringify(body));
    });
    const answer = await text(response);
    if (response.statusCode !== 200) throw toError(response.statusCode ?? 0, answer);
    return JSON.parse(answer);
  }

  /** Repeats the call until the app takes or refuses it. */
  async deliver(
    path: string,
    body: () => unknown,
    options: { signal: AbortSignal; timeout?: number },
  ): Promise<unknown> {
    for (let tries = 0; ; tries++) {
      try {
        const answer = await this.post(path, body(), options);
        this.unreachable = false;
        return answer;
      } catch (error) {
        if (error instanceof AppRefusal || options.signal.aborted) throw error;
        if (tries > 0 && !this.unreachable) warn(`Waiting for the app at ${this.url}: ${messageOf(error)}`);
        this.unreachable ||= tries > 0;
        await sleep(RETRY_DELAYS_MS[tries] ?? RETRY_DELAYS_MS.at(-1), undefined, { signal: options.signal });
      }
    }
  }

  close(): void {
    this.route.close();
  }
}
