import { type Declaration, flag, value } from "./declaration";

export const REVIEW = {
  review: {
    summary: "Decide held commands in this terminal",
    operands: "[ID]",
    about:
      "It asks for your passphrase, shows each hold with its findings and diffs, and waits for more. The first time, it signs you in.",
    options: {
      "sign-in": flag("Sign in anew, with a token from the dashboard"),
      "no-prompts": flag("Sign in, but have no hold put to you in an agent's prompt"),
      "sign-out": flag("Remove the sign-in from this machine"),
      url: value("URL", "The server, on a machine whose agents use none or another"),
      "watch-prompt": value("NAME", "For the hook: wait for a no in the agent's prompt"),
    },
    examples: ["caper review", "caper review --sign-in"],
  },
  login: {
    summary: "Use a team's server, or get a sign-in link for this machine's",
    operands: "[URL]",
    about:
      "With a URL, it asks for an agent token, checks it and saves both. Without, it prints a one-time dashboard link.",
    options: {
      token: value("TOKEN", "Instead of asking; piping it in keeps it out of the shell's history"),
      url: value("URL", "The same as giving the URL by itself"),
      email: value("EMAIL", "Whom the link signs in"),
    },
    examples: ["caper login https://caper.example.com", "caper login"],
  },
} satisfies Record<string, Declaration>;
