import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "@/tests/support/cleanup";
import { writeFiles } from "@/tests/support/workspace";
import type { Identity } from "./authority";
import { startHttp } from "./servers";

const WHEEL = "greeting-1.0-py3-none-any.whl";

/** An npm registry and a Python index in one, each with the package `greeting`. */
export function startRegistry(identity?: Identity): ReturnType<typeof startHttp> {
  const cwd = tempFolder("registry");
  writeFiles(cwd, {
    "package/package.json": JSON.stringify({ name: "greeting", version: "1.0.0" }),
    "package/index.js": 'module.exports = "hello from npm";\n',
    "greeting.py": 'text = "hello from pip"\n',
    "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
    "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greeting-1.0.dist-info/RECORD": "",
  });
  execFileSync("tar", ["czf", "greeting.tgz", "package"], { cwd });
  execFileSync("python3", ["-m", "zipfile", "-c", WHEEL, "greeting.py", "greeting-1.0.dist-info"], { cwd });

  return startHttp(({ method, url, headers }, response) => {
    const version = {
      name: "greeting",
      version: "1.0.0",
      dist: { tarball: `http${identity ? "s" : ""}://${headers.host}/greeting.tgz` },
    };
    if (url === "/greeting") {
      response.end(
        JSON.stringify({ name: "greeting", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
      );
    } else if (url === "/simple/greeting/") {
      response.writeHead(200, { "content-type": "text/html" }).end(`<!DOCTYPE html><a href="/${WHEEL}">${WHEEL}</a>`);
    } else if (url === "/greeting.tgz" || url === `/${WHEEL}`) response.end(readFileSync(join(cwd, url)));
    else if (method !== "GET") response.end("{}");
    else response.writeHead(404).end();
  }, identity);
}
