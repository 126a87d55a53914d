import { join } from "node:path";
import { readJson, writeJson } from "@/lib/machine/files";
import { caperHome } from "@/lib/machine/home";
import { CaperError } from "./errors";

export interface Connection {
  url: string;
  token: string;
}

export function clientFile(): string {
  return join(caperHome(), "client.json");
}

export function saveConnection({ url, token }: Connection): void {
  writeJson(clientFile(), { url, token });
}

/** Each of the two comes from the caller, else from CAPER_URL or CAPER_TOKEN, else from `client.json`. */
export function resolveConnection(given: Partial<Connection> = {}): Connection {
  const named = { url: given.url || process.env.CAPER_URL, token: given.token || process.env.CAPER_TOKEN };
  const saved = named.url && named.token ? undefined : readJson(clientFile());
  const [url, token] = [named.url || saved?.url, named.token || saved?.token];
  if (typeof url !== "string" || typeof token !== "string") {
    throw new CaperError(
      `There is no server address and token in ${clientFile()}. Start Caper with \`caper up\`, ` +
        "join a team's with `caper login`, or set CAPER_URL and CAPER_TOKEN.",
      "unconfigured",
    );
  }
  if (!/^https?:\/\//i.test(url.trim()) || !URL.canParse(url)) {
    throw new CaperError(`"${url}" is not a server address. Give one like https://caper.example.com.`, "unconfigured");
  }
  if (!/^[\x21-\x7e]+$/.test(token.trim())) {
    throw new CaperError(
      "The token is empty, or has spaces or characters that no token has. Copy it again.",
      "unconfigured",
    );
  }
  return { url: url.trim().replace(/\/+$/, ""), token: token.trim() };
}
