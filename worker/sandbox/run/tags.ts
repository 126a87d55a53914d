// `worker/sandbox/native/tags.h` says what each means. A test keeps the two in step.

/** What `caper-sys run` tells the supervisor. */
export const Frame = {
  init: "I",
  mounted: "Y",
  started: "B",
  paused: "S",
  waiting: "A",
  shellState: "V",
  exited: "X",
  failed: "F",
  gap: "G",
  process: "P",
  thread: "T",
  exec: "E",
  execCut: "e",
  leftover: "L",
  read: "R",
  changeExisting: "W",
  changeNew: "N",
  written: "w",
  openedAndWritten: "o",
  nameRemoved: "U",
  fileUnlinked: "u",
  rename: "M",
  link: "K",
  database: "Q",
  linkedFile: "H",
  connect: "C",
  diverted: "d",
  listen: "l",
  datagram: "D",
} as const;

/** What the supervisor tells it. */
export const Order = {
  kill: "k",
  terminate: "t",
  pause: "p",
  continue: "c",
  intervene: "i",
  refresh: "r",
} as const;
