// Answers seccomp notifications, each once it is turned into frames. It runs as PID 1, with the command's view of the files.
#include "caper.h"
#include <sys/ioctl.h>

static void observe(const struct seccomp_notif *request, const struct call *call, int listener) {
  switch (call->effect) {
  case OPEN:
  case OPEN_HOW: observe_open(request, call); break;
  case EXEC: observe_exec(request, call); break;
  case RENAME:
  case LINK: observe_move(request, call); break;
  case SEND:
  case SEND_MESSAGE: observe_send(request, call); break;
  case LISTEN: observe_listen(request, call); break;
  case WATCH_INIT:
  case WATCH_ADD:
  case WATCH_REMOVE: observe_watch(request, call, listener); break;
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
  call_outcome.is_finished = false;
  for (const struct call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
    if (call->number != request.data.nr) continue;
    // Earlier reads are named while their files and processes are still what they were.
    bool ordered = call->effect != CHANGE && call->effect != CHANGE_TARGET;
    if (ordered) hold_reads();
    observe(&request, call, listener);
    if (ordered) release_reads();
  }
  struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  if (call_outcome.is_finished)
    response = (struct seccomp_notif_resp){.id = request.id, .val = call_outcome.value, .error = -call_outcome.error};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
