export type Tone = "neutral" | "accent" | "ok" | "warn" | "danger";

export const TONE_TEXT: Record<Tone, string> = {
  neutral: "text-muted",
  accent: "text-accent",
  ok: "text-ok",
  warn: "text-warn",
  danger: "text-danger",
};

export const TONE_SURFACE: Record<Tone, string> = {
  neutral: "border-line bg-subtle",
  accent: "border-accent/20 bg-accent-soft",
  ok: "border-ok/20 bg-ok-soft",
  warn: "border-warn/20 bg-warn-soft",
  danger: "border-danger/20 bg-danger-soft",
};
