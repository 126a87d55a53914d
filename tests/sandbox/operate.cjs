// Applies the file operations given as JSON on stdin, and prints how each ended. Paths are Latin-1, one character a byte.
const fs = require("node:fs");
const { execFileSync } = require("node:child_process");

const { O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_NONBLOCK } = fs.constants;

function write(path, flags, text, time, position) {
  const file = fs.openSync(path, O_WRONLY | O_CREAT | O_NONBLOCK | flags, 0o644);
  fs.writeSync(file, text, position);
  fs.futimesSync(file, time, time);
  fs.closeSync(file);
}

function remove(path) {
  if (!fs.lstatSync(path).isDirectory()) return fs.unlinkSync(path);
  for (const name of fs.readdirSync(path, "buffer").sort(Buffer.compare))
    remove(Buffer.concat([path, Buffer.from("/"), name]));
  fs.rmdirSync(path);
}

function replace(path, make) {
  remove(path);
  make();
}

const operations = {
  write: (path, _, number) => write(path, O_TRUNC, `text ${number}\n`, number + 0.25),
  append: (path, _, number) => write(path, O_APPEND, `more ${number}\n`, number),
  hole: (path, _, number) => write(path, 0, "end", number, 100_000 + number),
  patch: (path, _, number) => write(path, 0, `patch ${number}`, number, 13 * number),
  cut: (path, _, number) => {
    fs.closeSync(fs.openSync(path, O_WRONLY | O_NONBLOCK));
    fs.truncateSync(path, number % 2 ? 3 : 20 * number);
    fs.utimesSync(path, number, number);
  },
  touch: (path, _, number) => fs.utimesSync(path, number, number),
  chmod: (path, _, number) => fs.chmodSync(path, [0o755, 0o700, 0o555, 0o640, 0o000, 0o1777, 0o2755][number % 7]),
  mkdir: (path) => fs.mkdirSync(path),
  remove,
  remake: (path) => replace(path, () => fs.mkdirSync(path)),
  toFile: (path, _, number) => replace(path, () => write(path, 0, "was something else\n", number)),
  toLink: (path, other) => replace(path, () => fs.symlinkSync(other, path)),
  symlink: (path, other) => fs.symlinkSync(other, path),
  link: (path, other) => fs.linkSync(path, other),
  rename: (path, other) => fs.renameSync(path, other),
  swap: (path, other, number) => {
    fs.renameSync(path, `aside${number}`);
    fs.renameSync(other, path);
    fs.renameSync(`aside${number}`, other);
  },
  fifo: (path, _, number) => {
    execFileSync("mkfifo", [`fifo${number}`], { stdio: "ignore" });
    fs.renameSync(`fifo${number}`, path);
  },
};

for (const [name, path, other, number] of JSON.parse(fs.readFileSync(0, "utf8"))) {
  try {
    operations[name](Buffer.from(path, "latin1"), Buffer.from(other, "latin1"), number);
    console.log(name, "ok");
  } catch (error) {
    console.log(name, error.code);
  }
}
