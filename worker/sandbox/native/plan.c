// Reads the supervisor's plan: it makes the mounts as they come, and notes how the command is to be started.
#include "caper.h"

struct plan plan;

// A step with too few fields is none of these, and then fails as an unknown operation.
static bool is_step(char **fields, const char *name, int needed) {
  for (int index = 0; index <= needed; index++)
    if (!fields[index]) return false;
  return !strcmp(fields[0], name);
}

static _Noreturn void fail_step(char **f) {
  char what[PATH_MAX] = "read the plan";
  if (f[0] && f[1]) snprintf(what, sizeof what, "%s %s", f[0], f[2] ? f[2] : f[1]);
  fail(what);
}

void follow_plan(void) {
  bool performed = true;
  for (char **f; (f = read_fields(CONTROL));) {
    if (is_step(f, "volume", 2)) {
      if (performed) watch_volume(f[1], *f[2] == '1', f[3]);
    } else if (is_step(f, "try", 1)) {
      performed = !perform(f + 1);
    } else if (is_step(f, "if-present", 2)) {
      if (perform(f + 1) && errno != ENOENT) fail(f[2]);
    } else if (is_step(f, "mounted", 0)) {
      start_observing();
      emit(FRAME_MOUNTED, 0, "", 0);
      flush_frames();
    } else if (is_step(f, "env", 0)) {
      plan.variables = f + 1;
    } else if (is_step(f, "gate", 1)) {
      plan.gate_port = number(f[1]);
    } else if (is_step(f, "follow-edits", 0)) {
      plan.unwatched = f + 1;
    } else if (is_step(f, "user", 4)) {
      plan.uid = strtoul(f[1], NULL, 10);
      plan.gid = strtoul(f[2], NULL, 10);
      plan.capabilities = strtoull(f[3], NULL, 10);
      plan.processes = strtoul(f[4], NULL, 10);
      plan.groups = f + 5;
    } else if (is_step(f, "exec", 5)) {
      plan.has_input = *f[1] == '1';
      plan.cwd = f[2];
      plan.state_file = f[3];
      plan.arguments = f + 4;
      return;
    } else if (!(performed = !perform(f))) {
      fail_step(f);
    }
  }
  _exit(0);
}
