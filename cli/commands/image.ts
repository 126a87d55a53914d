import { parseArgs } from "node:util";
import { buildImage, DEFAULT_IMAGE } from "@/worker/launchers/image";

export async function main(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    options: { offline: { type: "boolean" } },
    allowPositionals: true,
  });
  if (positionals.join(" ") !== "build") throw new Error("Usage: caper image build [--offline]");
  await buildImage({ offline: values.offline, onProgress: (message) => console.error(message) });
  console.log(`Built ${DEFAULT_IMAGE}. New sessions use it.`);
  return 0;
}
