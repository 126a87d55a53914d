import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { archiveKind, unpack } from "@/worker/sandbox/report/formats/archives";
import { tempFolder } from "../support/cleanup";
import { writeFiles } from "../support/workspace";
import { entryAt } from "./entry";

const LONG = `${"folder/".repeat(20)}é.txt`;
const TEXT = "some text ".repeat(100);

function unpacked(script: string): { whole: boolean; members: string[][] } {
  const cwd = tempFolder("archive");
  writeFiles(cwd, { [LONG]: TEXT, short: "short", empty: "" });
  execFileSync("bash", ["-ec", script], { cwd, stdio: "pipe" });
  const members: string[][] = [];
  const whole = unpack(entryAt(join(cwd, "a.out")), ({ name, content }) => members.push([name, content.toString()]));
  return { whole, members };
}

function python(code: string): string {
  return `python3 -W ignore -c 'import zipfile; z = zipfile.ZipFile("a.out", "w", 8); ${code}; z.close()'`;
}

test.each([
  "tar --format=gnu -cf",
  "tar --format=pax -czf",
  "tar --format=ustar -cf",
  "zip -r",
  "zip -0r",
  "zip -fz -r",
])("`%s` is read whole, long names included", (pack) => {
  expect(unpacked(`${pack} a.out folder empty short`)).toEqual({
    whole: true,
    members: [
      [LONG, TEXT],
      ["empty", ""],
      ["short", "short"],
    ],
  });
});

test("a zip member is seen behind a repeated name, a climbing name or a false size", () => {
  const code =
    'z.writestr("a", "one"); z.writestr("a", "two"); z.writestr("../b", "three"); z.filelist[2].file_size = 1';
  expect(unpacked(python(code)).members.flat()).toEqual(["a", "one", "a", "two", "../b", "three"]);
});

test.each([
  ["an encrypted zip", "zip -0 -P word a.out short"],
  ["a zip that is cut short", "zip -r a.out folder; truncate -s -30 a.out"],
  ["a zip whose member lies past its end", python('z.writestr("a", "one"); z.filelist[0].header_offset = 9999')],
  ["a zip that unpacks to too much", python('z.writestr("a", bytes(130 << 20))')],
  ["a tar that is cut short", `tar cf a.out -C ${LONG.slice(0, -5)} é.txt; truncate -s 700 a.out`],
  ["a tar with a damaged header", "tar cf a.out short empty; printf x | dd of=a.out bs=1 seek=1024 conv=notrunc"],
  ["a tar of a sparse file", "truncate -s 1M holes; echo end >> holes; tar --format=gnu -Scf a.out holes"],
])("%s is not taken for read", (_, script) => {
  expect(unpacked(script).whole).toBe(false);
});

test.each([1, 5, 9])("bzip2 at level %i is known as an archive that cannot be searched", (level) => {
  const code = `import bz2, sys; sys.stdout.buffer.write(bz2.compress(b"text", ${level}))`;
  expect(archiveKind(execFileSync("python3", ["-c", code]))).toBe("sealed");
});
