import { type Declaration, value } from "./declaration";

export const REVIEW = {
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
