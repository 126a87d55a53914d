// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these strings are shell
import { expect, test } from "vitest";
import { byWildcard, objection, type Rule } from "@/cli/agents/permissions/permission";
import { simpleCommands } from "@/cli/agents/permissions/simple-commands";

const NO_PUSH: Rule[] = [{ decision: "deny", source: "git push", matches: byWildcard("git push *") }];

test.each([
  "case a in a) git push;; esac",
  'echo "$(case a in a) git push;; esac)"',
  "function f { git push; }; f",
  "coproc git push",
  "! time -p git push",
  "$'git' $'\\x70ush'",
  "g\\it pu\\\nsh",
  "diff <(git push) b",
  "echo ${a:-$(git push)}",
  "echo $((1 << 2))\ngit push\n2",
  "echo $(( $(git push) + 1 ))",
  "[[ -n $(git push) ]]",
  "a=(1 $(git push))",
  "cat <<E\n$(git push)\nE",
  "echo `echo \\`git push\\``",
  "time -f %e git push",
  "eval 'sudo git push'",
  "git push\nif",
  "for x (a b) git push",
])("a rule finds its command in %j", (script) => {
  expect(objection(NO_PUSH, script)?.decision).toBe("deny");
});

test("a rule finds its command below more substitutions than the parser follows", () => {
  expect(objection(NO_PUSH, `${"echo $(".repeat(400)}git push${")".repeat(400)}`)?.decision).toBe("deny");
});

test.each([
  "a=(git push)",
  "echo $'it\\'s; git push'",
  "cat <<\\E\n$(git push)\nE",
  "cat <<E\n  E\ngit push\nE",
  "for word in git push; do echo $word; done",
  "echo 'unfinished",
])("a rule does not take text for a command in %j", (script) => {
  expect(objection(NO_PUSH, script)).toBeUndefined();
});

test("files are seen in the redirections of commands and groups, and in a loop's list", () => {
  const commands = simpleCommands('{ cat <"in"; } 2>>log; for f in .env; do : <>both; done');
  expect(commands.flatMap(({ reads }) => reads)).toEqual(["in", "both"]);
  expect(commands.flatMap(({ writes }) => writes)).toEqual(["log", "both"]);
  expect(commands.flatMap(({ words }) => words)).toContain(".env");
});
