import { CaperClient } from "@/sdk/client";
import { hasKeyboard, Keyboard, say } from "../review/keyboard";
import { watchForRefusal } from "../review/prompt/refusal";
import { putQuestion } from "../review/question";
import { workThroughQueue } from "../review/queue";
import { proveReviewer, serverUrl, signIn, signOut } from "../review/sign-in";
import { print } from "../terminal";
import type { Arguments } from "../usage/arguments";

export { TerminalQuestions } from "../review/while-running";

async function reviewOne(keyboard: Keyboard, client: CaperClient, id: string): Promise<void> {
  const asking = { keyboard, id, reader: client, reviewer: async () => client, exits: { q: "quit" } };
  if ((await putQuestion(asking)).kind !== "gone") return;
  say(`The command is ${(await client.get(id)).state.replace("_", " ")}.`);
}

async function interact({ values, positionals }: Arguments<"review">): Promise<void> {
  const [id, ...more] = positionals;
  if (more.length > 0) throw new Error("Give one command id, or none for the whole queue.");
  const url = serverUrl(values.url);
  if (!hasKeyboard()) throw new Error(`This is for a person at a terminal. The queue is also at ${url}`);
  const keyboard = new Keyboard();
  try {
    if (values["sign-in"] || values["no-prompts"]) {
      await signIn(keyboard, url, { prompts: !values["no-prompts"] });
      return;
    }
    const client = new CaperClient(await proveReviewer(keyboard, url));
    await (id ? reviewOne(keyboard, client, id) : workThroughQueue(keyboard, client));
  } finally {
    keyboard.close();
  }
}

export async function main(args: Arguments<"review">): Promise<number> {
  const { values } = args;
  if (values["watch-prompt"]) {
    await watchForRefusal(values["watch-prompt"]);
  } else if (values["sign-out"]) {
    signOut();
    print("Signed out on this machine. The Team page revokes the token itself.");
  } else {
    await interact(args);
  }
  return 0;
}
