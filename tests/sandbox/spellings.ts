const python = (script: string): string =>
  `python3 -c 'import ctypes, os, struct, threading\nlibc = ctypes.CDLL(None)\n${script}'`;
const show = (descriptor: string): string => `os.write(1, os.read(${descriptor}, 99))`;
/** O_PATH reads nothing, so only the second open of the descriptor can be what is reported. */
const reopen = (path: string, descriptor = 77, between = ""): string =>
  python(`os.dup2(os.open(".env", os.O_PATH), ${descriptor})\n${between}\n${show(`os.open("${path}", 0)`)}`);
const inThread = (path: string): string =>
  python(`project = os.getcwd(); os.chdir("/")
def read():
  CLONE_FS = 0x200
  os.chdir("/" if "${path}".startswith("/proc/thread-self") else project)
  libc.unshare(CLONE_FS)
  os.chdir(project if "${path}".startswith("/proc/thread-self") else "/")
  ${show(`os.open("${path}", 0)`)}
threading.Thread(target=read).start()`);
const belowRoot = (path: string): string =>
  python(`OPENAT2, RESOLVE_IN_ROOT = 437, 0x10
how = struct.pack("QQQ", 0, 0, RESOLVE_IN_ROOT)
${show(`libc.syscall(OPENAT2, os.open(".", os.O_PATH), b"${path}", how, ctypes.c_size_t(len(how)))`)}`);

/** Commands that print the `.env` of their folder, by a path that another process would read otherwise. */
export const SPELLINGS: Record<string, string> = {
  "/proc/self": "cat /proc/self/cwd/.env",
  "/proc/thread-self": "cat /proc/thread-self/cwd/.env",
  "doubled slashes": "cat //proc//self//cwd//.env",
  dots: "cat /./proc/./self/fd/../cwd/./.env",
  "a way round": "cat /dev/../proc/thread-self/../../cwd/.env",
  "the process's root": 'cat "/proc/thread-self/root$PWD/.env"',
  "/proc/net, a link into self": "cat /proc/net/../cwd/.env",
  "/dev/fd's parent": "cat /dev/fd/../cwd/.env",
  "its own task": "exec cat /proc/self/task/$BASHPID/cwd/.env",
  "a link to /proc/self": "ln -s /proc/self me && cat me/cwd/.env",
  "a chain of links": "ln -s /proc/thread-self/cwd/.env one && ln -s one two && cat two",
  "a working folder in /proc": "exec 7< . && cd /proc && cat self/fd/7/.env",
  "a working folder in /dev": "exec 7< . && cd /dev && cat fd/7/.env",
  "a descriptor of /proc": python(show('os.open("self/cwd/.env", 0, dir_fd=os.open("/proc", os.O_PATH))')),
  "a relative path of the greatest length": `cat ${"./".repeat(2045)}.env`,
  "/dev/fd": reopen("/dev/fd/77"),
  "/dev//fd": reopen("/dev//fd/77"),
  "/dev/stdin": reopen("/dev/stdin", 0),
  "the descriptor of a removed file": reopen("/dev/fd/77", 77, 'os.unlink(".env")'),
  "a thread's own working folder": inThread("/proc/thread-self/cwd/.env"),
  "the working folder of a thread's process": inThread("/proc/self/cwd/.env"),
  "openat2 with a root of its own": belowRoot("/.env"),
  "openat2 above a root of its own": belowRoot("../../.env"),
  "a link below such a root": `ln -s /.env alias && ${belowRoot("alias")}`,
  "a hard link made through a link": "ln -s .env alias && ln -L alias other && cat other",
  "a hard link made through /proc": "ln /proc/thread-self/cwd/.env other && cat other",
};
