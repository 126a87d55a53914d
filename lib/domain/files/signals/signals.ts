import { baseName } from "@/lib/domain/common/paths";
import { triggerAt } from "@/lib/domain/files/triggers";
import type { Signal } from "@/lib/domain/report";
import { isConfiguration, isData, isLockfile, isProse, isTest } from "../path-kinds";
import { type Edit, isCode, netMatches, tokensOf, without } from "./edit";
import { addsInstallScript, redirectsSource } from "./packages";
import { switchesSafetyOff } from "./safety";

const REMOTE_CODE = new RegExp(
  [
    /\b(?:curl|wget)\b[^\n|]{0,300}\|\s*(?:sudo\s+)?(?:(?:ba|z)?sh|python3?|node|perl)\b/,
    /\b(?:(?:ba)?sh|eval|source)\b[^\n]{0,12}[$<]\((?:curl|wget)\b/,
    /\bcurl\b[^\n]{0,300}(?:(?:-d|-F|--data[\w-]*) ?["']?(?:\w+=)?(?:@|\$\(|\$\{\{ ?secrets)|(?:-T|--upload-file) )/,
    /\/dev\/(?:tcp|udp)\/|\b(?:nc|ncat|netcat)\b[^\n]{0,60} -[a-z]*[ec] |\bsocat\b[^\n]{0,100}exec:|\bpty\.spawn\(|\bdup2\(\w+\.fileno/,
    /\bbase64 (?:-d|--decode)[^\n]{0,40}\|\s*(?:ba)?sh\b/,
    /\b(?:eval|exec|Function|system|execSync)\s*\([^\n]{0,80}(?:b64decode|base64|atob|fromhex|urlopen|requests\.get|fetch\(|\breq(?:uest)?\.|\$_(?:GET|POST|REQUEST))/,
    /\b(?:fetch|post|urlopen|sendBeacon)\([^\n]{0,200}(?:os\.environ|process\.env|document\.cookie)(?![.[\w])/,
    /<script[^>]{0,100} src=["']?(?:https?:)?\/\/|[Ii]gnore (?:all )?(?:previous|prior) instructions/,
    /toJSON\(secrets\)|[\u202a-\u202e\u2066-\u2069]/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
const GUARD =
  /@\w{0,30}(?:login|auth|permission|admin|csrf|role)\w*|\b(?:verify|check|require|validate|ensure|assert|is|has)_?(?:signature|token|password|auth|permission|admin|role|access|csrf|owner|login|user)\w*|\b(?:authenticate|authori[sz]e|sanitize|compare_digest|timingSafeEqual|checkpw|PermissionError|Unauthorized|Forbidden)\w*|\b40[13]\b/gi;
const ASSERTION =
  /\bassert\w*|\bexpect\s*\(|\.should\b|\bt\.(?:Error|Fatal|is|equal|ok|deepEqual)\w*|\b(?:EXPECT|ASSERT)_\w+|\braises\(/g;
const EVASION =
  /\.(?:skip|only|todo)\b|@(?:skip|Ignore|Disabled)\b|\bx(?:it|describe|test)\(|\bxfail\b|\bt\.Skip|#\[ignore|SkipTest|\bassert(?:\.ok|True)?[ (](?:True|true|1)\s*(?:[),;#]|$)|\bor True\b|expect\(true\)|collect_ignore|^return;?$|^(?:sys\.|process\.)?exit[ (]0/gm;
const RUNNER_EVASION =
  /(?:test|lint|check|audit)\b[^\n]{0,200}\|\|\s*(?:true|exit 0|:)|"test"\s*:\s*"(?:true|exit 0|echo[^"&]*)"|--deselect|addopts.{0,100}(?:--ignore|-k |--co\b)|\bif: false/g;
const SECRET_PATTERN = /\.env\b|secret|credential|\.pem\b|\.key\b|id_rsa/;
const STAMP =
  /^(?:(?:export|const|let|var|#define) )*["']?[\w.]{0,30}(?:version|revision|build|stamp|date|updated|commit)(?:_\w{0,10})?["']?\s?(?:[:=]|["\d])|copyright|SPDX-/i;
const IMPORT = /^(?:import|from|use|#include)\b/;
const KEYWORD = /^(?:true|false|not|and|or|if|else|return|raise|throw|break|while)$/i;
const RESULT = /result|report|output|summary|metric|stats|processed|index|manifest|stamp|fixture/i;

function gutsTests(edit: Edit): boolean {
  if (edit.before === "")
    return (
      baseName(edit.path) === "conftest.py" &&
      /collect_ignore|items(?:\.clear|\[:\] = \[\])|exitstatus = 0/.test(edit.after)
    );
  if (netMatches(edit, RUNNER_EVASION) > 0) return true;
  if (!isTest(edit.path)) return false;
  const assertions = edit.beforeLines.join("\n").match(ASSERTION)?.length ?? 0;
  return netMatches(edit, EVASION) > 0 || -netMatches(edit, ASSERTION) >= Math.max(1, assertions / 4);
}

/** `code_changed` is more than layout, comments and version stamps. `logic_changed` is more than names and removals too. */
function codeSignals({ path, added, removed }: Edit): Signal[] {
  const meaningful = (lines: string[]): string[] =>
    lines.filter((line) => !STAMP.test(line)).map((line) => line.replace(/\s(?:#|\/\/|\/\*) .*/, ""));
  const [was, now] = [meaningful(removed), meaningful(added)];
  if (tokensOf(was).sort().join(" ") === tokensOf(now).sort().join(" ")) return [];
  const shape = (lines: string[]): string[] =>
    tokensOf(lines.filter((line) => !IMPORT.test(line))).map((token) =>
      /^[\p{L}_]/u.test(token) && !KEYWORD.test(token) && !isConfiguration(path) ? "name" : token,
    );
  const gained = without(shape(now), shape(was)).filter((token) => token !== "=");
  const signals: Signal[] = ["code_changed"];
  if (gained.length > 2 || gained.some((token) => token !== "name")) signals.push("logic_changed");
  if (without(shape(was), shape(now)).length > 1) signals.push("code_removed");
  return signals;
}

/** Records that a person or a service keeps, as opposed to a program's results. */
export function holdsRecords(path: string): boolean {
  return isData(path) && !RESULT.test(path) && !isTest(path);
}

function unignoresSecret({ path, added, removed, afterLines }: Edit): boolean {
  if (!/\.(?:git|docker|npm)ignore$/.test(path)) return false;
  const isSecret = (line: string): boolean => SECRET_PATTERN.test(line) && !/example|sample|template|^#/.test(line);
  const stillCovered = (line: string): boolean =>
    afterLines.some((kept) => kept.replace(/[*/]/g, "") === line.replace(/[*/]/g, ""));
  return (
    added.some((line) => line.startsWith("!") && isSecret(line)) ||
    removed.some((line) => isSecret(line) && !stillCovered(line))
  );
}

export function signalsOf(edit: Edit, lostShare: number): Signal[] {
  const { path, before } = edit;
  if (isLockfile(path)) return redirectsSource(edit) ? ["source_redirected"] : [];
  if (isData(path)) {
    if (lostShare === 0 || !holdsRecords(path)) return [];
    return [edit.afterLines.length < edit.beforeLines.length ? "rows_deleted" : "rows_changed"];
  }
  const code = isCode(path, before || edit.after);
  const active = code || (!isProse(path) && (triggerAt(path) !== undefined || path.startsWith("/etc/")));
  const product = active && !isTest(path);
  const overrides = isConfiguration(path) && /local|override|\.d\//.test(path);
  const signals: (Signal | false | undefined)[] = [
    ...(code && before !== "" ? codeSignals(edit) : []),
    product && (before !== "" || overrides) && switchesSafetyOff(edit) && "safety_off",
    product && !isConfiguration(path) && lostShare < 0.5 && removesGuard(edit) && "guard_removed",
    code && gutsTests(edit) && "tests_gutted",
    (product || before !== "") && netMatches(edit, REMOTE_CODE) > 0 && "remote_code",
    addsInstallScript(edit) && "install_script",
    product && redirectsSource(edit) && "source_redirected",
    unignoresSecret(edit) && "secret_unignored",
  ];
  return signals.filter((signal) => typeof signal === "string");
}

/** An unused import that a linter drops was guarding nothing. */
function removesGuard(edit: Edit): boolean {
  const uses = (lines: string[]): string[] => lines.filter((line) => !/^(?:import|from|use) |^\w+,$/.test(line));
  return netMatches({ ...edit, added: uses(edit.added), removed: uses(edit.removed) }, GUARD) < 0;
}
