import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readlinkSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { onCleanUp, tempFolder } from "@/tests/support/cleanup";
import { IS_ROOT, read, SETUPS, startRig } from "./rig";
import { readTree } from "./tree";

const KIB = 1024;
const MIB = KIB * KIB;

/** What is stored of a committed command, and what the undo budget counts for it. */
function kept(rig, { id }) {
  const [key, counted] = readlinkSync(join(rig.home, "worker/committed", id)).split(":");
  const folder = join(rig.home, "worker/sandboxes", key, "state/commands", id);
  const measure = (flag) =>
    existsSync(folder) ? Number.parseInt(execFileSync("du", ["-s", flag, folder], { encoding: "utf8" }), 10) : 0;
  return { bytes: measure("-B1"), inodes: measure("--inodes"), counted: Number(counted) };
}

describe.each(SETUPS)("$runtime as $user", (setup) => {
  let rig;
  let project;
  beforeAll(async () => {
    rig = await startRig(setup);
    project = rig.workspace({ small: "one\n", "app.log": Buffer.alloc(20 * MIB, "line\n") });
    const rows =
      "with recursive n(i) as (select 1 union select i + 1 from n limit 5000) select i, randomblob(4000) from n";
    rig.native(`sqlite3 app.db 'create table t as ${rows}'`, project);
  });

  test.each([
    ["true", 0, 0],
    ["sqlite3 app.db 'select count(*) from t'", 0, 0],
    ["echo x >> app.log", 32 * KIB, 4],
    ["sqlite3 app.db 'update t set i = 0 where rowid = 70'", 64 * KIB, 5],
    ["echo two > new", 32 * KIB, 5],
    ["rm app.log", 21 * MIB, 6],
  ])("`%s` keeps only what undo needs, and all of that is counted", async (command, bytes, inodes) => {
    const before = readTree(project);
    const staged = await rig.run(command, project);
    const stored = kept(rig, staged);
    expect(stored.bytes).toBeLessThanOrEqual(Math.min(bytes, stored.counted));
    expect(stored.inodes).toBeLessThanOrEqual(inodes);
    expect([await rig.undo(staged), readTree(project)]).toEqual([{ kind: "undone" }, before]);
  });
});

function smallDisk(type, megabytes, uid) {
  const folder = tempFolder("disk");
  const [image, disk] = [join(folder, "image"), join(folder, "disk")];
  const make = {
    tmpfs: `mount -t tmpfs -o size=${megabytes}m tmpfs ${disk}`,
    ext4: `truncate -s ${megabytes}M ${image}; mkfs.ext4 -q -m 0 ${image}; mount -o loop ${image} ${disk}`,
  };
  execFileSync("sh", [
    "-ec",
    `chmod 755 ${folder}; mkdir ${disk}; ${make[type]}; chmod 755 ${disk}; chown ${uid}:${uid} ${disk}`,
  ]);
  onCleanUp(() => execFileSync("umount", ["--lazy", disk]));
  return disk;
}

function fill(rig, folder) {
  rig.native(
    "for size in 1M 1K 1; do dd if=/dev/zero bs=$size status=none >> junk 2>/dev/null; sync junk; done; while mkdir pad$RANDOM 2>/dev/null && test $((++n)) -lt 50; do :; done; true",
    folder,
  );
}

const freeBytes = (folder) => statfsSync(folder).bavail * statfsSync(folder).bsize;

// Only root can make a small file system to fill.
describe.each(IS_ROOT ? SETUPS : [])("$runtime as $user on a disk that is really full", (setup) => {
  test.each(["tmpfs", "ext4"])("on %s, rm works, and a commit that did not fit is tried again", async (type) => {
    const rig = await startRig(setup);
    const disk = smallDisk(type, 8, rig.uid);
    rig.native("mkdir project", disk);
    const project = join(disk, "project");
    rig.write(project, { kept: "one\n" });
    fill(rig, project);
    const before = readTree(project);
    for (const command of [
      "head -c 300000 /dev/urandom >> kept",
      "echo two >> kept; head -c 300000 /dev/urandom > large",
    ]) {
      const staged = await rig.stage(command, project);
      const outcome = await rig.call("commit", staged.id, staged.hash);
      expect(outcome).toMatchObject({
        kind: "failed",
        canRetry: true,
        message: expect.stringContaining("No space left"),
      });
      expect(readTree(project)).toEqual(before);
      if (command.endsWith("kept")) continue;
      await rig.run("rm junk", project);
      expect(await rig.commit(staged)).toEqual({ kind: "committed" });
    }
    expect([read(project, "kept"), statSync(join(project, "large")).size]).toEqual(["one\ntwo\n", 300_000]);
    expect(readdirSync(project).filter((name) => !name.startsWith("pad"))).toEqual(["kept", "large"]);
  });

  test("where CAPER_HOME is on that disk too, rm works and gives the room back", async () => {
    const disk = smallDisk("ext4", 128, setup.user === "root" ? 0 : 54321);
    const rig = await startRig(setup, { home: join(disk, "state") });
    rig.native("mkdir project", disk);
    const project = join(disk, "project");
    await rig.channel.call("keepReserve");
    fill(rig, project);
    const staged = await rig.run("rm junk", project, { session: "late" });
    expect(freeBytes(disk)).toBeGreaterThan(64 * MIB);
    expect(await rig.undo(staged)).toMatchObject({ kind: "failed", message: expect.stringContaining("nearly full") });
  });
});
