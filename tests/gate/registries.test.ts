import { readFileSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatDestination } from "@/lib/domain/network/connection";
import { tempFolder } from "@/tests/support/cleanup";
import { writeFiles } from "@/tests/support/workspace";
import { findRegistries, registrySettings } from "@/worker/host/gate/registries";

test("registries come from the user's files and environment, and are asked for again only when those change", async () => {
  const [home, caperHome] = [tempFolder("home"), tempFolder("state")];
  writeFiles(home, {
    ".npmrc": "registry=https://npm.test/\n@team:registry=http://scoped.test:4873/\n",
    ".config/pip/pip.conf": "[global]\nextra-index-url = https://user:password@extra.test/simple\n",
    ".cargo/config.toml": '[registries.team]\nindex = "sparse+https://cargo.test/"\n# index = "https://old.test/"\n',
    ".cargo/registry/index/cargo.test-0123456789abcdef/config.json": '{"dl": "https://crates.test/{crate}"}',
    ".config/uv/uv.toml": '[[index]]\nurl = "https://uv.test/simple"\n',
    ".m2/settings.xml": `<settings xmlns="http://schema.test/"><mirrors>
      <mirror><mirrorOf>*</mirrorOf><url>https://maven.test/all</url></mirror>
      <!-- <mirror><url>https://old.test/</url></mirror> -->
      <mirror><url>http://blocked.test/</url><blocked>true</blocked></mirror></mirrors></settings>`,
    ".gradle/init.d/team.gradle.kts":
      '// See https://wiki.test\nallprojects { repositories { maven { url = uri("https://gradle.test/") } } }',
    // Stand-ins for the tools that a machine may lack.
    "bin/go": `#!/bin/sh\necho asked >> ${home}/asked\necho "$GOPROXY"\necho sums.test+key\n`,
    "bin/apt-get": "#!/bin/sh\necho http://apt.test/debian/\n",
  });
  const env = {
    HOME: home,
    PATH: `${home}/bin:${process.env.PATH}`,
    RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
    PIP_INDEX_URL: "https://python.test/simple",
    GOPROXY: "https://go.test,https://fallback.test|direct",
  };
  const found = async () => (await findRegistries(caperHome, env)).map(formatDestination);
  const secure = ["npm", "python", "extra", "cargo", "crates", "go", "fallback", "sums", "uv", "maven", "gradle"].map(
    (name) => `${name}.test:443`,
  );
  const first = await found();
  expect(first.filter((name) => name.includes(".test:")).sort()).toEqual(
    [...secure, "scoped.test:4873", "apt.test:80"].sort(),
  );

  expect(await found()).toEqual(first);
  expect(readFileSync(join(home, "asked"), "utf8")).toBe("asked\n");
  writeFiles(home, { ".npmrc": "registry=https://moved.test/\n" });
  utimesSync(join(home, ".npmrc"), 1, 1);
  expect(await found()).toContain("moved.test:443");
});

test("the sandbox is given registry and certificate settings, and no other variable", () => {
  const home = tempFolder("home");
  writeFiles(home, { ".npmrc": "", "authority.pem": "" });
  const passed = { npm_config_registry: "https://npm.test/", SSL_CERT_FILE: join(home, "authority.pem") };
  const settings = registrySettings({ ...passed, NPM_TOKEN: "secret", PIP_CERT: join(home, "missing.pem") }, home);
  expect(settings.env).toEqual(passed);
  expect(settings.files).toEqual(expect.arrayContaining([join(home, ".npmrc"), passed.SSL_CERT_FILE]));
});
