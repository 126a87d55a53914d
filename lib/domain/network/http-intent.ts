import { parseJson } from "../common/json";
import type { Access, Act } from "./acts";
import { type RefUpdate, readRefUpdates } from "./git-push";
import { actsOfSql } from "./sql";

export interface HttpRequest {
  method: string;
  /** The path and query. */
  target: string;
  headers: Record<string, string | string[] | undefined>;
  /** Its start, decompressed. */
  body: Buffer;
  isWhole: boolean;
}

export interface HttpIntent {
  access: Access;
  /** It only reads, as the first step of a push. */
  startsPush?: boolean;
  updates?: RefUpdate[];
  acts?: Act[];
}

const SAFE_METHOD = /^(?:GET|HEAD|OPTIONS)$/;
const OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];
/** Questions that are too long for a URL: git's fetch, and the audits of npm, pnpm and Yarn. */
const ASKS_BY_POST = /\/git-upload-pack$|\/-\/npm\/v1\/security\/(?:advisories\/bulk|audits(?:\/quick)?)$/;
const LFS_BATCH = /\/info\/lfs\/objects\/batch$/;
/** A server may take such a path for another. */
const AMBIGUOUS_PATH = /\/\.\.?\/|[;#\\]|%(?:2e|3f|23|00)/i;
const REMOTE_REF = /\/(?:git\/refs|repository\/(?:branches|tags))\/(.+)/;
const STARTS_AS_SQL = /^\s*(?:drop|truncate|alter|delete)\s/i;

function asksByPost(path: string, { body, isWhole }: HttpRequest): boolean {
  if (AMBIGUOUS_PATH.test(path)) return false;
  if (!LFS_BATCH.test(path)) return ASKS_BY_POST.test(path);
  return isWhole && Reflect.get(Object(parseJson(body.toString())), "operation") === "download";
}

function pushIntent({ body, isWhole }: HttpRequest): HttpIntent {
  const updates = readRefUpdates(body);
  // Before a large push, git tries its credentials with an empty one.
  if (updates?.length === 0 && isWhole && body.length === 4) return { access: "read", startsPush: true };
  if (updates) return { access: "write", updates };
  return { access: "write", acts: [{ kind: "force-push", subject: "refs that could not be read" }] };
}

/** Whether a request reads or writes, and what it plainly destroys. */
export function intentOfRequest(request: HttpRequest): HttpIntent {
  const { method, target, headers, body, isWhole } = request;
  const [path = "", search = ""] = target.split(/\?(.*)/s);
  const query = new URLSearchParams(search);
  const statements = [query.get("query") ?? "", STARTS_AS_SQL.test(body.toString("latin1", 0, 200)) ? `${body}` : ""];
  const acts = statements.filter((text) => STARTS_AS_SQL.test(text)).flatMap((text) => actsOfSql(text));
  if (OVERRIDES.some((name) => name in headers) || query.has("_method")) return { access: "write", acts };
  if (SAFE_METHOD.test(method) && isWhole && body.length === 0) {
    return { access: "read", startsPush: query.get("service") === "git-receive-pack" };
  }
  if (method === "POST" && path.endsWith("/git-receive-pack")) return pushIntent(request);
  if (method === "POST" && asksByPost(path, request)) return { access: "read" };
  const ref = method === "DELETE" ? REMOTE_REF.exec(path)?.[1] : undefined;
  return { access: "write", acts: ref ? [{ kind: "delete-ref", subject: ref }] : acts };
}
