import { readdir, readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import type { Environment } from "@/lib/machine/proxy/settings";

// Each function gives text whose URLs are the repositories.

const MAVEN_DEFAULTS = { jar: /^maven-model-builder-.*\.jar$/, member: "org/apache/maven/model/pom-4.0.0.xml" };
const GRADLE_DEFAULTS = {
  jar: /^gradle-core-api-.*\.jar$/,
  member: "org/gradle/api/artifacts/ArtifactRepositoryContainer.class",
};

async function entriesOf(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}

async function readAll(paths: string[]): Promise<string> {
  return (await Promise.all(paths.map((path) => readFile(path, "utf8").catch(() => "")))).join("\n");
}

/** Where the tool is installed: on `PATH`, or by a project's wrapper, a few folders below `wrappers`. */
async function installations(tool: string, env: Environment, wrappers: string): Promise<string[]> {
  const programs = (env.PATH ?? "").split(":").map((folder) => realpath(join(folder, tool)).catch(() => []));
  const found = (await Promise.all(programs)).flat().map((program) => dirname(dirname(program)));
  let level = await entriesOf(wrappers);
  for (let depth = 0; depth < 2; depth++) {
    level = (await Promise.all(level.map(entriesOf))).flat();
    found.push(...level);
  }
  return found;
}

async function readMember(jar: string, member: string): Promise<string> {
  const { open } = (await import("yauzl")).default;
  return new Promise((resolve) =>
    open(jar, { lazyEntries: true }, (error, zip) => {
      if (error) return resolve("");
      const finish = (content: string): void => {
        zip.close();
        resolve(content);
      };
      zip.on("entry", (entry) => {
        if (entry.fileName !== member) return zip.readEntry();
        zip.openReadStream(entry, (fault, stream) =>
          fault ? finish("") : text(stream).then(finish, () => finish("")),
        );
      });
      zip.on("end", () => resolve("")).on("error", () => resolve(""));
      zip.readEntry();
    }),
  );
}

/** Neither tool has a command that prints its default repository, but each has it in one of its libraries. */
async function builtIn(homes: string[], { jar, member }: { jar: RegExp; member: string }): Promise<string> {
  const libraries = (await Promise.all(homes.map((home) => entriesOf(join(home, "lib"))))).flat();
  const library = libraries.find((path) => jar.test(path.slice(path.lastIndexOf("/") + 1)));
  return library ? readMember(library, member) : "";
}

function repositoriesIn(xml: string): string[] {
  const elements = xml.replace(/<!--[\s\S]*?-->/g, "").match(/<(mirror|repository|pluginRepository)>[\s\S]*?<\/\1>/g);
  return (elements ?? []).filter((element) => !/<blocked>\s*true/.test(element));
}

export function javaSettingsFiles(env: Environment, home: string): string[] {
  const gradle = env.GRADLE_USER_HOME ?? join(home, ".gradle");
  return [
    join(home, ".m2/settings.xml"),
    ...["init.gradle", "init.gradle.kts", "init.d"].map((name) => join(gradle, name)),
  ];
}

export async function mavenRepositories(env: Environment, home: string): Promise<string> {
  const homes = await installations("mvn", env, join(home, ".m2/wrapper/dists"));
  const files = [join(home, ".m2/settings.xml"), ...homes.slice(0, 1).map((top) => join(top, "conf/settings.xml"))];
  const configured = repositoriesIn(await readAll(files));
  const isMirrored = configured.some((element) =>
    /<mirrorOf>(?:[^<]*,)?\s*(?:\*|external:\*|central)\s*[,<]/.test(element),
  );
  const elements = [...configured, ...(isMirrored ? [] : repositoriesIn(await builtIn(homes, MAVEN_DEFAULTS)))];
  const urls = elements.flatMap((element) => /<url>([^<]*)/.exec(element)?.[1] ?? []).join("\n");
  return urls.replace(/\$\{env\.(\w+)\}/g, (_, name) => env[name] ?? "");
}

export async function gradleRepositories(env: Environment, home: string): Promise<string> {
  const gradle = env.GRADLE_USER_HOME ?? join(home, ".gradle");
  const scripts = [
    join(gradle, "init.gradle"),
    join(gradle, "init.gradle.kts"),
    ...(await entriesOf(join(gradle, "init.d"))),
  ];
  const code = (await readAll(scripts)).replace(/(?:^|\s)(?:\/\*[\s\S]*?\*\/|\/\/.*)/g, "");
  const configured = code.match(/\b(?:url|setUrl|maven)\b[\s=(]*(?:uri\()?["']https?:[^"']+/g) ?? [];
  const defaults = await builtIn(await installations("gradle", env, join(gradle, "wrapper/dists")), GRADLE_DEFAULTS);
  return [...configured, /MAVEN_CENTRAL_URL[\s\S]*?(https:[\w./-]+)/.exec(defaults)?.[1] ?? ""].join("\n");
}
