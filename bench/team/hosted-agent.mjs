// The agent on one hosted machine. Each command calls the witness, and appends its key to a file.
import { CaperClient } from "../../dist/sdk/index.js";

const [name, count, port] = process.argv.slice(2);
const client = new CaperClient();
for (let number = 1; number <= Number(count); number++) {
  const key = `${name}-${number}`;
  const command = `curl -s http://host.caper.internal:${port}/${key}; echo ${key} >> done.txt`;
  const { state, reason } = await client.run(command, { session: "main", untilHeld: true });
  if (state !== "committed") throw new Error(`${key} is ${state}: ${reason}`);
}
