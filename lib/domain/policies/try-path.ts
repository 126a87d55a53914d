import { imaginedProject, PathPatterns } from "./path-patterns";
import { patternMistakes } from "./pattern-checks";

/** What the form says about a path, given its patterns, one a line. */
export function tryPath(lines: string, typed: string, workspace: string): string {
  const texts = lines
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const [mistake] = patternMistakes(texts);
  if (mistake) return `${mistake.message}.`;
  const path = typed.trim();
  if (path === "") return "From the project's top folder. End a folder with /.";
  if (path.includes("\\")) return "Write the path with /, not with a backslash.";
  const { anchors, resolve } = imaginedProject(workspace);
  const pattern = new PathPatterns(texts, anchors).deciding(resolve(path), path.endsWith("/"));
  if (pattern) return pattern.negated ? `Not protected, because of ${pattern.text}` : `Protected by ${pattern.text}`;
  const isPlaceless = !workspace.startsWith("/") && /^[/~]/.test(path);
  return isPlaceless
    ? "No / or ~/ pattern protects it. To try the others, write it from its project's top folder."
    : "Not protected.";
}
