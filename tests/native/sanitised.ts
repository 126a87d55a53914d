import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inRoot } from "@/scripts/build/inputs";
import { tempFolder } from "@/tests/support/cleanup";

export const NATIVE = inRoot("worker/sandbox/native");
export const SOURCES = readdirSync(NATIVE).filter((name) => name.endsWith(".c"));

const REPORT_BYTES = 64 * 1024;
const LENGTH_BYTES = 4;
/** Not position-independent, since older sanitisers crash where the kernel places such programs very randomly. */
const FLAGS = "-O1 -g -pthread -fno-pie -no-pie -fsanitize=address,undefined -fno-sanitize-recover=all".split(" ");

export interface Sanitised {
  program: string;
  /** All that the sanitisers have said so far, in any of the program's processes. */
  reports(): string;
}

/** Compiles with AddressSanitizer and UBSan. Sources are relative to caper-sys's folder. */
export function compileSanitised(sources: string[] = SOURCES): Sanitised {
  const folder = tempFolder("sanitised");
  const [program, reports] = [join(folder, "program"), join(folder, "reports")];
  writeFileSync(reports, Buffer.alloc(REPORT_BYTES));
  // The rig's ordinary user writes reports too.
  chmodSync(folder, 0o755);
  chmodSync(reports, 0o666);
  const sink = [`-DREPORTS="${reports}"`, `-DREPORT_BYTES=${REPORT_BYTES}`, inRoot("tests/native/report-sink.c")];
  execFileSync("cc", [...FLAGS, "-I.", "-o", program, ...sink, ...sources], { cwd: NATIVE });
  return { program, reports: () => readFileSync(reports).toString("utf8", LENGTH_BYTES).replaceAll("\0", "") };
}
