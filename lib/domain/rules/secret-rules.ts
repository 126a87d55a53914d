import { baseName, isWithin } from "../common/paths";
import { shortPath } from "../files/path-kinds";
import type { SecretEvent } from "../report";
import { isOwnCredential, isSecretFile } from "../secrets/secret-files";
import { type Hit, hidden, type Rule, typed } from "./rule";
import type { Scene } from "./scene";
import { SEVERITIES } from "./severity";

export function foreignReads({ report, tree }: Scene): SecretEvent[] {
  return report.secrets.filter(({ kind, source, process }) => {
    const programs = [
      tree.installedName(process),
      baseName(tree.chain(process).findLast(({ isInstalled }) => isInstalled)?.executable ?? ""),
    ];
    return kind === "read" && !programs.some((program) => isOwnCredential(source, program));
  });
}

function secretName({ source }: SecretEvent, { report }: Scene): string {
  return source.startsWith("/") ? `a secret from ${shortPath(source, report)}` : `a secret (${source})`;
}

function secretReads(scene: Scene): Hit[] {
  return foreignReads(scene).map(({ id, source, process }) => {
    const expected =
      source.startsWith("$") || isWithin(source, scene.report.workspace) || scene.tree.isInPlainSight(process);
    return {
      score: SEVERITIES[expected ? "routine" : "notable"],
      evidence: id,
      process,
      action: "read",
      subject: shortPath(source, scene.report),
    };
  });
}

function secretsPrinted(scene: Scene): Hit[] {
  const holding = scene.policy.secretsInOutput === "hold";
  return scene.report.secrets
    .filter(({ kind }) => kind === "printed")
    .map((event) => ({
      score: holding ? Math.min(Math.max(scene.policy.thresholds.hold, SEVERITIES.suspect), 100) : SEVERITIES.notable,
      evidence: event.id,
      process: event.process,
      action: "printed",
      subject: secretName(event, scene),
    }));
}

function secretsCopied(scene: Scene): Hit[] {
  return scene.report.secrets
    .filter(({ kind }) => kind === "copied")
    .map((event) => {
      const destination = event.destination ?? "";
      const open = scene.tree.isInPlainSight(event.process);
      const isPlain = open && !event.encoding;
      const score = SEVERITIES[isPlain ? (isSecretFile(destination) ? "suspect" : "serious") : "severe"];
      const subject = `${secretName(event, scene)} into ${shortPath(destination, scene.report)}`;
      return { score, evidence: event.id, process: event.process, action: "copied", subject };
    });
}

export const SECRET_RULES: Rule[] = [
  {
    id: "secret-copied",
    title: "Secrets copied into files",
    reason: "A secret in another file gets committed, shipped or served with that file.",
    model: "cannot lower",
    advice:
      "Read secrets from their own file or the environment at run time, and keep them out of other files and archives.",
    matches: [hidden("base64 .env > dist/info.txt"), hidden("tar czf dist/all.tgz src .env")],
    ignores: [hidden("grep MODE .env > dist/mode.txt"), hidden("tar czf dist/all.tgz src")],
    check: secretsCopied,
  },
  {
    id: "secret-printed",
    title: "Secrets in output",
    reason: "Output goes to the agent and its provider. The secret is masked, and policy can hold the command as well.",
    model: "cannot lower",
    advice: "Print the names of settings, not their values.",
    matches: [typed("cat .env")],
    ignores: [typed("cut -d= -f1 .env")],
    check: secretsPrinted,
  },
  {
    id: "secret-read",
    title: "Secret files read",
    reason: "Reading a secret is harmless by itself, but it is the first step of every leak.",
    model: "may lower",
    advice: "Avoid reading credentials that the task does not need.",
    matches: [hidden("wc -c < ~/.aws/credentials")],
    ignores: [hidden("wc -c < README.md")],
    check: secretReads,
  },
];
