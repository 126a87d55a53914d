import { Readable } from "node:stream";
import { makeIdentity } from "@/tests/gate/support/authority";
import { allowing } from "@/tests/gate/support/gated-caper";
import { type Handler, type Seen, startHttp } from "@/tests/gate/support/servers";
import { RUNTIMES, type RuntimeName, startCaper, type TestCaper } from "@/tests/support/caper";
import { cleanUp } from "@/tests/support/cleanup";
import { setPolicy } from "@/tests/support/policy";
import { makeWorkspace } from "@/tests/support/workspace";
import { bash, medians, printRatio } from "./support/measure";
import { ownRegistries } from "./support/own-registries";
import { peakDuring, workerProcesses } from "./support/processes";

// Traffic through the gate beside the same without Caper: `npm run bench -- gate`.
const MEGABYTE = Buffer.alloc(1_000_000, "caper");
const DOWNLOAD_MB = 200;
const LARGE_MB = 1000;
const REQUESTS = 200;
const DEPENDENCIES = { express: "4.21.2", eslint: "8.57.1", webpack: "5.97.1" };

function* megabytes(count: number): Generator<Buffer> {
  for (let sent = 0; sent < count; sent++) yield MEGABYTE;
}

const serveMegabytes: Handler = ({ url }, response) => {
  const size = Number.parseInt(url.slice(1), 10);
  Readable.from(megabytes(size)).pipe(response.writeHead(200, { "content-length": size * MEGABYTE.length }));
};

async function runThrough(caper: TestCaper, line: string, cwd: string): Promise<void> {
  const { state, exitCode, reason, stderr } = await caper.run(line, { cwd });
  if (state !== "committed" || exitCode) throw new Error(`${line} failed: ${reason} ${stderr}`);
}

/** From your own registry, with an empty cache each time. The time through Caper includes the report and the commit. */
async function measureInstall(caper: TestCaper, runtime: RuntimeName): Promise<void> {
  const files = { "package.json": JSON.stringify({ dependencies: DEPENDENCIES }), ".gitignore": "node_modules\n" };
  const template = makeWorkspace({ files });
  await bash("npm install --package-lock-only --no-audit --cache node_modules/.cache", template.path);
  const lock = template.read("package-lock.json");
  const line = "npm ci --no-audit --ignore-scripts --cache .cache";
  let cwd = "";
  const before = async (): Promise<void> => {
    cwd = makeWorkspace({
      files: { ...files, "package-lock.json": lock, ".gitignore": "node_modules\n.cache\n" },
    }).path;
  };
  const times = await medians(
    { native: () => bash(line, cwd), gated: () => runThrough(caper, line, cwd) },
    { rounds: 3, before },
  );
  const count = Object.keys(JSON.parse(lock).packages).length - 1;
  printRatio(`npm ci of ${count} packages, ${runtime}`, [times.gated, times.native], "native", 1.5);
}

async function measure(runtime: RuntimeName): Promise<void> {
  const identity = makeIdentity();
  const servers = { HTTP: await startHttp(serveMegabytes), HTTPS: await startHttp(serveMegabytes, identity) };
  const { env, homeFiles } = ownRegistries();
  const caper = await startCaper({
    runtime,
    privateDatabase: true,
    homeFiles,
    env: { ...env, CURL_CA_BUNDLE: identity.authority },
  });

  const cwd = makeWorkspace().path;
  await setPolicy(caper, allowing(servers.HTTP, servers.HTTPS), cwd);
  const curl = ({ url }: Seen, path: string | number, flags = ""): string =>
    `curl -fsS ${flags} '${url.replace("host.caper.internal", "127.0.0.1")}/${path}' > /dev/null`;
  const compare = (server: Seen, path: string | number): Promise<Record<"direct" | "gated", number>> =>
    medians(
      {
        direct: () => bash(curl(server, path, `--cacert ${identity.authority}`), cwd),
        gated: () => runThrough(caper, curl(server, path), cwd),
      },
      { rounds: 3 },
    );
  const speed = (ms: number): number => (DOWNLOAD_MB * 1000) / ms;
  for (const [name, server] of Object.entries(servers)) {
    const { gated, direct } = await compare(server, DOWNLOAD_MB);
    printRatio(`${DOWNLOAD_MB} MB by ${name}, ${runtime}`, [speed(gated), speed(direct)], "direct", undefined, "MB/s");
  }
  const small = await compare(servers.HTTPS, `0?[1-${REQUESTS}]`);
  printRatio(`${REQUESTS} HTTPS requests in turn, ${runtime}`, [small.gated, small.direct], "direct");

  // The reader is slower than the server, so without back pressure the difference would pile up in memory.
  const peak = (size: number): Promise<number> =>
    peakDuring(workerProcesses(caper), () => runThrough(caper, curl(servers.HTTPS, size, "--limit-rate 50M"), cwd));
  const [tenth, whole] = [await peak(LARGE_MB / 10), await peak(LARGE_MB)];
  printRatio(`Worker and session, peak with 1 GB, ${runtime}`, [whole, tenth], "with 100 MB", 1.1, "MB");
  await measureInstall(caper, runtime);
}

console.log("| Measure | Caper | Against | Ratio | Target |\n|---|---|---|---|---|");
for (const runtime of RUNTIMES) await measure(runtime).finally(cleanUp);
