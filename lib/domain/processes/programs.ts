// Kinds of programs, by name. A name counts only for a program that the report shows to be installed.
import { oneOf } from "../files/names";

export const isShell = oneOf("sh bash dash zsh ksh");
export const isInterpreter = oneOf(
  "sh bash dash zsh ksh python python2* python3* node nodejs ruby perl php bun deno tsx",
);

/** They do what their arguments say, and take no instructions from the workspace. */
export const isPlainTool =
  oneOf(`rm rmdir unlink shred mv cp ln install mkdir mkfifo mknod mktemp touch truncate chmod chown chgrp tee
  dd cat head tail sort uniq cut tr sed awk gawk mawk grep rg jq find xargs env sudo nice nohup time timeout stdbuf flock tar gzip
  gunzip bzip2 xz zstd zip unzip rsync patch split fallocate base64 xxd od openssl sqlite3 git git-* crontab curl wget ssh scp nc
  rename ssh-keygen dos2unix iconv`);

/** What these write is content that they were given. */
export const isCopier = oneOf(
  "cp mv ln install rsync tar zip unzip gzip gunzip bzip2 bunzip2 xz unxz zstd patch split git git-*",
);
export const isCompressor = oneOf("gzip bzip2 xz zstd");

export const isPackageManager =
  oneOf(`npm npx npm-cli.js npx-cli.js pnpm pnpm.js pnpm.cjs yarn yarn.js yarn.cjs bun pip pip2* pip3* pipx
  uv poetry venv virtualenv ensurepip cargo rustup go gem bundle composer conda mamba pipenv pdm deno nix pod mix dart flutter lerna`);
export const isSystemPackageManager = oneOf("apt apt-get dpkg apk dnf yum rpm");
/** Package managers start these to fetch and unpack for them. */
export const isFetchHelper = oneOf("git git-* tar unzip");

/** Formatters, linters and compilers, whose job is to write code. */
export const isCodeWriter =
  oneOf(`prettier prettier.cjs eslint eslint.js biome oxlint stylelint stylelint.mjs dprint black ruff isort
  autopep8 autoflake yapf pyupgrade gofmt goimports rustfmt cargo-fmt cargo-clippy clang-format clang-tidy rubocop shfmt tsc tsup
  esbuild rollup webpack webpack.js vite vite.js babel babel.js swc next sass sass.js protoc bison flex cython cmake autoconf automake
  autoheader`);

export const isTransferTool = oneOf("curl wget nc ncat netcat socat ssh scp sftp rsync ftp telnet");

/** git's commands that put back an earlier state of files, whatever they held. */
export const isDiscardingCommand = oneOf("checkout restore reset clean switch read-tree checkout-index");
