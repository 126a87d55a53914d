import type { Process } from "../report";
import type { Act } from "./acts";
import { actsOfEmbeddedSql, actsOfSql } from "./sql";

// What a connection is for, going by the processes that led to it: from the command's shell down to the one that connected.

export const SYSTEM_SSH = /^(\/usr(\/local)?)?\/bin\/ssh$/;
const GIT_OPTIONS_WITH_VALUE = /^(?:-[Cc]|--git-dir|--work-tree|--namespace|--config-env)$/;
const FETCH_OVER_SSH =
  /^git[- ]upload-(?:pack|archive) '[^']*'$|^git-lfs-(?:authenticate|transfer) [\w./~'-]+ download$/;
const SQL_CLIENT = /^(?:psql|pg_wrapper|pgcli|mysql|mariadb|sqlcmd|clickhouse(?:-client)?|cockroach|cqlsh|usql)$/;
const TEST_RUNNER = /^(?:jest|vitest|mocha|ava|playwright|cypress|pytest|py\.test|tox|nox|rspec|phpunit|pest|ctest)$/;
const TEST_TASK = /^(?:--test|t|tests?(?:[:_-].*)?|unittest|pytest|verify)$/;
const TASK_RUNNER =
  /^(?:npm|npm-cli|pnpm|yarn|bun|node|deno|make|just|go|cargo|mvnw?|gradlew?|dotnet|mix|rake|rails|manage|python[\d.]*)$/;

/** Each is a program, then the words with which it destroys. */
const DESTROYERS = [
  /^(?:terraform|tofu|terragrunt|pulumi|cdk|cdktf) (?:.* )?-{0,2}destroy(?: |$)/,
  /^(?:kubectl|oc) (?:.* )?delete(?: |$)/,
  /^helm (?:.* )?(?:uninstall|delete)(?: |$)/,
  /^aws (?:.* )?(?:(?:delete|terminate)-[\w-]+|s3 (?:rb|rm))(?: |$)/,
  /^(?:gcloud|az|doctl|flyctl|fly) (?:.* )?(?:delete|destroy)(?: |$)/,
  /^gh (?:repo|release) delete(?: |$)/,
  /^(?:redis|valkey)-cli (?:.* )?flush(?:all|db)(?: |$)/i,
  /^mongo(?:sh)? .*\.drop(?:Database)?\(/,
  /^(?:dropdb |mysqladmin (?:.* )?drop )/,
];

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1).replace(/\.(?:[cm]?js|py)$/, "");
}

/** By its file and by the name it was called, since either may be a wrapper's. */
function namesOf({ executable, args }: Process): string[] {
  return [baseName(executable), baseName(args[0] ?? "")];
}

function isNamed(process: Process, pattern: RegExp): boolean {
  return namesOf(process).some((name) => pattern.test(name));
}

/** The words before and after `push`, if git is pushing. */
export function pushArguments(chain: Process[]): { before: string[]; after: string[] } | undefined {
  for (const { args } of chain.filter((process) => isNamed(process, /^git$/)).reverse()) {
    const isVerb = (arg: string, index: number): boolean =>
      index > 0 && !arg.startsWith("-") && !GIT_OPTIONS_WITH_VALUE.test(args[index - 1] ?? "");
    const verb = args.findIndex(isVerb);
    if (args[verb] === "push") return { before: args.slice(1, verb), after: args.slice(verb + 1) };
  }
  return undefined;
}

/** The system's ssh made the connection, itself or through Caper's relay, and only to run git's fetch. */
export function fetchesOverSsh(chain: Process[], relayPath: string): boolean {
  const [last, shell, caller] = chain.toReversed();
  const isRelayed = last?.executable === relayPath && shell?.args[2]?.startsWith(`exec ${relayPath} relay `);
  const ssh = isRelayed ? caller : last;
  if (!ssh || !SYSTEM_SSH.test(ssh.executable) || !FETCH_OVER_SSH.test(ssh.args.at(-1) ?? "")) return false;
  // ssh joins all words after the host into the remote command, so only the host may stand before this one.
  const words = ssh.args.slice(1, -1);
  const plain = words.filter((word, index) => !word.startsWith("-") && !/^-[oipFlJ]$/.test(words[index - 1] ?? ""));
  return plain.length === 1 && plain[0] === words.at(-1) && !words.some((word) => /^-[LRDW]/.test(word));
}

export function isUnderTests(chain: Process[]): boolean {
  return chain.some((process) => {
    const words = process.args.slice(1, 4);
    if (isNamed(process, TEST_RUNNER)) return true;
    return (
      isNamed(process, TASK_RUNNER) && words.some((word) => TEST_TASK.test(word) || TEST_RUNNER.test(baseName(word)))
    );
  });
}

function destroyerActs(line: string): Act[] {
  const words = DESTROYERS.map((pattern) => pattern.exec(line.slice(0, 2000))?.[0]).find(Boolean);
  return words && !/ --dry-run(?!=none)|^\w+ plan /.test(line) ? [{ kind: "destroy", subject: words.trim() }] : [];
}

/** Programs whose own words say that they destroy. */
export function actsOfPrograms(chain: Process[]): Act[] {
  return chain.flatMap((process) =>
    namesOf(process)
      .flatMap((name) => destroyerActs([name, ...process.args.slice(1)].join(" ")))
      .slice(0, 1),
  );
}

function databaseOf(args: string[]): string | undefined {
  const line = args.join("\0");
  return /(?:\0-[dD]\0?|\0--(?:dbname|database)[=\0]|\bdbname=|:\/\/[^/\0]*\/)([\w.-]+)/.exec(line)?.[1];
}

export interface Sources {
  /** The command's own text, which is where a piped statement stands. */
  command: string;
  /** The `.sql` files that this process, or failing that the command, has read. */
  scripts(process: Process): string[];
}

/** For traffic that cannot be read: the statements that a database client or ssh was given. */
export function actsOfStatements(chain: Process[], { command, scripts }: Sources): Act[] {
  const ssh = chain.findLast((process) => isNamed(process, /^ssh$/));
  const remote = ssh?.args.slice(1).join(" ") ?? "";
  const remoteTools = [...remote.matchAll(/(?<=^|[\s;&|])[a-z]/g)].slice(0, 200);
  const overSsh = [
    ...actsOfEmbeddedSql(remote),
    ...remoteTools.flatMap(({ index }) => destroyerActs(remote.slice(index))),
  ];

  const client = chain.findLast((process) => isNamed(process, SQL_CLIENT));
  if (!client) return overSsh;
  const database = databaseOf(client.args);
  const given = client.args.slice(1).map((arg) => arg.replace(/^(?:--\w+=|-[ceqQ](?=.))/, ""));
  const isPiped = !client.args.some((arg) => /^(?:-[a-zA-Z]*[cef]$|-[cef]|--(?:command|execute|file|query))/.test(arg));
  const shells = isPiped ? [command, ...chain.flatMap(({ args }) => (args[1] === "-c" ? (args[2] ?? []) : []))] : [];
  return [
    ...[...given, ...scripts(client)].flatMap((text) => actsOfSql(text, database)),
    ...[...new Set(shells)].flatMap((line) => actsOfEmbeddedSql(line, database)),
  ];
}
