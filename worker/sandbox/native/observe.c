// Answers seccomp notifications, each once it is turned into frames. It runs as PID 1, with the command's view of the files.
#include "caper.h"
#include <sys/ioctl.h>

static void observe(const struct seccomp_notif *request, const struct call *call) {
  switch (call->effect) {
  case OPEN:
  case OPEN_HOW: observe_open(request, call); break;
  case EXEC: observe_exec(request, call); break;
  case RENAME:
  case LINK: observe_move(request, call); break;
  case SEND:
  case SEND_MESSAGE: observe_send(request, call); break;
  case EXIT: forget(request->pid); break;
  case REMOVE:
  case REMOVE_FOLDER: observe_removal(request, call); break;
  case CHANGE:
  case CHANGE_TARGET: observe_change(request, call);
  }
}

void answer_notification(int listener) {
  struct seccomp_notif request = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request)) return;
  introduce(request.pid);
  for (const struct call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
    if (call->number != request.data.nr) continue;
    // Earlier reads are named while their files and processes are still what they were.
    bool ordered = call->effect != CHANGE && call->effect != CHANGE_TARGET;
    if (ordered) hold_reads();
    observe(&request, call);
    if (ordered) release_reads();
  }
  struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
