import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import ssh2 from "ssh2";
import { tempFolder } from "@/tests/support/cleanup";
import { makeWorkspace, writeFiles } from "@/tests/support/workspace";
import type { Identity } from "./authority";
import { listen, type Seen, startHttp } from "./servers";

export interface Remote {
  path: string;
  /** The ref of each push that has arrived. */
  pushes(): string[];
}

export function makeRemote(): Remote {
  const path = join(tempFolder("remote"), "remote.git");
  makeWorkspace({ files: { "remote.txt": "hello from git\n" } }).git("clone", "-q", "--bare", ".", path);
  writeFiles(path, { "hooks/post-receive": "#!/bin/sh\ncut -d' ' -f3 >> pushes\n" });
  const log = join(path, "pushes");
  return { path, pushes: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []) };
}

/** git's own smart HTTP server. */
export function serveOverHttp(remote: Remote, identity?: Identity): ReturnType<typeof startHttp> {
  return startHttp(({ method, url, headers, body }, response) => {
    const [path, query = ""] = url.split("?");
    const output = execFileSync("git", ["http-backend"], {
      input: body,
      env: {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: remote.path,
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "developer",
        REQUEST_METHOD: method,
        PATH_INFO: path,
        QUERY_STRING: query,
        CONTENT_TYPE: headers["content-type"],
      },
    });
    const split = output.indexOf("\r\n\r\n");
    const head = output.subarray(0, split).toString().split("\r\n");
    response.writeHead(200, Object.fromEntries(head.map((line) => line.split(": ")))).end(output.subarray(split + 4));
  }, identity);
}

export function makeSshKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

/** Takes any public key, and runs only git's two services. */
export function serveOverSsh(remote: Remote): Promise<Seen> {
  const ssh = new ssh2.Server({ hostKeys: [makeSshKey()] }, (client) => {
    client.on("error", () => {});
    client.on("authentication", (attempt) => (attempt.method === "publickey" ? attempt.accept() : attempt.reject()));
    client.on("session", (accept) =>
      accept().on("exec", (start, _reject, { command }) => {
        const channel = start();
        const git = spawn("git", [
          command.startsWith("git-receive-pack") ? "receive-pack" : "upload-pack",
          remote.path,
        ]);
        channel.pipe(git.stdin.on("error", () => {}));
        git.stdout.pipe(channel, { end: false });
        git.on("close", (code) => {
          channel.exit(code);
          channel.end();
        });
      }),
    );
  });
  return listen(createServer((socket) => ssh.injectSocket(socket)));
}
