import { Agent, type IncomingHttpHeaders, type IncomingMessage, type RequestOptions, request } from "node:http";
import { text } from "node:stream/consumers";
import type { CommandObject } from "@/lib/domain/command";

const agent = new Agent({ keepAlive: true, maxFreeSockets: 2000 });

export interface Answer<Body> {
  status: number;
  headers: IncomingHttpHeaders;
  body: Body & { code?: string; detail?: string; paths?: string[] };
}

/** Bare HTTP with one token, so that tests see exactly what is on the wire. */
export class Api {
  constructor(
    readonly url: string,
    readonly token: string,
    readonly headers: Record<string, string> = {},
  ) {}

  with(headers: Record<string, string>): Api {
    return new Api(this.url, this.token, { ...this.headers, ...headers });
  }

  at(url: string): Api {
    return new Api(url, this.token, this.headers);
  }

  get<Body = CommandObject>(path: string): Promise<Answer<Body>> {
    return this.send(path, {});
  }

  post<Body = CommandObject>(path: string, body: unknown = {}, signal?: AbortSignal): Promise<Answer<Body>> {
    return this.send(path, { method: "POST", signal }, typeof body === "string" ? body : JSON.stringify(body));
  }

  /** With Node's own client, because the benchmark's load must cost less than the app that it measures. */
  private async send<Body>(path: string, options: RequestOptions, body?: string): Promise<Answer<Body>> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json", ...this.headers };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(`${this.url}/api/v1${path}`, { ...options, headers, agent }, resolve)
        .on("error", reject)
        .end(body);
    });
    return { status: response.statusCode ?? 0, headers: response.headers, body: JSON.parse(await text(response)) };
  }
}
