import { type ChildProcess, spawn } from "node:child_process";
import { delimiter, join } from "node:path";
import { sha256 } from "@/lib/domain/common/sha256";
import { installRoot } from "@/lib/machine/install-root";
import { SMALL_HEAP_ENV } from "@/lib/machine/small-heap";
import type { Connection } from "@/sdk/connection";
import { SERVER_SECRETS_VARIABLE } from "@/worker/host/sessions/caller-environment";
import { TOKEN_REFUSED_EXIT_CODE } from "../fleet/refused-token";
import type { AddService } from "./installation";

const SERVER_ONLY =
  /^(DATABASE_URL$|PG[A-Z]|OPENAI_|CAPER_(SECRET|TOKEN|MODEL|WEBHOOK|OIDC)|PORT$|OTEL_EXPORTER_OTLP_(LOGS_)?HEADERS$)/;
const SERVER_SECRETS = [
  "DATABASE_URL",
  "OPENAI_API_KEY",
  "CAPER_SECRET",
  "CAPER_WEBHOOK_SECRET",
  "CAPER_OIDC_CLIENT_SECRET",
];
/** What `npm run` adds, except the user's own settings for reaching a registry. */
const FROM_NPM = /^(npm_(?!config_.*(registry|proxy|cafile|userconfig))|(INIT_CWD|NODE|COLOR)$)/;
const NPM_FOLDER = /\/(node_modules\/\.bin|node-gyp-bin)$/;

type Environment = Record<string, string | undefined>;

/** A worker runs untrusted commands with its PATH, so it gets none of the server's secrets and none of Caper's own tools. */
function workerEnvironment(environment: Environment): Environment {
  const viaNpm = environment.npm_lifecycle_event !== undefined;
  const kept = Object.entries(environment).filter(
    ([name]) => !SERVER_ONLY.test(name) && !(viaNpm && FROM_NPM.test(name)),
  );
  const folders = (environment.PATH ?? "").split(delimiter);
  // npm puts its folders first, and ends them with node-gyp's.
  const added = viaNpm ? folders.findIndex((folder) => !NPM_FOLDER.test(folder)) : 0;
  return { ...Object.fromEntries(kept), PATH: folders.slice(Math.max(added, 0)).join(delimiter) };
}

/** Resolves to the worker's runtime, once it can take commands. */
export function startWorkerProcess(
  add: AddService,
  { url, token }: Connection,
  renewToken: () => Promise<string>,
): Promise<string> {
  const secrets = SERVER_SECRETS.flatMap((name) => process.env[name] || []);
  const env = {
    ...SMALL_HEAP_ENV,
    ...workerEnvironment(process.env),
    CAPER_URL: url,
    CAPER_WORKER_TOKEN: token,
    [SERVER_SECRETS_VARIABLE]: secrets.map(sha256).join(" "),
  };
  let last: ChildProcess | undefined;
  const launch = async (): Promise<ChildProcess> => {
    if (last?.exitCode === TOKEN_REFUSED_EXIT_CODE) env.CAPER_WORKER_TOKEN = await renewToken();
    last = spawn(process.execPath, [join(installRoot(), "dist/caper.cjs"), "worker"], {
      env: env as unknown as NodeJS.ProcessEnv,
      cwd: "/",
      stdio: ["ignore", "inherit", "inherit", "ipc"],
      detached: true,
    });
    return last;
  };
  return add({ name: "worker", stopSignal: "SIGTERM", launch }).start(
    (worker) =>
      new Promise((resolve, reject) => {
        worker.once("message", (runtime) => resolve(String(runtime)));
        worker.once("exit", () => reject(new Error("The worker could not start. `caper doctor` checks this machine.")));
      }),
  );
}
