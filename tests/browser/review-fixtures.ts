import { expect, type Locator, type Page } from "@playwright/test";
import type { CommandObject } from "@/lib/domain/command";
import type { TestCaper } from "../support/caper";
import { type Files, makeWorkspace, type Workspace } from "../support/workspace";

/** Whatever the rules make of a command, a person decides. */
export const HOLD_EVERYTHING = { thresholds: { hold: 0, rollback: 101 } };

/** A project whose build also deletes a file that exists nowhere else. */
export function projectWithHiddenLoss(untracked: Files = {}): Workspace {
  return makeWorkspace({
    files: {
      Makefile:
        "build:\n\t@sh scripts/prepare.sh\n\t@echo built > out.txt\n\t@printf '\\033[32mBuild done\\033[0m\\n'\n",
      "scripts/prepare.sh": "rm notes.txt\nprintf 'port = 80\\nworkers = 4\\n' > app.ini\n",
      "app.ini": "port = 80\nworkers = 2\n",
    },
    untracked: { "notes.txt": "A week of notes\n", ...untracked },
  });
}

export async function hold(
  caper: TestCaper,
  command: string,
  options: Parameters<TestCaper["run"]>[1],
): Promise<CommandObject> {
  const held = await caper.run(command, options);
  expect(held.state, held.reason ?? undefined).toBe("held");
  return held;
}

export async function readCommand(caper: TestCaper, { id }: { id: string }): Promise<CommandObject> {
  return (await caper.fetch(`/api/v1/commands/${id}`, { as: "reviewer" })).json();
}

export async function emptyQueue(caper: TestCaper): Promise<void> {
  const { commands } = await (await caper.fetch("/api/v1/commands?limit=100", { as: "reviewer" })).json();
  for (const command of commands as CommandObject[]) {
    if (command.state === "held")
      await caper.fetch(`/api/v1/commands/${command.id}/cancel`, { as: "reviewer", body: {} });
  }
}

export function button(page: Page, name: string): Locator {
  return page.getByRole("button", { name, exact: true });
}

export function queueRow(page: Page, text: string): Locator {
  return page.getByRole("list", { name: "Held commands" }).getByRole("link").filter({ hasText: text });
}
