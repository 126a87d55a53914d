// Work on every entry of a folder. By descriptor and name, it costs a fraction of what it does by path from Node.
#include "caper.h"
#include <dirent.h>
#include <sys/xattr.h>

enum { RECORD_FIELDS = 13 };

typedef int visitor(int folder, const struct dirent *entry, const char *context);

static int each_entry(int parent, const char *path, visitor *visit, const char *context) {
  int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *folder = fd < 0 ? NULL : fdopendir(fd);
  if (!folder) return close_keeping(fd, -1);
  for (struct dirent *entry; errno = 0, (entry = readdir(folder));)
    if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..") && visit(fd, entry, context)) break;
  int error = errno;
  closedir(folder);
  return (errno = error) ? -1 : 0;
}

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * 1000000000ULL + time.tv_nsec; }

// The path of the entry that is being listed, and where its part below the listed folder starts.
static char listed_path[PATH_MAX];
static size_t relative_start;

static int list_folder(void);

static int list_entry(int folder, const struct dirent *entry, const char *folder_end) {
  size_t name_start = folder_end - listed_path + 1, end = name_start + strlen(entry->d_name);
  // The supervisor could not read such a file for the report.
  if (end >= PATH_MAX) return errno = ENAMETOOLONG, -1;
  struct stat s;
  if (fstatat(folder, entry->d_name, &s, AT_SYMLINK_NOFOLLOW)) return errno == ENOENT ? 0 : -1;
  listed_path[name_start - 1] = '/';
  strcpy(listed_path + name_start, entry->d_name);
  bool may_be_marked = S_ISDIR(s.st_mode) && llistxattr(listed_path, NULL, 0) != 0;
  size_t length = end - relative_start;
  int64_t record[RECORD_FIELDS] = {
      s.st_mode, s.st_uid,    s.st_gid,               s.st_size,              s.st_nlink,    s.st_dev, s.st_ino,
      s.st_rdev, s.st_blocks, nanoseconds(s.st_mtim), nanoseconds(s.st_ctim), may_be_marked, length};
  add_to_answer(record, sizeof record);
  add_to_answer(listed_path + relative_start, length);
  return S_ISDIR(s.st_mode) ? list_folder() : 0;
}

static int list_folder(void) {
  // A job that still runs can remove a folder meanwhile.
  if (each_entry(AT_FDCWD, listed_path, list_entry, strchr(listed_path, 0)) && errno != ENOENT && errno != ENOTDIR)
    return -1;
  add_to_answer((int64_t[RECORD_FIELDS]){0}, sizeof(int64_t[RECORD_FIELDS]));
  return 0;
}

// Answers, depth first, with a record and a relative path for each entry. A record of zeros ends a folder.
int list_tree(const char *path) {
  relative_start = strlen(path) + 1;
  if (relative_start > PATH_MAX) return errno = ENAMETOOLONG, -1;
  strcpy(listed_path, path);
  return list_folder();
}

// It starts and ends in `folder`, because no call lists attributes by descriptor and name before Linux 6.13.
static int scrub_entry(int folder, const struct dirent *entry, const char *prefix) {
  const char *name = entry->d_name;
  struct stat s = {.st_mode = DTTOIF(entry->d_type)};
  if ((entry->d_type == DT_UNKNOWN || entry->d_type == DT_CHR) && lstat(name, &s)) return -1;
  if (S_ISCHR(s.st_mode) && s.st_rdev == 0) return unlink(name);
  static char names[1 << 16];
  // The kernel allocates whatever room it is offered, and most files have no attributes.
  ssize_t length = llistxattr(name, NULL, 0) ? llistxattr(name, names, sizeof names) : 0;
  for (char *mark = names; mark < names + length; mark += strlen(mark) + 1)
    if (!strncmp(mark, prefix, strlen(prefix)) && lremovexattr(name, mark)) return -1;
  if (!S_ISDIR(s.st_mode)) return 0;
  return chdir(name) || each_entry(folder, name, scrub_entry, prefix) || fchdir(folder) ? -1 : 0;
}

// Removes the overlay's own marks from the entries of a folder that are about to become real.
int scrub_tree(const char *path, const char *prefix) {
  int result = chdir(path) ? -1 : each_entry(AT_FDCWD, path, scrub_entry, prefix);
  return chdir("/") ? -1 : result;
}
