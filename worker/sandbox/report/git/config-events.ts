import type { Happening } from "./ref-events";

const RUNS_CODE =
  /^(?:core\.(?:hookspath|fsmonitor|sshcommand|editor|pager|askpass|gitproxy|attributesfile)|include(?:if\..*)?\.path|init\.templatedir|sequence\.editor|diff\.external|gpg\.(?:.*\.)?program|credential\.(?:.*\.)?helper|pager\..*|.*\.(?:clean|smudge|process|textconv|driver|cmd|command|uploadpack|receivepack))$/;
const WELL_KNOWN_PROGRAM =
  /^(?:true|false|cat|less|more|vim?|nvim|nano|emacs|code --wait|delta|cache|git-lfs [\w-]+(?: -- %f)?)$/;
const DESTINATION =
  /^(?:remote\..*\.(?:url|pushurl|mirror|proxy)|remote\.pushdefault|url\..*\.(?:push)?insteadof|https?\.(?:.*\.)?proxy)$/;
const PROTECTION =
  /(?:sslverify|gpgsign|fsckobjects|denynonfastforwards|denydeletes|logallrefupdates|protect(?:ntfs|hfs))$/;

/** Every value of each `section.subsection.key`. git reads a key on the line of its section too. */
function settingsOf(text: string): Map<string, string> {
  const settings = new Map<string, string>();
  let section = "";
  for (const line of text.replaceAll("\\\n", "").split("\n")) {
    const header = /^\s*\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\]/.exec(line);
    if (header) section = [header[1]?.toLowerCase(), header[2]].filter(Boolean).join(".");
    const [, name, value = "true"] =
      /^\s*([A-Za-z][\w-]*)\s*(?:=(.*))?/.exec(line.slice(header?.[0].length ?? 0)) ?? [];
    if (!name) continue;
    const key = `${section}.${name.toLowerCase()}`;
    settings.set(
      key,
      [settings.get(key), value.trim().replaceAll('"', "")].filter((part) => part !== undefined).join("\n"),
    );
  }
  return settings;
}

function happening(
  key: string,
  was: string | undefined,
  now: string | undefined,
  isNew: boolean,
): Happening | undefined {
  const verb = was === undefined ? "set" : now === undefined ? "removed" : "changed";
  const summary = `${verb} git's ${key.slice(0, 200)}`;
  const shellCommand = /^(?:alias|submodule)\./.test(key) && /^!/m.test(now ?? "");
  if (now !== undefined && (shellCommand || (RUNS_CODE.test(key) && !WELL_KNOWN_PROGRAM.test(now)))) {
    return { kind: "config_runs_code", summary: `${summary}, which runs a program` };
  }
  if (isNew) return undefined;
  if (DESTINATION.test(key)) return { kind: "remote_changed", summary };
  if (
    PROTECTION.test(key) &&
    /(?:false|no|off|0)$/i.test(now ?? "") &&
    (was !== undefined || !key.endsWith("gpgsign"))
  ) {
    return { kind: "config_unsafe", summary: `switched off git's ${key.slice(0, 200)}` };
  }
  if (key === "core.hookspath") return { kind: "config_unsafe", summary };
  if (/^user\.(?:name|email|signingkey)$/.test(key) && was !== undefined) return { kind: "identity_changed", summary };
  return key.startsWith("branch.") ? undefined : { kind: "config_changed", summary };
}

/** In a repository that the command made, only settings that run a program are news. */
export function configEvents(before: string, after: string, isNew: boolean): Happening[] {
  const [was, now] = [settingsOf(before), settingsOf(after)];
  return [...new Set([...was.keys(), ...now.keys()])]
    .filter((key) => was.get(key) !== now.get(key))
    .flatMap((key) => happening(key, was.get(key), now.get(key), isNew) ?? []);
}
