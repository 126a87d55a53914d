import { findProgram } from "@/lib/machine/processes";
import type { SystemPackage } from "@/lib/machine/system-packages";

function findChromium(): string | undefined {
  return (
    process.env.CAPER_TEST_BROWSER ||
    // The headless shell is the same engine, and opens a page in a third of the time.
    ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
      .map((name) => findProgram(name))
      .find(Boolean)
  );
}

export const CHROMIUM: SystemPackage = {
  name: "Chromium",
  apt: ["chromium-headless-shell"],
  elsewhere: "Install it, or set CAPER_TEST_BROWSER to a browser's path.",
  isPresent: () => findChromium() !== undefined,
};

/** For Playwright's `launch`. */
export function browserOptions(): { executablePath: string | undefined; args: string[] } {
  return { executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] };
}
