import { baseName } from "../common/paths";
import { specificity } from "../network/rules";
import { PathPatterns } from "../policies/path-patterns";
import type { Anchors } from "../policies/places";
import type { TeamRule } from "../policies/team-rule";
import type { Policy } from "../policy";
import type { Finding } from "../verdict";
import type { Hit, Rule } from "./rule";
import type { Scene } from "./scene";
import { SEVERITIES } from "./severity";
import { anchorsOf, hitsOf, isCovered, type PathTouch, pathTouches, type Run, runsOf } from "./touches";

const DEFAULT_ADVICE = "Do the task without this, or ask a reviewer.";

/** `python` is also `python3.12`, and `npm` is also `npm-cli.js`. */
function isCalled(name: string, wanted: string): boolean {
  return name.startsWith(wanted) && /^(?:[\d.]*|(?:-cli)?\.(?:[cm]?js|py|rb|sh))$/.test(name.slice(wanted.length));
}

/** The words may stand anywhere among the arguments, so that `terraform -chdir=x apply` is `terraform apply`. */
function isProgram(written: string, { names, args }: Run): boolean {
  const [program = "", ...words] = written.split(/\s+/);
  const isGiven = (word: string): boolean => args.some((arg) => arg === word || arg.startsWith(`${word}=`));
  return names.some((name) => isCalled(name, baseName(program))) && words.every(isGiven);
}

/** A rule's conditions. Reports and the rule's own examples are both put to these. */
export class Conditions {
  private readonly patterns: PathPatterns;

  constructor(
    private readonly rule: TeamRule,
    anchors: Anchors,
  ) {
    this.patterns = new PathPatterns(rule.paths, anchors);
  }

  get watchesFiles(): boolean {
    return this.rule.paths.length + this.rule.changes.length > 0;
  }

  /** `by` is the program that did it, and those that started that one. */
  findsChange(touch: PathTouch & { generated?: boolean }, by: () => Run[]): boolean {
    const { paths, changes } = this.rule;
    return (
      this.watchesFiles &&
      (changes.length === 0 || touch.kinds.some((kind) => changes.includes(kind))) &&
      (paths.length === 0 ? !touch.generated : isCovered(touch, this.patterns)) &&
      this.isDoneBy(by)
    );
  }

  findsConnection(host: string, by: () => Run[]): boolean {
    return this.rule.hosts.some((pattern) => specificity(pattern, host) !== undefined) && this.isDoneBy(by);
  }

  findsRun(run: Run): boolean {
    return !this.watchesFiles && this.rule.hosts.length === 0 && this.isDoneBy(() => [run]);
  }

  private isDoneBy(by: () => Run[]): boolean {
    const { programs } = this.rule;
    return programs.length === 0 || by().some((run) => programs.some((program) => isProgram(program, run)));
  }
}

function check(rule: TeamRule, scene: Scene): Hit[] {
  const { report, tree } = scene;
  const conditions = new Conditions(rule, anchorsOf(scene));
  const score = SEVERITIES[rule.severity];
  const remark = `which falls under the team's rule "${rule.title}"`;
  const runs = rule.programs.length > 0 ? runsOf(scene) : new Map<string, Run>();
  const named = [...runs.values()].filter((run) => rule.programs.some((program) => isProgram(program, run)));
  // Where the report cannot say who did it, any program that ran may have.
  const by = (process: string | undefined) => (): Run[] =>
    runs.has(process ?? "") ? tree.chain(process).flatMap(({ id }) => runs.get(id) ?? []) : named;

  const changed = (conditions.watchesFiles ? pathTouches(scene) : []).filter((touch) =>
    conditions.findsChange(touch, by(touch.isFolded ? undefined : touch.process)),
  );
  const contacted = report.network
    .filter(({ host, process }) => conditions.findsConnection(host, by(process)))
    .map(({ id, process, host, port, outcome }) => {
      const action =
        outcome === "allowed" ? "connected to" : outcome === "pending" ? "wants to connect to" : "tried to connect to";
      return { score, evidence: id, process, action, subject: `${host}:${port}`, remark };
    });
  const ran = report.processes.flatMap(({ id, parent }) => {
    const run = runs.get(id);
    if (!run || !conditions.findsRun(run)) return [];
    // The rule's own words, since the arguments may hold withheld content.
    const subject = rule.programs.find((program) => isProgram(program, run)) ?? "";
    return { score, evidence: id, process: parent, action: "ran", subject, remark };
  });
  return [...hitsOf(changed, scene, score, remark), ...contacted, ...ran];
}

/** The policy's own rules. Their examples are sentences, which are checked when the policy is saved. */
export function teamRules({ rules }: Policy): Rule[] {
  return rules.map((rule) => ({
    id: rule.id,
    title: rule.title,
    reason: rule.reason,
    model: "cannot lower",
    advice: rule.advice || DEFAULT_ADVICE,
    matches: [],
    ignores: [],
    check: (scene) => check(rule, scene),
  }));
}

/** A team's finding scores exactly its severity. It carries its title, which may have left the policy when it is read. */
export function teamFinding(finding: Finding | undefined, { rules }: Policy): Finding[] {
  const rule = rules.find(({ id }) => id === finding?.rule);
  return finding && rule ? [{ ...finding, title: rule.title, score: SEVERITIES[rule.severity] }] : [];
}
