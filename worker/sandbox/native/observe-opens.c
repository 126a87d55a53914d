// Calls that open a file.
#include "caper.h"
#include <linux/openat2.h>

// The supervisor copies a database and its log at one moment, before SQLite would copy them up one by one.
static void observe_database(int tid, enum resolution found, char *path) {
  enum { SMALLEST_PAGE = 512 };
  static const char MAGIC[] = "SQLite format 3", LOG_SUFFIX[] = "-wal";
  size_t length = strlen(path), suffix = sizeof LOG_SUFFIX - 1;
  if (length > suffix && !strcmp(path + length - suffix, LOG_SUFFIX)) path[length -= suffix] = 0;
  else if (found != FOUND) return;
  char start[sizeof MAGIC];
  struct stat file;
  if (lstat(path, &file) || !S_ISREG(file.st_mode) || file.st_size < SMALLEST_PAGE || is_new_file(path)) return;
  int fd = open_file_or_folder("/", path + 1, O_RDONLY | O_NONBLOCK);
  if (close_keeping(fd, read(fd, start, sizeof start)) != sizeof start || memcmp(start, MAGIC, sizeof start)) return;
  emit(FRAME_DATABASE, tid, path, length);
  await_supervisor();
}

static void observe_links(int tid, const char *path) {
  struct stat file;
  if (lstat(path, &file) || !S_ISREG(file.st_mode) || file.st_nlink < 2) return;
  emit(FRAME_LINKED_FILE, tid, path, strlen(path));
  await_supervisor();
}

// The way programs read a tree: one name in an open folder, and no link followed.
static bool observe_walk(const struct seccomp_notif *request, const struct call *call) {
  char name[PATH_MAX], path[PATH_MAX];
  int folder = call->folder == NONE ? AT_FDCWD : (int)request->data.args[call->folder];
  if (folder < 0 || peek_string(request->pid, request->data.args[call->path], name, sizeof name) < 0) return false;
  if (!find_entry(request->pid, folder, name, path)) return false;
  report_read(request->pid, path);
  return true;
}

void observe_open(const struct seccomp_notif *request, const struct call *call) {
  uint64_t argument = request->data.args[call->extra];
  struct open_how options = {.flags = argument};
  if (call->effect == OPEN_HOW && peek(request->pid, argument, &options, sizeof options) < 0) return;
  uint64_t flags = options.flags;
  if (flags & (O_DIRECTORY | O_PATH)) return;
  bool writes = flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC);
  if (!writes && !has_fanotify() && flags & O_NOFOLLOW && observe_walk(request, call)) return;
  char path[PATH_MAX];
  int how = (flags & O_NOFOLLOW ? 0 : FOLLOW) | (options.resolve & RESOLVE_IN_ROOT ? IN_ROOT : 0);
  enum resolution found = resolve(request, call->folder, call->path, how, path);
  if (writes) report_change(request->pid, found, path);
  if (found == FOUND && !has_fanotify() && (flags & O_ACCMODE) != O_WRONLY) report_read(request->pid, path);
  if (found == FOUND && (flags & O_ACCMODE) != O_RDONLY) observe_links(request->pid, path);
  if (found != UNKNOWN && (flags & (O_ACCMODE | O_TRUNC)) == O_RDWR) observe_database(request->pid, found, path);
}
