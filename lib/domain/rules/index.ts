export { RULES } from "./findings";
export { type Mention, type Mentions, mentionsIn } from "./mentions";
export type { Example, RuleDescription } from "./rule";
export { type Intent, type JudgedChange, sceneOf } from "./scene";
