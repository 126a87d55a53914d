import { caperHome } from "@/lib/machine/home";
import type { Check } from "@/worker/host/doctor";
import { checkWorker } from "@/worker/host/doctor";
import { checkHooks } from "../doctor/hooks";
import { checkServices } from "../doctor/services";
import { paint, print, printJson, visible } from "../terminal";
import { chosenRuntime } from "../up/runtime";
import type { Arguments } from "../usage/arguments";

const COLOURS = { ok: "green", warn: "yellow", fail: "red" } as const;

function describe({ name, status, detail, remedy }: Check, width: number): string {
  const line = `${paint(COLOURS[status], status.padEnd(4))}  ${name.toLowerCase().padEnd(width)}  ${visible(detail)}`;
  return remedy && status !== "ok" ? `${line}\n${" ".repeat(width + 8)}Remedy: ${remedy}` : line;
}

export async function main({ values }: Arguments<"doctor">): Promise<number> {
  const machine = await checkWorker({ home: caperHome(), runtime: chosenRuntime() });
  const checks = [...machine, ...(await checkServices()), ...(await checkHooks())];
  const width = Math.max(...checks.map(({ name }) => name.length));
  if (values.json) printJson(checks);
  else print(checks.map((check) => describe(check, width)).join("\n"));
  return checks.some(({ status }) => status === "fail") ? 1 : 0;
}
