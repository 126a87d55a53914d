import fc from "fast-check";
import { expect, test } from "vitest";
import { parseShellState } from "@/worker/sandbox/run/shell-state";
import { damage, edits } from "./damage";
import { ending, fuzz } from "./fuzz";

const STARTED = { KEPT: "1", GONE: "2", "BASH_FUNC_given%%": "() { :; }" };
const LIST = "declare -f greet\ndeclare -fx given\n";
const DEFINITIONS = "greet () \n{ \n    echo $quiet\n}\ngiven () \n{ \n    :\n}\ndeclare -fx given\n";

function dumpOf(list: string, definitions: string): Buffer {
  return Buffer.from(
    `/project\n\0${list}\0${definitions}\0x KEPT=1\0x NEW=a=b\n\0 quiet=é\0x __proto__=p\0x BASH_ENV=e\0`,
  );
}

/** What the next command's plan and `execve` need of it. */
function expectUsable(dump: Buffer): void {
  const state = ending(() => parseShellState(dump, STARTED, STARTED));
  if (!state) return;
  expect(state.cwd).not.toContain("\0");
  for (const [name, value] of Object.entries(state.env)) {
    expect(name).toMatch(/^(?!BASH_ENV$)([A-Za-z_]\w*|BASH_FUNC_[\w.:@+-]+%%)$/);
    expect(value ?? "").not.toContain("\0");
    expect(Buffer.byteLength(`${name}=${value}`)).toBeLessThan(128 * 1024);
    if (name.endsWith("%%") && value !== null) expect(value.slice(0, 3)).toBe("() ");
  }
}

test("the undamaged dump gives its variables and functions", () => {
  expect(parseShellState(dumpOf(LIST, DEFINITIONS), STARTED, STARTED)).toMatchObject({
    cwd: "/project",
    env: { GONE: null, NEW: "a=b\n", quiet: "é", "BASH_FUNC_greet%%": "() { \n    echo $quiet\n}" },
  });
});

fuzz("a damaged dump gives no state, or one that a command can start with", 1000, edits(fc.nat()), (changes) =>
  expectUsable(damage(dumpOf(LIST, DEFINITIONS), changes)),
);

const PIECES = ["\n", " ", "@(", ")", "a | ", "a", "declare -f a\n", "\na () \n", "\ndeclare -f "];
const flood = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 2 })
  .map((pieces) => pieces.join(""))
  .map((piece) => ({ piece, times: Math.floor(1_000_000 / piece.length) }));
fuzz("so does a dump that repeats one piece for a megabyte", 25, fc.tuple(flood, flood), ([list, body]) =>
  expectUsable(dumpOf(LIST + list.piece.repeat(list.times), `${DEFINITIONS}${body.piece.repeat(body.times)}x`)),
);
