import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { type Rig, SETUPS, startRig } from "./rig";
import { SPELLINGS } from "./spellings";

const SECRET = "fixture0value0that0is0long0enough";

describe.each(SETUPS)("$runtime as $user", (setup) => {
  let rig: Rig;
  let project: string;

  beforeAll(async () => {
    rig = await startRig(setup);
    project = rig.workspace({ ".env": `API_KEY=${SECRET}\n`, "kept.txt": "one\n" });
  });

  test.each(Object.entries(SPELLINGS))("a secret file's read is seen through %s", async (_, command) => {
    // The length shows that the file was read, and gives the report no value to know it by.
    const { report, stdout, stderr } = await rig.try(`(${command}) | wc -c`, project);
    expect({ stdout, stderr, gaps: report.gaps }).toEqual({ stdout: "42\n", stderr: "", gaps: [] });
    expect(report.secrets.filter(({ kind }) => kind === "read")).toMatchObject([{ source: join(project, ".env") }]);
  });

  test.each([
    "cat /proc/thread-self/cwd/.env/",
    "ln -s loop loop; cat /proc/self/cwd/loop/../.env",
    "cat /proc/self/cwd/missing/../.env",
    "dd iflag=nofollow if=<(:) of=/dev/null",
  ])("`%s` fails, and is no read", async (command) => {
    const { report, stderr } = await rig.try(command, project);
    expect(stderr).toMatch(/Not a directory|Too many levels|No such file/);
    expect({ secrets: report.secrets, gaps: report.gaps }).toEqual({ secrets: [], gaps: [] });
  });

  test.each([
    ["truncate -s 1 //proc/thread-self/cwd/kept.txt", "kept.txt", "truncate"],
    ["rm /dev/fd/../cwd/kept.txt", "kept.txt", "rm"],
    ["mkdir /proc/thread-self/cwd/fresh/", "fresh", "mkdir"],
    ["ln -s /proc/self/cwd/fresh alias; tee alias < kept.txt", "fresh", "tee"],
    ["cp /bin/rm tool; /proc/thread-self/cwd/tool kept.txt", "kept.txt", "/proc/thread-self/cwd/tool"],
  ])("in `%s`, %s is put down to %s", async (command, path, program) => {
    const { report } = await rig.try(`${command}; true`, project);
    const change = report.files.find((file) => file.path === join(project, path));
    expect(report.processes.find(({ id }) => id === change?.process)?.args[0]).toBe(program);
  });
});
