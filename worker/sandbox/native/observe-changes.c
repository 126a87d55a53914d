// Calls that change, remove, rename or link an entry.
#include "caper.h"
#include <dirent.h>

void report_change(int tid, enum resolution found, const char *path) {
  if (found != UNKNOWN) emit(found == FOUND && !is_new_file(path) ? FRAME_CHANGE_EXISTING : FRAME_CHANGE_NEW, tid, path, strlen(path));
}

static void report_removal(int tid, enum resolution found, const char *path) {
  report_change(tid, found, path);
  if (found != UNKNOWN) emit(FRAME_NAME_REMOVED, tid, path, strlen(path));
}

static bool is_folder(const char *path) {
  struct stat entry;
  return !lstat(path, &entry) && S_ISDIR(entry.st_mode);
}

void observe_removal(const struct seccomp_notif *request, const struct call *call) {
  char path[PATH_MAX];
  enum resolution found = resolve_subject(request, call, path);
  report_removal(request->pid, found, path);
  bool wants_folder = call->effect == REMOVE_FOLDER || (call->extra != NONE && request->data.args[call->extra] & AT_REMOVEDIR);
  if (found == FOUND && !wants_folder && !is_folder(path)) emit(FRAME_FILE_UNLINKED, request->pid, path, strlen(path));
}

void observe_change(const struct seccomp_notif *request, const struct call *call) {
  char path[PATH_MAX];
  report_change(request->pid, resolve_subject(request, call, path), path);
}

static bool has_entries(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  while (folder && count < 3 && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count > 2;
}

// The call has not run yet. These are the failures that programs such as mv provoke as a matter of course.
static const char *outlook(const struct call *call, uint64_t flags, const char *from, const char *to, bool taken) {
  if (volume_of(from) != volume_of(to) || is_within(to, from)) return "fails";
  if (flags & RENAME_EXCHANGE) return taken ? "exchanges" : "fails";
  if (!taken) return "succeeds";
  bool refused = call->effect == LINK || flags & RENAME_NOREPLACE || is_folder(from) != is_folder(to);
  return refused || (is_folder(to) && has_entries(to)) ? "fails" : "succeeds";
}

void observe_move(const struct seccomp_notif *request, const struct call *call) {
  char from[PATH_MAX], to[PATH_MAX];
  if (resolve_subject(request, call, from) != FOUND) return;
  enum resolution found = resolve(request, call->extra, call->second_path, 0, to);
  if (found == UNKNOWN) return;
  if (call->effect == RENAME) report_removal(request->pid, FOUND, from);
  report_change(request->pid, found, to);
  uint64_t flags = call->number == SYS_renameat2 ? request->data.args[4] : 0;
  const char *expected = outlook(call, flags, from, to, found == FOUND);
  emit_text(call->effect == RENAME ? FRAME_RENAME : FRAME_LINK, request->pid, "%s%c%s%c%s", from, 0, to, 0, expected);
  if (call->effect != RENAME) return;
  if (may_need_lifting(from)) lift_folder(from);
  if (flags & RENAME_EXCHANGE && may_need_lifting(to)) lift_folder(to);
}
