import Anser from "anser";
import clsx from "clsx";
import type { Token } from "./highlight";

// Black, white and backgrounds are left out: with them, or with "conceal", output could hide itself.
const COLOURS = [
  undefined,
  "text-danger",
  "text-ok",
  "text-warn",
  "text-accent",
  "text-violet",
  "text-teal",
  undefined,
];
const NAMES = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const DECORATIONS: Record<string, string> = { bold: "font-semibold", italic: "italic", underline: "underline" };

const ESCAPE = "\x1b";
const NOT_A_COLOUR = new RegExp(`${ESCAPE}(?!\\[[0-9;]*m)`, "g");

/** The nearest of the eight terminal colours, whose number has a bit each for red, green and blue. */
function nearest(channels: number[]): number {
  const middle = (Math.max(...channels) + Math.min(...channels)) / 2;
  return channels.reduce((number, channel, bit) => number + (channel > middle ? 2 ** bit : 0), 0);
}

function colourOf({ fg, fg_truecolor }: Anser.AnserJsonEntry): string | undefined {
  if (!fg) return undefined;
  if (fg === "ansi-truecolor") return COLOURS[nearest(fg_truecolor.split(",").map(Number))];
  const cube = Number(/^ansi-palette-(\d+)$/.exec(fg)?.[1]) - 16;
  if (cube < 216) return COLOURS[nearest([Math.floor(cube / 36), Math.floor(cube / 6) % 6, cube % 6])];
  return COLOURS[NAMES.findIndex((name) => fg.endsWith(name))];
}

/** Colours become theme colours. Every other escape, such as one that erases a line, stays on screen as text. */
export function ansiTokens(text: string): Token[] {
  let offset = 0;
  return Anser.ansiToJson(text.replace(NOT_A_COLOUR, "␛"), { use_classes: true, remove_empty: true }).map((entry) => {
    offset += entry.content.length;
    const className = clsx(
      colourOf(entry),
      entry.decorations.map((name) => DECORATIONS[name]),
    );
    return { offset: offset - entry.content.length, text: entry.content, className: className || undefined };
  });
}
