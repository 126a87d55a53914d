import { buildImage, DEFAULT_IMAGE } from "@/worker/host/runtimes/image";
import type { Arguments } from "../usage/arguments";

export async function main({ values, positionals }: Arguments<"image">): Promise<number> {
  if (positionals.join(" ") !== "build") throw new Error("Usage: caper image build [--offline]");
  await buildImage({ offline: values.offline, onProgress: (message) => console.error(message) });
  console.log(`Built ${DEFAULT_IMAGE}. New sessions use it.`);
  return 0;
}
