// Calls that start a program.
#include "caper.h"

enum { MAX_ARGUMENTS = 8192 };

void observe_exec(const struct seccomp_notif *request, const struct call *call) {
  static char payload[PATH_MAX + MAX_ARGUMENTS];
  // A search along PATH makes many calls that cannot succeed.
  if (resolve_subject(request, call, payload) != FOUND || access(payload, X_OK)) return;
  size_t length = strlen(payload) + 1, limit = length + MAX_ARGUMENTS;
  uint64_t list = request->data.args[call->extra], address;
  for (; length < limit - 1 && peek(request->pid, list, &address, sizeof address) > 0 && address; list += sizeof list) {
    ssize_t added = peek_string(request->pid, address, payload + length, limit - length);
    if (added < 0) break;
    length += added + 1;
  }
  emit(length < limit - 1 ? FRAME_EXEC : FRAME_EXEC_CUT, request->pid, payload, length - 1);
}
