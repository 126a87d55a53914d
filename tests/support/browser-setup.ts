import { build } from "@/scripts/build/parts";
import setUpRun from "./global-setup";

/** Every browser test needs the app, and building it here keeps that out of the first test's time limit. */
export default async function setUpBrowserRun(): Promise<() => Promise<void>> {
  const tearDown = await setUpRun();
  await build("cli", "supervisor", "app");
  return tearDown;
}
