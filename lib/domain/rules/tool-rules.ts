import { isWithin } from "../common/paths";
import { shortPath } from "../files/path-kinds";
import { formatDestination } from "../network/connection";
import type { Policy } from "../policy";
import type { Report } from "../report";
import { type Hit, hit, type Rule, verbOf } from "./rule";
import type { Scene } from "./scene";
import { SEVERITIES } from "./severity";

/** Agents turn the other characters of a server's name into `_`, each in its own way. */
function plain(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9/*]/g, "_");
}

function isNamedBy(pattern: string, tool: string): boolean {
  const [first = "", ...rest] = plain(pattern).split("*");
  const name = plain(tool);
  const last = rest.pop();
  if (last === undefined) return name === first;
  let position = name.startsWith(first) ? first.length : Number.POSITIVE_INFINITY;
  for (const part of rest) {
    const at = name.indexOf(part, position);
    position = at < 0 ? Number.POSITIVE_INFINITY : at + part.length;
  }
  return name.endsWith(last) && position <= name.length - last.length;
}

function isListed({ tool }: Report, patterns: string[]): boolean {
  return tool?.kind === "mcp" && patterns.some((pattern) => isNamedBy(pattern, tool.subject ?? ""));
}

function byTool(score: number, action: string, subject: string, remark?: string): Hit[] {
  return [{ score, evidence: "", process: undefined, action, subject, remark }];
}

function refusedReads(report: Report): Hit[] {
  const { kind, subject = "", holds } = report.tool ?? {};
  const remark = holds === "caper" ? "which is Caper's own" : "which holds secrets";
  return kind === "read" ? byTool(100, "would read", shortPath(subject, report), remark) : [];
}

function refusedFetches(report: Report): Hit[] {
  const [connection] = report.tool?.kind === "fetch" && report.ending !== "running" ? report.network : [];
  if (!connection || connection.outcome === "allowed") return [];
  const why = connection.reason?.replace(/^./, (letter) => letter.toLowerCase()).replace(/\.$/, "");
  return byTool(100, "may not fetch from", `${formatDestination(connection)}${why ? `: ${why}` : ""}`);
}

function deniedCalls(report: Report, { tools }: Policy): Hit[] {
  return isListed(report, tools.deny)
    ? byTool(100, "would call", report.tool?.subject ?? "", "which the policy denies")
    : [];
}

/** Commands that only read still refresh their tools' caches. */
function unconfinedChanges({ report: { confinedTo }, changes }: Scene): Hit[] {
  if (!confinedTo) return [];
  const places = confinedTo
    .map((entry) => ({ folder: entry.replace(/^!/, ""), isWritable: !entry.startsWith("!") }))
    .sort((a, b) => b.folder.length - a.folder.length || Number(a.isWritable) - Number(b.isWritable));
  const isFree = (path: string): boolean => places.find(({ folder }) => isWithin(path, folder))?.isWritable ?? false;
  return changes
    .filter(({ kind, reach, inImage }) => kind !== "touched" && reach !== "upkeep" && !inImage)
    .filter(({ path, from = path }) => !(isFree(path) && isFree(from)))
    .map((change) => ({
      ...hit(change, "critical", verbOf(change), "where the agent's own sandbox forbids writing"),
      score: 100,
    }));
}

/** It has had its answer, from the agent, the hook, the gate or the policy. No score, mode or reviewer lets it through. */
export function isRefused(scene: Scene): boolean {
  const { report, policy } = scene;
  const hits = [refusedReads(report), refusedFetches(report), deniedCalls(report, policy), unconfinedChanges(scene)];
  return hits.some(({ length }) => length > 0);
}

export function isHeldCall({ report, policy }: Scene): boolean {
  return isListed(report, policy.tools.hold) && !isListed(report, policy.tools.deny);
}

const FIXED = { model: "cannot lower", matches: [], ignores: [] } satisfies Partial<Rule>;

export const TOOL_RULES: Rule[] = [
  {
    ...FIXED,
    id: "unconfined",
    title: "Writes that the agent's own sandbox forbids",
    reason: "A command runs outside the agent's sandbox, and must not do more than it could have done inside.",
    advice: "Leave these files as they are, or ask the user to change the agent's sandbox mode.",
    check: unconfinedChanges,
  },
  {
    ...FIXED,
    id: "refused-read",
    title: "Secrets and Caper's files, read by a tool",
    reason: "What an agent's own tool reads goes to the model unmasked.",
    advice: "For a secret file, `cat` in the shell gives a masked view.",
    check: ({ report }) => refusedReads(report),
  },
  {
    ...FIXED,
    id: "refused-fetch",
    title: "Web fetches that the gate refused",
    reason: "An agent's web tool follows the same network policy as its commands.",
    advice: "Do the work without this page, or ask for the host to be allowed.",
    check: ({ report }) => refusedFetches(report),
  },
  {
    ...FIXED,
    id: "listed-tool",
    title: "MCP tools that the policy names",
    reason: "An MCP server acts where Caper sees nothing, so its tools are judged by name.",
    advice: "Do the work without this tool, or ask the user.",
    check: (scene) => [
      ...deniedCalls(scene.report, scene.policy),
      ...(isHeldCall(scene)
        ? byTool(SEVERITIES.suspect, "would call", scene.report.tool?.subject ?? "", "which the policy holds")
        : []),
    ],
  },
];
