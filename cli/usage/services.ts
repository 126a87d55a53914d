import { type Declaration, flag, value } from "./declaration";

export const SERVICES = {
  up: {
    summary: "Start the database, the app and a worker",
    about: "Runs in the foreground until Ctrl-C. Settings: PORT, CAPER_HOME, CAPER_RUNTIME, DATABASE_URL, CAPER_MODEL.",
    examples: ["caper up", "PORT=4000 CAPER_RUNTIME=local caper up"],
  },
  demo: { summary: "Run one command of each verdict in a sample workspace", examples: ["caper demo"] },
  server: {
    summary: "Run the app without a worker",
    about: "Settings: DATABASE_URL, PORT, CAPER_HOST, CAPER_PUBLIC_URL, CAPER_SECRET, CAPER_MODEL.",
    examples: ["CAPER_HOST=0.0.0.0 CAPER_PUBLIC_URL=https://caper.example.com caper server"],
  },
  worker: {
    summary: "Run a worker for a server elsewhere",
    about: "Settings: CAPER_URL, CAPER_WORKER_TOKEN (or CAPER_TOKEN), CAPER_RUNTIME, CAPER_HOME.",
    examples: ["CAPER_URL=https://caper.example.com CAPER_WORKER_TOKEN=… caper worker"],
  },
  enrol: {
    summary: "Join a team's server from a short-lived machine, with its agents hooked",
    operands: "[-- PROGRAM…]",
    about:
      "Serves until the program ends or a signal comes, and then leaves. Settings: CAPER_URL, CAPER_ENROLMENT_TOKEN, CAPER_WORKER_NAME, CAPER_LINGER_SECONDS, CAPER_RUNTIME, CAPER_HOME.",
    examples: ["caper enrol -- claude -p 'Fix the failing test'", "CAPER_WORKER_NAME=builder caper enrol"],
  },
  token: {
    summary: "Create, list, replace and revoke tokens (on the server's machine)",
    operands: "create --role ROLE | list | replace ID | revoke ID",
    options: {
      role: value("ROLE", "agent, worker, enrolment, reviewer, auditor or admin"),
      name: value("NAME", "What it is for"),
      email: value("EMAIL", "The person who owns it"),
    },
    examples: ["caper token create --role agent --name laptop"],
  },
  image: {
    summary: "Build the default sandbox image",
    operands: "build",
    options: { offline: flag("Build from this machine's apt sources, and pull nothing") },
    examples: ["caper image build --offline"],
  },
} satisfies Record<string, Declaration>;
