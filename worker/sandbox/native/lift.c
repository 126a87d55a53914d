// Without redirects, an overlay refuses to rename a folder of a lower layer. Moving the folder's entries into a new
// folder of the same name leaves one that lives wholly in the upper layer, which can be renamed.
#include "caper.h"
#include <dirent.h>

static int move_entry(int from, const char *name, int to, const char *new_name);

static int move_entries(int from, int to) {
  struct dirent **entries;
  int count = scandirat(from, ".", &entries, NULL, NULL), result = count < 0 ? -1 : 0;
  for (int index = 0; index < count; index++) {
    const char *name = entries[index]->d_name;
    if (!result && strcmp(name, ".") && strcmp(name, "..")) result = move_entry(from, name, to, name);
    free(entries[index]);
  }
  if (count >= 0) free(entries);
  return result;
}

static int move_entry(int from, const char *name, int to, const char *new_name) {
  if (!syscall(SYS_renameat2, from, name, to, new_name, RENAME_NOREPLACE)) return 0;
  struct stat was;
  if (errno != EXDEV || fstatat(from, name, &was, AT_SYMLINK_NOFOLLOW) || mkdirat(to, new_name, 0700)) return -1;
  int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  int source = openat(from, name, flags), copy = openat(to, new_name, flags);
  bool failed = source < 0 || copy < 0 || move_entries(source, copy) || fchown(copy, was.st_uid, was.st_gid) ||
                fchmod(copy, was.st_mode) || futimens(copy, (struct timespec[]){was.st_atim, was.st_mtim}) ||
                unlinkat(from, name, AT_REMOVEDIR);
  if (failed) {
    move_entries(copy, source);
    unlinkat(to, new_name, AT_REMOVEDIR);
  }
  close(source);
  close(copy);
  return failed ? -1 : 0;
}

// If this fails, the folder is as it was and the command's own rename fails with EXDEV.
void lift_folder(const char *path) {
  struct stat entry;
  if (lstat(path, &entry) || !S_ISDIR(entry.st_mode)) return;
  char aside[PATH_MAX + 32];
  snprintf(aside, sizeof aside, "%.*s/.caper-lift", (int)(strrchr(path, '/') - path), path);
  if (!move_entry(AT_FDCWD, path, AT_FDCWD, aside)) rename(aside, path);
}
