import { freePort } from "@/lib/machine/ports";
import { hasExited } from "@/lib/machine/processes";
import { inRoot } from "@/scripts/build/inputs";
import { build } from "@/scripts/build/parts";
import { type Environment, type Running, startProcess } from "@/tests/support/process";
import { until } from "@/tests/support/until";

export interface App extends Running {
  url: string;
}

/** One replica of the built app, on this process's DATABASE_URL and CAPER_HOME, and without a worker. */
export async function startApp(env: Environment = {}): Promise<App> {
  await build("app");
  const { PATH, DATABASE_URL, CAPER_HOME } = process.env;
  const PORT = env.PORT ?? String(await freePort());
  const app = startProcess(process.execPath, [inRoot("dist/app/server.js")], {
    env: {
      PATH,
      DATABASE_URL,
      CAPER_HOME,
      PORT,
      HOSTNAME: "127.0.0.1",
      ...env,
    },
  });
  const url = `http://127.0.0.1:${PORT}`;
  await until("the app answers", async () => {
    if (hasExited(app.child)) throw new Error(`The app ended:\n${app.output()}`);
    return (await fetch(`${url}/api/health?scope=app`).catch(() => undefined))?.ok;
  });
  return { ...app, url };
}
