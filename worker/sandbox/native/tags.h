// The one-byte tags between caper-sys and the supervisor. A test keeps worker/sandbox/run/tags.ts in step with them.
#pragma once

// What `caper-sys run` tells. A comment that names a thing gives the payload, in which NUL parts the fields.
enum frame {
  // The run itself.
  FRAME_INIT = 'I', // The id is PID 1's, as the supervisor numbers it.
  FRAME_MOUNTED = 'Y',
  FRAME_STARTED = 'B', // The time, in nanoseconds.
  FRAME_PAUSED = 'S', // Every event so far has been sent.
  FRAME_WAITING = 'A', // The command waits for ORDER_CONTINUE, because of the frame before.
  FRAME_SHELL_STATE = 'V', // What the shell wrote as it ended.
  FRAME_EXITED = 'X', // The id is the exit code.
  FRAME_FAILED = 'F', // Why. The id is the error number.
  FRAME_GAP = 'G', // What could not be observed.

  // Processes. From here on, the id is the calling thread's.
  FRAME_PROCESS = 'P', // Its parent.
  FRAME_THREAD = 'T', // Its process.
  FRAME_EXEC = 'E', // The program and its arguments.
  FRAME_EXEC_CUT = 'e', // The same, with too many arguments to send.
  FRAME_LEFTOVER = 'L', // It outlived the shell, and is about to be killed.

  // Files. The payload is a path.
  FRAME_READ = 'R',
  FRAME_CHANGE_EXISTING = 'W',
  FRAME_CHANGE_NEW = 'N',
  FRAME_WRITTEN = 'w', // Closed after writing.
  FRAME_OPENED_AND_WRITTEN = 'o', // fanotify merged the two events.
  FRAME_NAME_REMOVED = 'U', // A removal or a rename asks to take this name away.
  FRAME_FILE_UNLINKED = 'u', // Besides, it is a removal of a file that is there.
  FRAME_RENAME = 'M', // Two paths, and "succeeds", "exchanges" or "fails".
  FRAME_LINK = 'K', // Likewise.
  FRAME_DATABASE = 'Q', // A SQLite database is about to be opened for writing.
  FRAME_LINKED_FILE = 'H', // So is a file with several names.

  // The network. The payload is an address and a port.
  FRAME_CONNECT = 'C',
  FRAME_DIVERTED = 'd', // It was connected to the gate instead, from this address.
  FRAME_LISTEN = 'l',
  FRAME_DATAGRAM = 'D',
};

// What it is told, once it has its plan.
enum order {
  ORDER_KILL = 'k',
  ORDER_TERMINATE = 't',
  ORDER_PAUSE = 'p', // Answer no observed call until ORDER_CONTINUE. Pauses nest.
  ORDER_CONTINUE = 'c',
  ORDER_INTERVENE = 'i', // Before ORDER_CONTINUE: divert the connection that waits, or refuse the port.
  ORDER_REFRESH = 'r', // Show the command what was committed below it.
};

// The only frame that `caper-sys serve` answers with. The id is 0 or the error number.
enum { SERVED_ANSWER = 'A' };
