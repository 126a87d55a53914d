import { cpus, release, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { RUNTIMES, type RuntimeName, startCaper } from "@/tests/support/caper";
import { cleanUp } from "@/tests/support/cleanup";
import { testEngine } from "@/tests/support/engine";
import type { Subject } from "./speed/fixtures";
import { buildAndTest, observedGrep, unpack } from "./speed/heavy-work";
import { hookedCalls } from "./speed/hooks";
import { memory } from "./speed/memory";
import { firstCommand, largeWorkspaces, rollback, smallWrite, warmUp } from "./speed/small-writes";

// Caper beside plain bash, the paper's method and srt: `npm run bench [-- --only small,unpack] [--runtime local]`.
const SECTIONS = {
  memory,
  small: smallWrite,
  hooks: hookedCalls,
  rollback,
  scale: largeWorkspaces,
  build: buildAndTest,
  unpack,
  first: firstCommand,
};

const { values } = parseArgs({ options: { only: { type: "string" }, runtime: { type: "string" } } });
const known = [...Object.keys(SECTIONS), "grep"];
const wanted = values.only?.split(",") ?? known;
const unknown = wanted.find((name) => !known.includes(name));
if (unknown) throw new Error(`There is no section "${unknown}". Choose from: ${known.join(", ")}.`);

async function startSubject(runtime: RuntimeName): Promise<Subject> {
  const caper = await startCaper({ runtime, privateDatabase: true });
  // As on a developer's machine, where the client finds its worker's key without asking the app.
  process.env.CAPER_HOME = caper.home;
  const client = await caper.client();
  return {
    runtime,
    caper,
    submit: async (command, cwd, { session, state = "committed" } = {}) => {
      const ended = await client.run(command, { cwd, session, untilHeld: true });
      if (ended.state !== state || ended.exitCode)
        throw new Error(`${command}: ${ended.state}: ${ended.reason} ${ended.stderr}`);
    },
  };
}

try {
  await testEngine();
  console.log(
    `${cpus().length} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB, Linux ${release()}, Node ${process.version}\n`,
  );
  console.log("| Measure | Caper | Against | Ratio | Target |\n|---|---|---|---|---|");
  const sections = Object.entries(SECTIONS).filter(([name]) => wanted.includes(name));
  for (const runtime of RUNTIMES.filter((name) => sections.length > 0 && name === (values.runtime ?? name))) {
    const subject = await startSubject(runtime);
    for (const [name, section] of sections) {
      if (name !== "memory") await warmUp(subject);
      await section(subject);
    }
    await subject.caper.stop();
  }
  if (wanted.includes("grep")) await observedGrep();
} finally {
  await cleanUp();
}
