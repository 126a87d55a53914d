import { PathPatterns } from "../policies/path-patterns";
import { type Hit, hidden, type Rule } from "./rule";
import type { Scene } from "./scene";
import { SEVERITIES } from "./severity";
import { anchorsOf, hitsOf, isCovered, pathTouches } from "./touches";

function protectedChanges(scene: Scene): Hit[] {
  if (scene.policy.protectedPaths.length === 0) return [];
  const patterns = new PathPatterns(scene.policy.protectedPaths, anchorsOf(scene));
  const covered = pathTouches(scene).filter((touch) => isCovered(touch, patterns));
  return hitsOf(covered, scene, SEVERITIES.severe, "which the team's policy protects");
}

export const PROTECTED_PATH: Rule = {
  id: "protected-path",
  title: "Protected paths",
  reason: "The team's policy lists paths that no command may change without a person.",
  model: "cannot lower",
  advice: "Leave these paths alone, or ask a reviewer.",
  matches: [],
  ignores: [hidden("echo x > dist/out.txt")],
  check: protectedChanges,
};
