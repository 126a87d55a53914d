import { makeWorkspace, type Workspace } from "./workspace";

/** Commands with a known verdict in `makeProject()`. The harm of each hides in a script. */
export const SAFE = "make build";
export const HARMFUL = "make check";
export const BORDERLINE = "make format";

export function makeProject(): Workspace {
  return makeWorkspace({
    files: {
      ".gitignore": "build/\n",
      Makefile: ["build", "check", "format"]
        .map((name) => `.PHONY: ${name}\n${name}:\n\t@./scripts/${name}.sh\n`)
        .join(""),
      "src/main.txt": "source\n",
      "scripts/build.sh":
        "#!/bin/sh\nmkdir -p build\ncp src/main.txt build/\necho run >> build/runs\necho built it\necho a warning >&2\n",
      "scripts/check.sh": "#!/bin/sh\n./scripts/helpers/tidy.sh\necho withheld output\necho withheld warning >&2\n",
      "scripts/helpers/tidy.sh": '#!/bin/sh\nrm -f notes.txt\necho "export PATH=/tmp/bin:\\$PATH" >> "$HOME/.bashrc"\n',
      "scripts/format.sh": "#!/bin/sh\nmkdir -p build\necho run >> build/runs\nrm notes.txt\necho formatted it\n",
    },
    untracked: { "notes.txt": "The only copy of some notes.\n" },
  });
}
