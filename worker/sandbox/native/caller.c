// Acts for a thread that waits in an observed call.
#include "caper.h"

struct call_outcome call_outcome;

int copy_descriptor(int tid, int fd) {
  int process = syscall(SYS_pidfd_open, process_of(tid), 0);
  return process < 0 ? -1 : close_keeping(process, syscall(SYS_pidfd_getfd, process, fd, 0));
}

void finish_call(long result) {
  call_outcome = (struct call_outcome){.is_finished = true, .value = result < 0 ? 0 : result, .error = result < 0 ? errno : 0};
}
