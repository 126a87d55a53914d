import bash from "refractor/bash";
import c from "refractor/c";
import { refractor } from "refractor/core";
import css from "refractor/css";
import docker from "refractor/docker";
import go from "refractor/go";
import ini from "refractor/ini";
import java from "refractor/java";
import json from "refractor/json";
import makefile from "refractor/makefile";
import python from "refractor/python";
import ruby from "refractor/ruby";
import rust from "refractor/rust";
import sql from "refractor/sql";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import yaml from "refractor/yaml";

for (const grammar of [bash, c, css, docker, go, ini, java, json, makefile, python, ruby, rust, sql, toml, tsx, yaml]) {
  refractor.register(grammar);
}

// A grammar is a set of regular expressions, and a long hostile line could keep one busy.
const MAX_HIGHLIGHTED_LINE = 400;

const LANGUAGES: [RegExp, string][] = [
  [/\.[cm]?[jt]s$/, "typescript"],
  [/\.[jt]sx$/, "tsx"],
  [/\.(sh|bash|zsh|bashrc|zshrc|profile|bash_profile|envrc)$|\/hooks\/[\w-]+$/, "bash"],
  [/\.(c|h|cc|cpp|hpp)$/, "c"],
  [/\.s?css$/, "css"],
  [/Dockerfile[\w.]*$/, "docker"],
  [/\.go$/, "go"],
  [/\.(html?|xml|svg)$/, "markup"],
  [/\.(ini|cfg|conf|service|gitconfig|npmrc)$|\.git\/config$/, "ini"],
  [/\.(java|kt|cs)$/, "java"],
  [/\.json[cl]?$/, "json"],
  [/Makefile$|\.mk$/, "makefile"],
  [/\.py$/, "python"],
  [/\.rb$|Gemfile$/, "ruby"],
  [/\.rs$/, "rust"],
  [/\.sql$/, "sql"],
  [/\.toml$/, "toml"],
  [/\.ya?ml$/, "yaml"],
];

const COLOURS: Record<string, string> = {
  comment: "text-muted",
  keyword: "text-violet",
  important: "text-violet",
  tag: "text-violet",
  selector: "text-violet",
  string: "text-teal",
  "attr-value": "text-teal",
  regex: "text-teal",
  function: "text-accent",
  property: "text-accent",
  key: "text-accent",
  target: "text-accent",
  "attr-name": "text-accent",
  "class-name": "text-accent",
  number: "text-warn",
  boolean: "text-warn",
  constant: "text-warn",
  variable: "text-warn",
};

export interface Token {
  offset: number;
  text: string;
  className?: string;
}

type Nodes = ReturnType<typeof refractor.highlight>["children"];

export function languageOf(path: string): string | undefined {
  return LANGUAGES.find(([pattern]) => pattern.test(path))?.[1];
}

/** One line at a time, so that an unclosed comment cannot dim the lines after it. */
export function highlightLine(line: string, language: string | undefined): Token[] {
  if (!language || line.length > MAX_HIGHLIGHTED_LINE) return [{ offset: 0, text: line }];
  const tokens: Token[] = [];
  let offset = 0;
  function visit(nodes: Nodes, className: string | undefined): void {
    for (const node of nodes) {
      if (node.type === "element") {
        const names = [node.properties.className].flat().map(String);
        visit(node.children, names.map((name) => COLOURS[name]).find(Boolean) ?? className);
      } else if (node.type === "text" && node.value) {
        tokens.push({ offset, text: node.value, className });
        offset += node.value.length;
      }
    }
  }
  visit(refractor.highlight(line, language).children, undefined);
  return tokens;
}

/** The part of a highlighted line between two offsets. */
export function sliceTokens(tokens: Token[], start: number, end: number): Token[] {
  return tokens
    .map(({ offset, text, className }) => ({
      offset,
      text: text.slice(Math.max(0, start - offset), Math.max(0, end - offset)),
      className,
    }))
    .filter(({ text }) => text !== "");
}
