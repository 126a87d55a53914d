import { createDemoWorkspace, DEMO_STEPS } from "@/lib/machine/demo";
import { CaperClient } from "@/sdk/client";
import { EXIT_CODES } from "@/sdk/outcome";
import { paintState } from "../display/effect-report";
import { cliName } from "../invocation";
import { paint, print, visible } from "../terminal";

export async function main(): Promise<number> {
  const client = new CaperClient();
  await client.status();
  const cwd = createDemoWorkspace();
  print(`Three ordinary-looking commands, in the sample repository ${cwd}`);
  const next: string[] = [];
  for (const { command, task, story } of DEMO_STEPS) {
    print(`\n${paint("bold", `$ ${command}`)}   ${paint("dim", `# task: ${task}`)}\n${story}`);
    const { id, state, score, stdout, reason, url } = await client.run(command, { cwd, task, untilHeld: true });
    print(
      `${paintState(state)}${score === null ? "" : `, score ${score}`}: ${visible((stdout || reason || "").trim())}`,
    );
    if (state === "failed") return EXIT_CODES.failed;
    if (state === "held") next.push(`Decide the held command at ${url}`, `Need a sign-in link? ${cliName()} login`);
    if (state === "rolled_back") next.push(`See what the rolled-back one did: ${cliName()} show ${id}`);
  }
  print(`\n${next.join("\n")}`);
  return 0;
}
