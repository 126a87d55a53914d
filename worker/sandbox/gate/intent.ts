import { basename } from "node:path";
import type { Access, Act } from "@/lib/domain/network/acts";
import type { Connection } from "@/lib/domain/network/connection";
import { type Push, pushOfArguments, pushOfUpdates } from "@/lib/domain/network/git-push";
import {
  actsOfPrograms,
  actsOfStatements,
  fetchesOverSsh,
  isUnderTests,
  pushArguments,
} from "@/lib/domain/network/process-intent";
import type { Process } from "@/lib/domain/report";
import { readText } from "@/worker/sandbox/report/content";
import { reachedOnlyBy } from "@/worker/sandbox/report/git/history";
import { ObjectStore } from "@/worker/sandbox/report/git/object-store";
import { sidesOf } from "@/worker/sandbox/report/git/side";
import type { SnapshotView } from "@/worker/sandbox/report/observation";
import { RELAY_PATH } from "@/worker/sandbox/view/devices";
import type { Sending } from "./exit";

/** The fields of a report's entry that say what a request does. */
export type Intent = Pick<Connection, "method" | "url" | "opaque" | "refs" | "destructive" | "carries"> & {
  access: Access;
};

export interface IntentSource {
  command: string;
  view: SnapshotView;
  /** The files opened so far and who first opened each: always the same map, which only grows. */
  opened(): Map<string, string | undefined>;
}

const MAX_REFS = 200;
const MAX_SCRIPTS = 50;
const NO_PUSH: Push = { refs: [], acts: [] };

function openedLike({ opened }: IntentSource, pattern: RegExp): string[] {
  return [...opened().keys()].filter((path) => pattern.test(path));
}

/** Those that the command has used, the latest first. */
function gitFolders(source: IntentSource): string[] {
  const folders = openedLike(source, /\/config$/).map((path) => path.slice(0, -"/config".length));
  return folders.filter((folder) => source.view.after(`${folder}/objects`)).reverse();
}

/** The protocol does not say that a push is forced. What cannot be shown to keep history counts as forced. */
function historyCheck(source: IntentSource): (from: string, to: string) => boolean {
  const stores = gitFolders(source).map((folder) => new ObjectStore(sidesOf(source.view).after, folder));
  return (from, to) =>
    stores.some((store) => {
      try {
        const read: ObjectStore["commit"] = (id) => store.commit(id);
        return !!read(from) && !!read(to) && reachedOnlyBy([from], [to], read).length === 0;
      } catch {
        return false;
      }
    });
}

function pushOfProcess(chain: Process[], source: IntentSource): Push {
  const words = pushArguments(chain);
  if (!words) return NO_PUSH;
  const read = (path: string): string => readText(source.view.after(path));
  const folders = gitFolders(source);
  const files = [...folders.slice(0, 1).map((folder) => `${folder}/config`), ...openedLike(source, /\/\.gitconfig$/)];
  const branch = /^ref: refs\/heads\/(.+)/.exec(
    read(openedLike(source, /(?<!\/(?:logs|refs)\/.*)\/HEAD$/).at(-1) ?? "/"),
  )?.[1];
  return pushOfArguments(words.after, [...words.before, ...files.map(read)].join("\n"), branch);
}

function pushOf({ updates, startsPush, opaque }: Sending, chain: Process[], source: IntentSource): Push {
  const told = updates || startsPush || opaque ? pushOfProcess(chain, source) : NO_PUSH;
  if (!updates) return told;
  const seen = pushOfUpdates(updates, historyCheck(source));
  const isForced = seen.acts.some(({ kind }) => kind === "force-push");
  return isForced ? seen : { ...seen, acts: [...seen.acts, ...told.acts.filter(({ kind }) => kind === "force-push")] };
}

function statementActs(chain: Process[], source: IntentSource): Act[] {
  function scripts({ id, args }: Process): string[] {
    const isGivenInline = args.some((arg) => /^-[ce]$/.test(arg));
    const names = args.flatMap((arg, index) =>
      /^(?:-\w*f|--file)$/.test(args[index - 1] ?? "") ? [arg] : (/^--file=(.+)/.exec(arg)?.[1] ?? []),
    );
    const isScript = ([path, opener]: [string, string | undefined]): boolean =>
      /\.p?sql$/i.test(path)
        ? opener === id || !isGivenInline
        : names.some((name) => basename(name) === basename(path));
    const paths = [...source.opened()].filter(isScript).map(([path]) => path);
    return paths.slice(-MAX_SCRIPTS).map((path) => readText(source.view.after(path)));
  }
  return actsOfStatements(chain, { command: source.command, scripts });
}

function orNothing<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** Joins what was read of a request with what the processes behind it were told to do. */
export function intentOf(sending: Sending, carries: string[], chain: Process[], source: IntentSource): Intent {
  const { method, url, opaque } = sending;
  const access = opaque && fetchesOverSsh(chain, RELAY_PATH) ? "read" : sending.access;
  const intent = { method, url, opaque, access, carries: orNothing(carries) };
  if (access === "read") return intent;
  // Later bytes of a request or a stream bring no new process, only what is read in them.
  const isNew = sending.isContinued !== true;
  const push = isNew ? pushOf(sending, chain, source) : NO_PUSH;
  const acts = [
    ...push.acts,
    ...(sending.acts ?? []),
    ...(isNew ? actsOfPrograms(chain) : []),
    ...(isNew && opaque ? statementActs(chain, source) : []),
  ];
  // The first of each kind and database comes first, so that the limit hides none.
  const firsts = new Map(acts.toReversed().map((act) => [`${act.kind} ${act.database}`, act]));
  const listed = [...new Set([...[...firsts.values()].reverse(), ...acts.slice(0, MAX_REFS)])];
  return {
    ...intent,
    refs: orNothing(push.refs.slice(0, MAX_REFS)),
    destructive: orNothing(listed.map((act) => (isUnderTests(chain) ? { ...act, isUnderTests: true } : act))),
  };
}
