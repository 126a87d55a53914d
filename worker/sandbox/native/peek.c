// Reads the memory of a thread that waits in a system call.
#include "caper.h"
#include <sys/uio.h>

enum { PAGE = 4096 };

ssize_t peek(int tid, uint64_t address, void *into, size_t length) {
  struct iovec local = {into, length}, remote = {(void *)address, length};
  ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);
  // A bad address fails the call itself, and a process that is gone makes none.
  if (got < 0 && errno != EFAULT && errno != ESRCH) emit_text(FRAME_GAP, tid, "a process could not be inspected");
  return got;
}

// Returns the string's length, cut to fit, or -1.
ssize_t peek_string(int tid, uint64_t address, char *into, size_t room) {
  for (size_t length = 0; length < room - 1;) {
    size_t wanted = PAGE - (address + length) % PAGE;
    if (wanted > 256 && !length) wanted = 256;
    if (wanted > room - 1 - length) wanted = room - 1 - length;
    ssize_t got = peek(tid, address + length, into + length, wanted);
    if (got <= 0) return -1;
    char *end = memchr(into + length, 0, got);
    if (end) return end - into;
    length += got;
  }
  into[room - 1] = 0;
  return room - 1;
}
