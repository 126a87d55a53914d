import { mkdirSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { takeSettings } from "@/cli/fleet/enrol-settings";
import { compareCoverage } from "@/lib/domain/fleet/coverage";
import { floorsAsTyped, floorsSchema } from "@/lib/domain/fleet/floors";
import { parseConfig, underFloors } from "@/worker/host/config";
import { hiddenPaths } from "@/worker/host/private-paths";
import { shownInImage } from "@/worker/host/sessions/spec";
import { resolveWorkspace } from "@/worker/host/workspace";
import { tempFolder } from "../support/cleanup";

describe("floors", () => {
  const typed = (fields) => floorsSchema.safeParse(floorsAsTyped((name) => fields[name] ?? ""));

  test("mean the same however they are typed", () => {
    const fields = {
      hide: "\uFEFF ~/.kube/ \r\n\r\n~//.kube\n/srv/./My Files/\n",
      memoryMiB: " 8,192 ",
      diskMiB: "2 048",
    };
    expect(typed(fields).data).toEqual({
      hide: ["~/.kube", "/srv/My Files"],
      roots: [],
      limits: { memoryMiB: 8192, diskMiB: 2048 },
    });
  });

  test.each([
    [{ hide: ".kube" }, "must be an absolute path"],
    [{ hide: "$HOME/.kube" }, "use ~/"],
    [{ hide: "~/*.pem" }, "is a pattern"],
    [{ hide: "“~/.kube”" }, "in quotes"],
    [{ hide: "~/.kube, ~/.aws" }, "a line of its own"],
    [{ hide: "~/" }, "nothing could run"],
    [{ roots: "C:\\work" }, "backslash"],
    [{ roots: "~/work/../.." }, "has .. in it"],
    [{ memoryMiB: "8 GB" }, "without a unit"],
    [{ memoryMiB: "8.192" }, "whole number"],
    [{ memoryMiB: "8" }, "at least 128"],
  ])("refuse %o, and say why", (fields, cause) => {
    expect(typed(fields).error?.issues[0]?.message).toContain(cause);
  });

  test("cannot be loosened by worker.json, which may still be stricter", () => {
    const own = parseConfig({ show: ["~/.mozilla"], hide: ["/mine"], limits: { memoryMiB: 9000, processes: 50 } });
    const config = underFloors(
      own,
      floorsSchema.parse({ hide: ["~/.mozilla"], limits: { memoryMiB: 512, processes: 99 } }),
    );
    expect(config.limits).toMatchObject({ memoryMiB: 512, processes: 50, diskMiB: own.limits.diskMiB });
    expect(hiddenPaths(config, homedir())).toEqual(expect.arrayContaining(["/mine", join(homedir(), ".mozilla")]));
  });

  test("keep workspaces under their roots and out of their hidden paths, also through a link", () => {
    const top = tempFolder("floors");
    for (const folder of ["work/a", "work/b", "work/vault/c", "other"])
      mkdirSync(join(top, folder), { recursive: true });
    symlinkSync(join(top, "other"), join(top, "work/way-out"));
    symlinkSync(join(top, "work/vault"), join(top, "secrets"));
    const own = parseConfig({ roots: ["work/a", "work/vault", "work/way-out"].map((folder) => join(top, folder)) });
    const config = underFloors(own, floorsSchema.parse({ roots: [`${top}/work`], hide: [`${top}/secrets`] }));
    const open = (folder) => () => resolveWorkspace(join(top, folder), config, "/no-caper-home");
    expect(open("work/a")().path).toBe(join(top, "work/a"));
    expect(open("work/b")).toThrow('"roots" in worker.json');
    expect(open("other")).toThrow(`allow only folders under ${top}/work`);
    expect(open("work/vault/c")).toThrow("admins have hidden");
    const mounts = [join(top, "work/vault/c"), join(top, "other")];
    expect(shownInImage({ ...config, mounts }, open("work/a")(), tempFolder()).folders).toEqual([mounts[1]]);
  });
});

test.each([
  ["a hook that is removed", [""], [], [], [], [""]],
  ["a project that switches the user's hook off", [""], [], [""], ["/p"], ["/p"]],
  ["a project's own hook that is removed", ["/p", "/q"], [], ["/q"], ["/p", "/q"], ["/p"]],
  ["an agent that was never hooked", [], [], [], ["/p"], []],
  ["a project that was deleted", ["/p"], [], [], [], []],
  ["a loss that is known", [], [""], [], [], []],
])("what counts as lost coverage: %s", (_, hooked, missing, now, projects, lost) => {
  expect(compareCoverage({ hooked, missing, dismissed: [] }, now, projects).lost).toEqual(lost);
});

describe("the settings of caper enrol", () => {
  const given = { CAPER_URL: "https://caper.example.test/", CAPER_ENROLMENT_TOKEN: " caper_secret\r\n" };

  test("leave no token in the environment, under any name", () => {
    const env = { ...given, CAPER_TOKEN: "other", HEADER: "Bearer caper_secret", CAPER_WORKER_NAME: "", KEPT: "1" };
    expect(takeSettings(env)).toEqual({
      connection: { url: "https://caper.example.test", token: "caper_secret" },
      lingerMs: 0,
    });
    expect(Object.keys(env)).toEqual(["CAPER_URL", "CAPER_WORKER_NAME", "KEPT"]);
  });

  test.each([
    [{ CAPER_URL: "" }, "Set CAPER_URL"],
    [{ CAPER_ENROLMENT_TOKEN: "" }, "Set CAPER_ENROLMENT_TOKEN"],
    [{ CAPER_WORKER_NAME: "two words" }, "CAPER_WORKER_NAME is not valid"],
    [{ CAPER_LINGER_SECONDS: "10m" }, "CAPER_LINGER_SECONDS must be a number"],
  ])("refuse %o", (wrong, cause) => {
    expect(() => takeSettings({ ...given, ...wrong })).toThrow(cause);
  });
});
