// node client.mjs 'make build'
import { CaperClient } from "caper";

const command = await new CaperClient().run(process.argv[2], {
  task: "Build the project",
  onPending: ({ state, url }) => state === "held" && console.error(`Waiting for a reviewer: ${url}`),
});
console.log(command.state === "committed" ? command.stdout : `${command.state}: ${command.reason}`);
