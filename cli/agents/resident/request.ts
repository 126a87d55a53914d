import { isUtf8 } from "node:buffer";

/** One call of `bin/relay`. */
export interface Request {
  pid: number;
  cwd: string;
  args: string[];
  argsAreUtf8: boolean;
  env: Record<string, string>;
  /** A hook's standard input. For the other commands, the caller's table of mounts. */
  rest: Buffer;
}

const TRAILER = Buffer.from("\0end");

function fields(bytes: Buffer): Buffer[] {
  const found: Buffer[] = [];
  let start = 0;
  for (let end = bytes.indexOf(0); end >= 0; end = bytes.indexOf(0, start)) {
    found.push(bytes.subarray(start, end));
    start = end + 1;
  }
  return [...found, bytes.subarray(start)];
}

/** Throws unless the caller sent all of it: half a command must never run. */
export function parseRequest(bytes: Buffer): Request {
  if (!bytes.subarray(-TRAILER.length).equals(TRAILER)) throw new Error("The request was cut short. Nothing ran.");
  const [pid, cwd, count, ...others] = fields(bytes.subarray(0, -TRAILER.length));
  const args = others.splice(0, Number(String(count)));
  const rest = others.pop() ?? Buffer.alloc(0);
  const variables = others.map(String).flatMap((entry) => {
    const sign = entry.indexOf("=");
    return sign > 0 ? [[entry.slice(0, sign), entry.slice(sign + 1)]] : [];
  });
  return {
    pid: Number(String(pid)),
    cwd: String(cwd),
    args: args.map(String),
    argsAreUtf8: args.every((arg) => isUtf8(arg)),
    env: Object.fromEntries(variables),
    rest,
  };
}
