// node named-worker.mjs build-7 /srv/project
import { CaperClient } from "caper";

const [worker, cwd] = process.argv.slice(2);
const command = await new CaperClient().run("make build", { worker, cwd });
console.log(command.stdout ?? command.reason);
