import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "@/tests/support/cleanup";
import { writeFiles } from "@/tests/support/workspace";

const PRELOAD = `
const { promises } = require("node:dns");
promises.lookup = async (name) => {
  require("node:fs").appendFileSync(__dirname + "/lookups", name + "\\n");
  if (name.endsWith(".loopback.test")) return [{ address: "127.0.0.1", family: 4 }];
  throw new Error("getaddrinfo ENOTFOUND " + name);
};
require("node:module").syncBuiltinESMExports();
`;

/** Stands in for DNS in Caper's processes, so no query leaves the machine. Only `*.loopback.test` resolves. */
export function standInDns(): { env: Record<string, string>; lookups(): string[] } {
  const folder = tempFolder("dns");
  writeFiles(folder, { "dns.cjs": PRELOAD, lookups: "" });
  return {
    env: { NODE_OPTIONS: `--require ${join(folder, "dns.cjs")}` },
    lookups: () => readFileSync(join(folder, "lookups"), "utf8").split("\n"),
  };
}
