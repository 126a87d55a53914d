import { join } from "node:path";
import { caperHome } from "@/lib/machine/home";
import { closeDb } from "@/lib/server/db";
import { createSignInLink } from "@/lib/server/team/sign-in-link";
import { cliName } from "../invocation";
import { paint, print, table } from "../terminal";
import { provideCredentials, renewWorkerToken } from "../up/credentials";
import { runInstallation } from "../up/installation";
import { chosenRuntime, prepareRuntime } from "../up/runtime";
import { checkAddress, startApp, startDatabase } from "../up/server";
import { startWorkerProcess } from "../up/worker";

function welcome(url: string, link: string, runtime: string): string {
  const caper = cliName();
  const model = process.env.CAPER_MODEL;
  const facts = table([
    ["", "Sign in", `${link} (works once)`],
    ["", "Runtime", runtime],
    ["", "Approver", model ? `rules and the model ${model}` : "rules alone (set CAPER_MODEL to add a model)"],
    ["", "State, logs", caperHome()],
  ]);
  const next = table([
    ["", `${caper} demo`, "# see a commit, a hold and a rollback"],
    ["", `${caper} run -- 'git status'`, "# in a project of yours"],
    ["", `${caper} install`, "# hook the coding agents on this machine"],
  ]);
  return `\n${paint("bold", `Caper is ready at ${url}`)}\n\n${facts}\n\nTry next, in another terminal:\n\n${next}\n\nCtrl-C stops it.`;
}

export async function main(): Promise<number> {
  const runtime = chosenRuntime();
  await runInstallation(async (add) => {
    const address = await checkAddress();
    await prepareRuntime(runtime);
    await startDatabase(add);
    const prepare = async (): Promise<[string, string]> => [
      await provideCredentials(address.localUrl),
      await createSignInLink(address.publicUrl),
    ];
    const [, [token, link]] = await Promise.all([
      startApp(add, address, join(caperHome(), "app.log")),
      prepare().finally(closeDb),
    ]);
    const renew = (): Promise<string> => renewWorkerToken().finally(closeDb);
    print(welcome(address.publicUrl, link, await startWorkerProcess(add, { url: address.localUrl, token }, renew)));
  });
  return 0;
}
