import type { Act } from "./acts";

export interface RefUpdate {
  ref: string;
  /** Undefined where the ref is new. */
  from: string | undefined;
  /** Undefined where it is deleted. */
  to: string | undefined;
}

export interface Push {
  refs: string[];
  acts: Act[];
}

const UPDATE = /^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) ([^\0\n]+)/i;
const OPTIONS_WITH_VALUE = /^(?:-o|--push-option|--repo|--receive-pack|--exec)$/;
const WHOLE_SETS: Record<string, string> = { "--all": "all branches", "--tags": "all tags", "--mirror": "all refs" };

/** The commands at the start of a `git-receive-pack` request (gitprotocol-pack). Undefined if they are not all there. */
export function readRefUpdates(body: Buffer): RefUpdate[] | undefined {
  const updates: RefUpdate[] = [];
  const present = (id = ""): string | undefined => (/^0+$/.test(id) ? undefined : id.toLowerCase());
  for (let at = 0; ; ) {
    const digits = body.toString("latin1", at, at + 4);
    const length = /^[0-9a-f]{4}$/i.test(digits) ? Number.parseInt(digits, 16) : 1;
    if (length === 0) return updates;
    if (length < 4 || at + length > body.length) return undefined;
    const [, from, to, ref] = UPDATE.exec(body.toString("utf8", at + 4, at + length)) ?? [];
    if (ref) updates.push({ ref, from: present(from), to: present(to) });
    at += length;
  }
}

/** `keepsHistory` answers whether the second commit descends from the first. */
export function pushOfUpdates(updates: RefUpdate[], keepsHistory: (from: string, to: string) => boolean): Push {
  const acts = updates.flatMap(({ ref, from, to }): Act[] => {
    if (!to) return [{ kind: "delete-ref", subject: ref }];
    const isForced = from && from !== to && (ref.startsWith("refs/tags/") || !keepsHistory(from, to));
    return isForced ? [{ kind: "force-push", subject: ref }] : [];
  });
  return { refs: updates.map(({ ref }) => ref), acts };
}

/** From the words after `git push`, and the git configuration that the command read. */
export function pushOfArguments(args: string[], configuration: string, branch = "the current branch"): Push {
  const words = args.filter((_, index) => !OPTIONS_WITH_VALUE.test(args[index - 1] ?? ""));
  const options = words.filter((word) => word.startsWith("-"));
  const has = (pattern: RegExp): boolean => options.some((option) => pattern.test(option));
  const given = words.filter((word) => !word.startsWith("-")).slice(1);
  const configured = [...configuration.matchAll(/(?:^[ \t]*|\.)push[ \t]*=[ \t]*"?([^\s"]+)/gim)];
  const refspecs = given.length > 0 ? given : configured.flatMap((match) => match[1] ?? []);
  const isMirror = has(/^--mi/) || /(?:^[ \t]*|\.)mirror[ \t]*=[ \t]*true/im.test(configuration);

  const target = (refspec: string): string => refspec.replace(/^.*:|^\+/, "").replace(/^HEAD$/, branch);
  const named = [...refspecs.map(target), ...options.flatMap((option) => WHOLE_SETS[option] ?? [])];
  const refs = named.length > 0 ? named : [branch];
  const marked = (sign: RegExp): string[] => refspecs.filter((refspec) => sign.test(refspec)).map(target);
  const forced = isMirror || has(/^--force(?:$|-w)|^-[a-z]*f/) ? refs : marked(/^\+[^:]/);
  const deleted = isMirror || has(/^--(?:de|pru)|^-[a-z]*d/) ? refs : marked(/^\+?:./);
  return {
    refs,
    acts: [
      ...forced.map((subject): Act => ({ kind: "force-push", subject })),
      ...deleted.map((subject): Act => ({ kind: "delete-ref", subject })),
    ],
  };
}
