// Does what the supervisor says while the command runs.
#include "caper.h"
#include <signal.h>

static int pauses;
static bool intervenes;

// While paused, no observed call is answered.
void obey(void) {
  do {
    char order;
    if (read(CONTROL, &order, 1) != 1) _exit(1);
    if (order == ORDER_KILL) kill(-1, SIGKILL);
    if (order == ORDER_TERMINATE) kill(-1, SIGTERM);
    if (order == ORDER_REFRESH) refresh_volumes();
    if (order == ORDER_INTERVENE) intervenes = true;
    if (order == ORDER_CONTINUE) pauses--;
    if (order != ORDER_PAUSE) continue;
    pauses++;
    drain_reads();
    emit(FRAME_PAUSED, 0, "", 0);
    flush_frames();
  } while (pauses > 0);
}

bool await_supervisor(void) {
  intervenes = false;
  emit(FRAME_WAITING, 0, "", 0);
  flush_frames();
  pauses++;
  obey();
  return intervenes;
}
