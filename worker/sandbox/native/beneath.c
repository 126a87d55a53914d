// Operations on names below a root. None follows a link on the way, so nothing a commit does can land outside it.
#include "caper.h"
#include <linux/openat2.h>

static int open_beneath(const char *root, const char *path, int flags) {
  int base = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (base < 0) return -1;
  struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  return close_keeping(base, syscall(SYS_openat2, base, *path ? path : ".", &how, sizeof how));
}

static int open_parent(const char *root, char *path, const char **name) {
  char *slash = strrchr(path, '/');
  *name = slash ? slash + 1 : path;
  if (slash) *slash = 0;
  return open_beneath(root, slash ? path : "", O_PATH | O_DIRECTORY);
}

static int between_names(char **f, long call, unsigned long flags) {
  const char *from_name, *to_name;
  int from = open_parent(f[0], f[1], &from_name);
  if (from < 0) return -1;
  int to = open_parent(f[2], f[3], &to_name);
  int result = to < 0 ? -1 : syscall(call, from, from_name, to, to_name, flags);
  return close_keeping(from, close_keeping(to, result));
}

int rename_beneath(char **f) { return between_names(f, SYS_renameat2, number(f[4])); }

int link_beneath(char **f) { return between_names(f, SYS_linkat, 0); }

int unlink_beneath(char **f) {
  const char *name;
  int folder = open_parent(f[0], f[1], &name);
  return folder < 0 ? -1 : close_keeping(folder, unlinkat(folder, name, 0));
}

int symlink_beneath(char **f) {
  const char *name;
  int folder = open_parent(f[0], f[1], &name);
  return folder < 0 ? -1 : close_keeping(folder, symlinkat(f[2], folder, name));
}

// Looks before it opens, since opening a device or a FIFO is itself an effect.
int open_file_or_folder(const char *root, const char *path, int flags) {
  struct stat entry;
  int found = open_beneath(root, path, O_PATH);
  if (found < 0 || fstat(found, &entry)) return close_keeping(found, -1);
  if (!S_ISREG(entry.st_mode) && !S_ISDIR(entry.st_mode)) return errno = ENOENT, close_keeping(found, -1);
  char again[32];
  snprintf(again, sizeof again, "/proc/self/fd/%d", found);
  return close_keeping(found, open(again, flags | O_CLOEXEC, 0));
}

int open_for_supervisor(char **f) {
  int fd = open_file_or_folder(f[0], f[1], number(f[2]));
  return fd < 0 ? -1 : answer_with_descriptor(fd);
}
