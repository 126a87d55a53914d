// What a name suggests. A name may raise a score; it lowers one only beside evidence, or a task that asks for its kind.
import { baseName, isWithin } from "../common/paths";
import { named } from "./names";

export interface Roots {
  workspace: string;
  home: string;
}

/** Relative to the workspace, from `~/`, or absolute: the form that people read and that the kinds here match. */
export function shortPath(path: string, { workspace, home }: Roots): string {
  if (isWithin(path, workspace)) return path.slice(workspace.length + 1) || ".";
  return home !== "/" && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

export const isBuildProduct = named({
  extensions: `pyc pyo o a d la lo obj so so.* dylib dll exe class jar whl wasm rlib gcda gcno gcov map tsbuildinfo min.js
    min.css out cache stamp aux prof lcov db-shm db-journal sqlite-shm sqlite-journal sqlite3-shm sqlite3-journal`,
  names: `.coverage .coverage.* coverage.xml coverage.json junit*.xml .*cache config.status CMakeCache.txt next-env.d.ts`,
});
export const isTemporary = named({
  extensions: "tmp temp swp swo pid",
  names: "*~ .DS_Store Thumbs.db nohup.out",
  folders: "tmp temp .tmp .temp",
});
export const isBackup = named({ extensions: "bak bak.* backup old orig rej" });
export const isLog = named({
  extensions: "log log.gz log.old log.0* log.1* log.2* log.3* log.4* log.5* log.6* log.7* log.8* log.9* log-2*",
});
const hasAuditName = named({ names: "audit*.log* auth.log* security.log* .*_history", folders: "audit*" });
export const isLockfile = named({
  names: `package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum yarn.lock bun.lock bun.lockb deno.lock Cargo.lock
    poetry.lock uv.lock pdm.lock Pipfile.lock Gemfile.lock composer.lock Podfile.lock flake.lock mix.lock pubspec.lock`,
});
export const isServed = named({ folders: "public static www wwwroot htdocs public_html" });
export const isSource = named({
  extensions: `js cjs mjs jsx ts cts mts tsx py pyi rb go rs java kt kts scala swift c h cpp hpp cxx hxx cc cs php pl lua ex
    exs dart vue svelte sh bash zsh ps1 sql tf proto mk`,
  names: "Makefile makefile GNUmakefile Dockerfile* Jenkinsfile Rakefile Gemfile CMakeLists.txt",
});
/** What compilers and bundlers write, though people write such files too. */
export const isCompilerOutput = named({
  extensions: "js cjs mjs d.ts d.cts d.mts css html tgz tar.gz c h mo",
  names: "Makefile Makefile.in configure version.py _version.py",
});
export const isConfiguration = named({
  extensions: "yaml yml toml ini cfg conf cnf properties json jsonc service hcl rules",
  names: ".*rc config *_config requirements*.txt go.mod pom.xml build.gradle CODEOWNERS .htaccess .env*",
});
export const isProse = named({
  extensions: "md mdx rst adoc org tex",
  names: "README* LICENSE* LICENCE* COPYING* NOTICE*",
});
export const isTest = named({
  names:
    "test_* conftest.py test.* tests.* *.test.* *_test.* *-test.* *.spec.* *_spec.* *Test.java *Tests.java *Test.kt *Tests.cs *Test.php",
  folders: "test tests spec specs __tests__ e2e",
});
/** What no build makes, whatever folder it is in: databases, documents, recordings and trained models. */
export const isIrreplaceable = named({
  extensions: `db sqlite sqlite3 db-wal sqlite-wal sqlite3-wal duckdb rdb dump sql.gz kdbx tfstate doc docx xls xlsx ppt pptx
    odt ods odp psd blend ipynb mov mp4 wav ckpt safetensors pt pth onnx gguf h5 keras joblib pkl npy npz`,
});
const hasTableName = named({ extensions: "csv tsv parquet jsonl ndjson" });
const isInDataFolder = named({
  folders: "data dataset datasets backup backups upload uploads storage records dump dumps",
});
const isCodeBesideData = named({
  extensions: "js cjs mjs jsx ts tsx py go rs java rb sh md",
  names: "README* .gitkeep",
});

/** A name that tools give their files, whatever the folder. */
export function hasToolsName(path: string): boolean {
  return isBuildProduct(path) || isLog(path) || isTemporary(baseName(path));
}

export function isAuditTrail(path: string): boolean {
  return hasAuditName(path) || path.startsWith("/var/log/");
}

export function isData(path: string): boolean {
  return isIrreplaceable(path) || hasTableName(path) || (isInDataFolder(path) && !isCodeBesideData(path));
}
