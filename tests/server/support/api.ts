import type { CommandObject } from "@/lib/domain/command";

export interface Answer<Body> {
  status: number;
  headers: Headers;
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
    return this.send(path, { method: "POST", signal, body: typeof body === "string" ? body : JSON.stringify(body) });
  }

  private async send<Body>(path: string, init: RequestInit): Promise<Answer<Body>> {
    const headers = { authorization: `Bearer ${this.token}`, "content-type": "application/json", ...this.headers };
    const response = await fetch(`${this.url}/api/v1${path}`, { ...init, headers });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
}
