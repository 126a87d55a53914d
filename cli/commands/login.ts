import { createInterface } from "node:readline/promises";
import { text } from "node:stream/consumers";
import { CaperClient } from "@/sdk/client";
import { clientFile, resolveConnection, saveConnection } from "@/sdk/connection";
import { oneLine, print, tell } from "../terminal";
import type { Arguments } from "../usage/arguments";

async function askForToken(url: string): Promise<string> {
  if (!process.stdin.isTTY) return text(process.stdin);
  process.stderr.write(`Create an agent token in the dashboard at ${url}, and paste it here: `);
  // With no output stream, what is typed is not echoed.
  const terminal = createInterface({ input: process.stdin, terminal: true });
  const answer = await new Promise<string>((resolve) =>
    terminal.once("line", resolve).once("close", () => resolve("")),
  );
  terminal.close();
  process.stderr.write("\n");
  return answer;
}

async function joinServer(address: string, given: string | undefined): Promise<void> {
  const token = given ?? (await askForToken(address));
  if (token.trim() === "") throw new Error("No token was given, so nothing was saved.");
  const connection = resolveConnection({ url: address.includes("://") ? address : `https://${address}`, token });
  const { caller, workers } = await new CaperClient(connection).status();
  if (caller.role !== "agent") {
    throw new Error(
      `This token's role is ${caller.role}. Agents use the saved token, so it must be an agent token. Nothing was saved.`,
    );
  }
  saveConnection(connection);
  print(`Using ${connection.url} as ${oneLine(caller.name)}. Saved in ${clientFile()}.`);
  if (!/^https:|^http:\/\/(localhost|127\.[\d.]+|\[::1\])([:/]|$)/.test(connection.url)) {
    tell("this address is not https, so the token and your commands cross the network unencrypted.");
  }
  if (!workers.some((worker) => worker.online)) {
    print("No worker serves you yet. Create a worker token, and run: CAPER_WORKER_TOKEN=… caper worker");
  }
}

async function printSignInLink(email: string | undefined): Promise<void> {
  const { withDatabase } = await import("../database");
  const { createSignInLink } = await import("@/lib/server/team/sign-in-link");
  const { settings } = await import("@/lib/server/settings");
  // `caper up` may have been given a port or an address that this shell does not have.
  const running = await Promise.resolve()
    .then(() => new CaperClient().status())
    .catch(() => undefined);
  print(await withDatabase(() => createSignInLink(running?.url ?? settings().publicUrl, email)));
}

export async function main({ values, positionals }: Arguments<"login">): Promise<number> {
  const address = positionals[0] ?? values.url;
  if (address) await joinServer(address, values.token);
  else if (values.token) throw new Error("Name the server too: caper login https://caper.example.com");
  else await printSignInLink(values.email);
  return 0;
}
