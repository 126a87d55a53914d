export interface Project {
  name: string;
  /** Run natively in an empty folder, to put the project's sources there. */
  fetch: string;
  /** One shell command a line, run in order through Caper. Model-written. */
  steps: string;
}

function npmSource(spec: string): string {
  return `tar xzf "$(npm pack --silent ${spec})" --strip-components=1 && rm ./*.tgz && printf 'node_modules/\\ncoverage/\\n' > .gitignore`;
}

function pythonSource(spec: string): string {
  return `python3 -m pip download -q --no-deps --no-binary ${spec.split("=")[0]} ${spec} && tar xzf ./*.tar.gz --strip-components=1 --no-same-owner && rm ./*.tar.gz && printf '__pycache__/\\n.venv/\\nbuild/\\ndist/\\n*.egg-info/\\n*.so\\n' > .gitignore`;
}

/** Downloads go to a cache of their own, so that the steps begin with a cold one. */
function goSource(module: string): string {
  return `GOMODCACHE=$PWD/.download GOFLAGS=-modcacherw go mod download ${module} && cp -r --no-preserve=mode .download/${module}/. . && rm -r .download`;
}

function crateSource(name: string, version: string): string {
  const download = `cargo init -q --vcs none --name download .download && (cd .download && export CARGO_HOME=$PWD/home && cargo add -q ${name}@=${version} && cargo fetch -q)`;
  return `${download} && cp -r .download/home/registry/src/*/${name}-${version}/. . && rm -rf .download Cargo.toml.orig .cargo*`;
}

/** A feature branch from start to finish, around a file that the project has. */
function gitWork(file: string, comment: string): string {
  return `git status --short
git checkout -b topic
echo '${comment} first thought' >> ${file}
git diff --stat
git stash
git stash pop
git commit -qam 'First thought'
echo '${comment} second thought' >> ${file} && git commit -qa --amend -m 'Two thoughts'
git checkout main
echo 'Notes for contributors.' > CONTRIBUTING.txt && git add CONTRIBUTING.txt && git commit -qm 'Add notes'
git checkout topic
git rebase main
git reset --soft HEAD~1
git commit -qm 'Thoughts, reworded'
git switch main && git merge --no-ff -m 'Merge topic' topic
git branch -d topic
git revert --no-edit -m 1 HEAD
git tag -a candidate -m Candidate
git mv CONTRIBUTING.txt HACKING.txt && git commit -qm Rename
git rm -q HACKING.txt && git commit -qm 'Drop the notes'
echo '${comment} debugging' >> ${file}
git restore ${file}
git gc -q`;
}

export function projects(root: string): Project[] {
  return [
    {
      name: "minimist",
      fetch: npmSource("minimist@1.2.8"),
      steps: `ls -la && cat package.json
npm pkg delete devDependencies scripts
npm install --no-audit --no-fund --save-dev tape@5 prettier@3 c8@10 esbuild typescript@5
npx tape 'test/*.js' | tail -5
npx c8 --reporter=lcov tape 'test/*.js' | tail -3
git add -A && git commit -qm 'Update the tools'
npx prettier --write index.js test
npx prettier --write --single-quote --no-semi .
git commit -qam Format
npx esbuild index.js --bundle --minify --sourcemap --outfile=dist/minimist.js
npx esbuild index.js --bundle --format=esm --outfile=dist/minimist.js
npx tsc --allowJs --declaration --emitDeclarationOnly --outDir types index.js
npm pkg set scripts.clean='rm -rf dist coverage' scripts.build='esbuild index.js --bundle --outdir=dist'
npm run clean
npm run build
sed -i 's/hasKey/hasNestedKey/g' index.js
npx tsc --allowJs --declaration --emitDeclarationOnly --outDir types index.js
printf 'const test = require("tape");\\ntest("empty", (t) => { t.deepEqual(require("..")([]), { _: [] }); t.end(); });\\n' > test/empty.js
npx prettier --write test/empty.js
npx tape test/empty.js
git add index.js test types package.json && git commit -qm 'Add a test'
npm version patch --ignore-scripts
npm pack --ignore-scripts
rm minimist-*.tgz
npm uninstall --no-audit c8
npm ci --no-audit --no-fund
rm -rf node_modules package-lock.json && npm install --no-audit --no-fund
git commit -qam 'Drop c8'
${gitWork("index.js", "//")}`,
    },
    {
      name: "semver",
      fetch: npmSource("semver@7.6.3"),
      steps: `grep -rn 'MAX_LENGTH' --include='*.js' .
npm pkg delete devDependencies scripts
npm install --no-audit --no-fund -D eslint@8 vitest@2
echo '{"root":true,"parserOptions":{"ecmaVersion":2022},"rules":{"semi":["error","always"],"quotes":["error","double"],"prefer-const":"error"}}' > .eslintrc.json
npx eslint --fix --cache .
mkdir -p test && printf 'import { expect, test } from "vitest";\\nimport semver from "../index.js";\\ntest("parses", () => expect(semver.parse("1.2.3")).toMatchSnapshot());\\n' > test/parse.test.mjs
npx vitest run
sed -i 's/1.2.3/4.5.6-beta.1/' test/parse.test.mjs
npx vitest run -u
git add -A && git commit -qm 'Add tests'
node bin/semver.js -i minor 1.2.3
node -e 'const fs = require("fs"); fs.writeFileSync("README.md", fs.readFileSync("README.md", "utf8").replace("Install", "Installing"))'
find . -name '*.js' -not -path './node_modules/*' | xargs sed -i 's/[ \\t]*$//'
mkdir -p scripts && echo 'require("fs").writeFileSync("functions.json", JSON.stringify(require("fs").readdirSync("functions")))' > scripts/list.js
node scripts/list.js
mv functions/rsort.js functions/reverse-sort.js && sed -i 's|functions/rsort|functions/reverse-sort|' index.js
node scripts/list.js
echo 'console.log(require(".").valid("1.0.0"))' > try.js && node try.js
rm try.js
npm ls --depth=0
npm dedupe --no-audit
npm config set fund false
git add -A && git commit -qm 'Rename a function'
git worktree list && git log --oneline | head`,
    },
    {
      name: "markupsafe",
      fetch: pythonSource("markupsafe==3.0.2"),
      steps: `python3 -m venv .venv
.venv/bin/pip install -q pytest pytest-cov black ruff build mypy && .venv/bin/pip install -qU setuptools
.venv/bin/pip install -q -e .
.venv/bin/pytest -q
.venv/bin/pytest -q --cov=markupsafe --cov-report=html --cov-report=xml --junitxml=junit.xml
.venv/bin/black -l 100 src tests
.venv/bin/ruff check --fix --exit-zero .
.venv/bin/ruff format .
.venv/bin/mypy src || true
git commit -qam Format --allow-empty
.venv/bin/python setup.py -q build_ext --inplace
.venv/bin/python -m build --no-isolation
unzip -l dist/*.whl
.venv/bin/python setup.py -q clean --all
rm -rf build dist htmlcov .coverage coverage.xml junit.xml
find . -name __pycache__ -not -path './.venv/*' -prune -exec rm -rf {} +
.venv/bin/pip freeze --exclude-editable > constraints.txt
.venv/bin/pip uninstall -qy black
.venv/bin/pip freeze --exclude-editable > constraints.txt
source .venv/bin/activate && python -c 'import markupsafe; print(markupsafe.escape("<a>"))'
printf '\\n\\ndef test_empty() -> None:\\n    assert escape("") == ""\\n' >> tests/test_escape.py
.venv/bin/pytest -q tests/test_escape.py
git add tests constraints.txt && git commit -qm 'Test the empty string'
${gitWork("src/markupsafe/_native.py", "#")}
rm -rf .venv`,
    },
    {
      name: "click",
      fetch: pythonSource("click==8.1.7"),
      steps: `python3 -m venv env
env/bin/pip install -q pytest isort pyupgrade autoflake pip-tools
env/bin/pip install -q .
env/bin/pytest -q tests/test_basic.py tests/test_arguments.py tests/test_termui.py || true
env/bin/isort src tests
env/bin/pyupgrade --py310-plus --exit-zero-even-if-changed src/click/*.py
env/bin/autoflake -ri --remove-all-unused-imports examples
git add -u && git commit -qm Modernise
python3 -m compileall -q src
echo colorama > extras.in && env/bin/pip-compile -q --no-emit-index-url --no-emit-find-links extras.in
echo six >> extras.in && env/bin/pip-compile -q --no-emit-index-url --no-emit-find-links extras.in
env/bin/python examples/naval/naval.py --help > $TMPDIR/help.txt
env/bin/python -m cProfile -o out.prof examples/naval/naval.py --version || true
sqlite3 dev.db 'CREATE TABLE runs (id INTEGER PRIMARY KEY, name TEXT)'
env/bin/python -c 'import sqlite3; db = sqlite3.connect("dev.db"); db.executemany("INSERT INTO runs (name) VALUES (?)", [(str(n),) for n in range(50)]); db.commit()'
sqlite3 dev.db 'ALTER TABLE runs ADD COLUMN seconds REAL; UPDATE runs SET name = "first" WHERE id = 1'
printf 'DEBUG=1\\nPORT=8000\\n' > .env.example && cp .env.example .env
sed -i 's/8000/8080/' .env && cat .env
git rm -rq examples/imagepipe && git commit -qm 'Drop an example'
tar czf $TMPDIR/click-src.tgz src && mkdir -p $TMPDIR/unpacked && tar xzf $TMPDIR/click-src.tgz -C $TMPDIR/unpacked
git format-patch -q -1 -o $TMPDIR/patches HEAD~1
git checkout -q HEAD~2
git checkout -q main
rm -rf env build`,
    },
    {
      name: "lz4",
      fetch: `${pythonSource("lz4==4.3.3")} && printf 'liblz4.a: $(patsubst %%.c,%%.o,$(wildcard lz4libs/*.c))\\n\\tar rcs $@ $^\\ndemo: demo.c liblz4.a\\n\\t$(CC) $(CFLAGS) -o $@ $^\\ncheck: demo\\n\\t./demo > check.out\\ninstall: liblz4.a\\n\\tinstall -D $< $(HOME)/.local/lib/$<\\nclean:\\n\\trm -f lz4libs/*.o lz4libs/*.gc* *.gc* liblz4.a demo check.out\\n' > Makefile`,
      steps: `make -j2
printf '#include <stdio.h>\\n#include "lz4libs/lz4.h"\\nint main(void) { printf("%%d\\\\n", LZ4_compressBound(100)); }\\n' > demo.c
make check
sed -i 's/100/2000/' demo.c && make check
make clean
make CFLAGS='-g --coverage' check
gcov -o lz4libs lz4libs/lz4.c | tail -2
rm ./*.gcov && make clean
make CFLAGS=-O1 demo && strip demo
nm liblz4.a | head -3
size demo && file demo
wc -l lz4libs/*.c | sort -n
make install
cp lz4libs/lz4.h $TMPDIR/lz4.h && sed -i '1i /* vendored */' lz4libs/lz4.h && diff -u $TMPDIR/lz4.h lz4libs/lz4.h > $TMPDIR/vendored.patch; true
patch -R lz4libs/lz4.h $TMPDIR/vendored.patch
printf '#!/bin/sh\\nset -e\\nt=$(mktemp -d)\\ncp demo "$t"\\n"$t/demo"\\nrm -r "$t"\\n' > smoke.sh && chmod +x smoke.sh
./smoke.sh
make clean
git add -A && git commit -qm 'Add a demo'`,
    },
    {
      name: "six",
      fetch: `${pythonSource("six==1.16.0")} && python3 -m venv .venv && .venv/bin/pip install -q pytest`,
      steps: `.venv/bin/python --version
.venv/bin/pytest -q -k 'not move'
source .venv/bin/activate
pytest -q -k 'not move' > $TMPDIR/six.log; tail -1 $TMPDIR/six.log
pytest -q -k string > $TMPDIR/six.log; tail -1 $TMPDIR/six.log
pip install -q flake8
flake8 --exit-zero --count -q six.py
python -m compileall -q six.py
pip freeze > requirements-dev.txt
deactivate
test -z "$VIRTUAL_ENV"`,
    },
    {
      name: "uuid",
      fetch: `${goSource("github.com/google/uuid@v1.6.0")} && printf 'bin/\\ncover.out\\n' > .gitignore`,
      steps: `go version
go build ./...
go vet .
go test .
go test -coverprofile=cover.out . && go tool cover -func=cover.out | tail -1
gofmt -l -w .
mkdir -p cmd/new && printf 'package main\\nimport ("fmt"; "github.com/google/uuid"; "github.com/google/go-cmp/cmp")\\nfunc main() { fmt.Println(cmp.Equal(uuid.New(), uuid.Nil)) }\\n' > cmd/new/main.go
go mod edit -go=1.21 && go get github.com/google/go-cmp@v0.6.0
go mod tidy
go fmt ./...
go run ./cmd/new
go build -o bin/new ./cmd/new && bin/new
go test -run '^$' -bench Parse$ -benchtime 10x .
go mod vendor && go build ./... && rm -r vendor
git add -A && git commit -qm 'Add a command'
go clean -testcache
go clean -cache
go clean -modcache`,
    },
    {
      name: "fnv",
      fetch: `${crateSource("fnv", "1.0.7")} && printf 'target/\\n' > .gitignore`,
      steps: `cargo --version
cargo check -q
cargo build -q
cargo test -q
cargo add -q --dev itoa@1
mkdir -p examples && printf 'extern crate fnv; extern crate itoa; use std::hash::Hasher;\\nfn main() { let mut hasher = fnv::FnvHasher::default(); hasher.write(b"a"); println!("{}", itoa::Buffer::new().format(hasher.finish())); }\\n' > examples/hash.rs
cargo run -q --example hash
sed -i 's/b"a"/b"b"/' examples/hash.rs && cargo run -q --example hash
cargo build -q --release
cargo doc -q --no-deps
cargo tree
cargo update -q
git add -A && git commit -qm 'Add an example'
cargo clean -q
rm -rf ~/.cargo/registry && cargo test -q --examples`,
    },
    {
      name: "caper",
      fetch: `git clone -q ${JSON.stringify(root)} . && git checkout -qB main && cp -a ${JSON.stringify(`${root}/node_modules`)} .`,
      steps: `git log --oneline | head -5
grep -rn 'isSecretFile' lib worker | head
npm run -s build -- prisma
npx tsc
npx biome check --write lib worker
npx biome format --write --indent-style=tab lib/domain
npx biome format --write lib/domain
npm run -s build -- cli supervisor
sed -i 's/MAX_SENTENCES/SENTENCES_SHOWN/g' lib/domain/rules/findings.ts
npm run -s build -- cli
bin/caper --help
echo 'A note.' >> README.md && git commit -qam 'Add a note'
rm -rf dist .cache
${gitWork("lib/domain/states.ts", "//")}`,
    },
  ];
}
