import { join } from "node:path";
import { networkEvents, reportOf } from "@/tests/gate/support/gated-caper";
import { RUNTIMES, type RuntimeName, startCaper } from "@/tests/support/caper";
import { cleanUp, tempFolder } from "@/tests/support/cleanup";
import { installTool } from "@/tests/support/tools";
import { type Files, makeWorkspace } from "@/tests/support/workspace";
import { run } from "./support/measure";
import { ownRegistries } from "./support/own-registries";

// Each package manager installs from your own registries and builds, under the default policy: `npm run bench -- installs`.
const NODE = { "package.json": '{"name": "app"}', "main.js": 'console.log(require("is-number")(1) && "works")' };
const PYTHON = { "main.py": 'import six\nprint("works")\n' };
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
</project>`;

const PROJECTS: Record<string, [command: string, files: Files]> = {
  npm: ["npm install is-number && node main.js", NODE],
  pnpm: ["pnpm add is-number && node main.js", NODE],
  pip: ["python3 -m venv .venv && .venv/bin/pip install six && .venv/bin/python main.py", PYTHON],
  uv: ["uv venv && uv pip install six && .venv/bin/python main.py", PYTHON],
  cargo: [
    "cargo add itoa && cargo run",
    {
      "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
      "src/main.rs": 'fn main() { itoa::Buffer::new(); println!("works"); }\n',
    },
  ],
  Go: [
    "go mod tidy && go run .",
    {
      "go.mod": "module app\n\ngo 1.21\n",
      "main.go":
        'package main\n\nimport ("fmt"; "github.com/google/uuid")\n\nfunc main() { uuid.New(); fmt.Println("works") }\n',
    },
  ],
  // Java takes its home folder from the account, not from HOME.
  Maven: [
    "MAVEN_OPTS=-Duser.home=$HOME mvn -B -q compile && java -cp target/classes App",
    {
      "pom.xml": POM,
      "src/main/java/App.java":
        'class App { org.junit.Test t; public static void main(String[] a) { System.out.println("works"); } }\n',
    },
  ],
};

async function measure(runtime: RuntimeName): Promise<void> {
  const uv = tempFolder("uv");
  await run("python3", ["-m", "pip", "install", "--quiet", "--target", uv, "uv"]);
  const PATH = [join(await installTool("pnpm@10"), ".bin"), join(uv, "bin"), process.env.PATH].join(":");
  const { env, homeFiles } = ownRegistries();
  const homeWithoutTelemetry = { ...homeFiles, ".config/go/telemetry/mode": "off\n" };
  const caper = await startCaper({
    runtime,
    privateDatabase: true,
    env: { ...env, PATH },
    homeFiles: homeWithoutTelemetry,
  });
  for (const [tool, [line, files]] of Object.entries(PROJECTS)) {
    const cwd = makeWorkspace({ files: { ...files, ".gitignore": "node_modules\n.venv\ntarget\n" } }).path;
    const command = await caper.run(line, { cwd, task: "Install the dependency and run the program" });
    const { network } = await reportOf(caper, command);
    const requests = network.reduce((sum, { method, moreReads = 0 }) => sum + (method ? 1 + moreReads : 0), 0);
    const holds = (await networkEvents(caper, command)).filter((kind) => kind === "network.held").length;
    const works = command.state === "committed" && command.stdout?.endsWith("works\n");
    console.log(
      `| ${tool} | ${runtime} | ${requests} | ${holds} | ${works ? "Built, ran and committed" : command.state} |`,
    );
    if (works) continue;
    process.exitCode = 1;
    console.error(command.reason, command.notes, command.stdout?.slice(-1000), command.stderr?.slice(-1000));
    if (command.state === "held") await caper.decide(command, "rollback");
  }
}

console.log("| Tool | Runtime | Requests | Connections held | Outcome |\n|---|---|---|---|---|");
for (const runtime of RUNTIMES) await measure(runtime).finally(cleanUp);
