"use client";

import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "@/components/ui/button";
import { THEMES, type Theme } from "./theme";

const ICONS = { system: Monitor, light: Sun, dark: Moon };

export function ThemeButton({ initial, save }: { initial: Theme; save: (theme: Theme) => Promise<void> }): ReactNode {
  const [theme, setTheme] = useState(initial);
  const next = THEMES[THEMES.indexOf(theme) + 1] ?? THEMES[0];
  const label = `Theme: ${theme}. Switch to ${next}`;
  const Icon = ICONS[theme];
  function choose(): Promise<void> {
    setTheme(next);
    document.documentElement.dataset.theme = next;
    return save(next);
  }
  return (
    <Button variant="ghost" size="icon" aria-label={label} title={label} onClick={choose}>
      <Icon />
    </Button>
  );
}
