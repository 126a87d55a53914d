// Finds the names of hard-linked files. A folder's entries carry their inode numbers, so files need no look of their own.
#include "caper.h"
#include <dirent.h>

static dev_t device;
static ino_t *wanted;
static size_t wanted_count;
static _Atomic long entries_left;

static int by_number(const void *left, const void *right) {
  return (*(const ino_t *)left > *(const ino_t *)right) - (*(const ino_t *)left < *(const ino_t *)right);
}

// A folder that cannot be read only leaves a name unfound.
static int search_folder(const char *folder_path) {
  struct stat s;
  DIR *folder = entries_left > 0 && !lstat(folder_path, &s) && s.st_dev == device ? opendir(folder_path) : NULL;
  if (!folder) return 0;
  for (struct dirent *entry; (entry = readdir(folder)); entries_left--) {
    bool is_folder = entry->d_type == DT_DIR;
    if (entry->d_type == DT_UNKNOWN && !fstatat(dirfd(folder), entry->d_name, &s, AT_SYMLINK_NOFOLLOW))
      is_folder = S_ISDIR(s.st_mode);
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    if (!is_folder && !bsearch(&entry->d_ino, wanted, wanted_count, sizeof *wanted, by_number)) continue;
    char path[PATH_MAX];
    size_t length = snprintf(path, sizeof path, "%s/%s", folder_path[1] ? folder_path : "", entry->d_name);
    if (length >= sizeof path) continue;
    if (is_folder) visit_later(path);
    else add_to_answer(path, length + 1);
  }
  closedir(folder);
  return 0;
}

// Takes a folder, the most entries to look at, a device, and inode numbers. Answers with paths.
int find_names(char **f) {
  entries_left = number(f[1]);
  device = number(f[2]);
  for (wanted_count = 0; f[3 + wanted_count];) wanted_count++;
  if (!(wanted = calloc(wanted_count, sizeof *wanted))) fail("allocate");
  for (size_t index = 0; index < wanted_count; index++) wanted[index] = number(f[3 + index]);
  qsort(wanted, wanted_count, sizeof *wanted, by_number);
  int result = visit_tree(f[0], search_folder);
  free(wanted);
  return result;
}
