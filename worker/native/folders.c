// Work on every entry of a folder. By descriptor and name, it costs a fraction of what it does by path from Node.
#include "caper.h"
#include <dirent.h>
#include <sys/xattr.h>

enum { RECORD_FIELDS = 13 };

typedef int entry_visitor(const struct dirent *entry, const char *path, void *context);

// It works from inside the folder, because no call lists attributes by descriptor and name before Linux 6.13.
static int each_entry(const char *folder_path, entry_visitor *visit, void *context) {
  int fd = open(folder_path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *folder = fd < 0 || fchdir(fd) ? NULL : fdopendir(fd);
  if (!folder) return close_keeping(fd, -1);
  char path[PATH_MAX + NAME_MAX + 1], *name = stpcpy(stpcpy(path, folder_path), "/");
  for (struct dirent *entry; errno = 0, (entry = readdir(folder));) {
    strcpy(name, entry->d_name);
    if (strcmp(name, ".") && strcmp(name, "..") && visit(entry, path, context)) break;
  }
  int error = errno;
  closedir(folder);
  return (errno = error) ? -1 : 0;
}

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * 1000000000ULL + time.tv_nsec; }

static size_t relative_start;

static int list_entry(const struct dirent *entry, const char *path, void *records) {
  // The supervisor could not read such a file for the report.
  if (strlen(path) >= PATH_MAX) return errno = ENAMETOOLONG, -1;
  struct stat s;
  if (lstat(entry->d_name, &s)) return errno == ENOENT ? 0 : -1;
  bool may_be_marked = S_ISDIR(s.st_mode) && llistxattr(entry->d_name, NULL, 0) != 0;
  size_t length = strlen(path) - relative_start;
  int64_t record[RECORD_FIELDS] = {
      s.st_mode, s.st_uid,    s.st_gid,               s.st_size,              s.st_nlink,    s.st_dev, s.st_ino,
      s.st_rdev, s.st_blocks, nanoseconds(s.st_mtim), nanoseconds(s.st_ctim), may_be_marked, length};
  if (!fwrite(record, sizeof record, 1, records) || !fwrite(path + relative_start, length, 1, records))
    fail("allocate");
  if (S_ISDIR(s.st_mode)) visit_later(path);
  return 0;
}

static int list_folder(const char *path) {
  char *bytes;
  size_t length;
  FILE *records = open_memstream(&bytes, &length);
  if (!records) fail("allocate");
  int error = each_entry(path, list_entry, records) ? errno : 0;
  if (fwrite((int64_t[RECORD_FIELDS]){0}, sizeof(int64_t[RECORD_FIELDS]), 1, records) != 1 || fclose(records))
    fail("allocate");
  add_to_answer(bytes, length);
  free(bytes);
  // A job that still runs can remove a folder meanwhile.
  return error == ENOENT || error == ENOTDIR ? 0 : (errno = error) ? -1 : 0;
}

// Answers with a record and a relative path for each entry. A record of zeros ends a folder. Folders come in any order.
int list_tree(const char *path) {
  relative_start = strlen(path) + 1;
  return visit_tree(path, list_folder);
}

static const char *mark_prefix;

static int scrub_entry(const struct dirent *entry, const char *path, void *names) {
  const char *name = entry->d_name;
  struct stat s = {.st_mode = DTTOIF(entry->d_type)};
  if ((entry->d_type == DT_UNKNOWN || entry->d_type == DT_CHR) && lstat(name, &s)) return -1;
  if (S_ISCHR(s.st_mode) && s.st_rdev == 0) return unlink(name);
  // The kernel allocates whatever room it is offered, and most files have no attributes.
  ssize_t length = llistxattr(name, NULL, 0) ? llistxattr(name, names, XATTR_LIST_MAX) : 0;
  for (char *mark = names; mark < (char *)names + length; mark += strlen(mark) + 1)
    if (!strncmp(mark, mark_prefix, strlen(mark_prefix)) && lremovexattr(name, mark)) return -1;
  if (S_ISDIR(s.st_mode)) visit_later(path);
  return 0;
}

static int scrub_folder(const char *path) {
  char names[XATTR_LIST_MAX];
  return each_entry(path, scrub_entry, names);
}

// Removes the overlay's own marks from the entries of a folder that are about to become real.
int scrub_tree(const char *path, const char *prefix) {
  mark_prefix = prefix;
  return visit_tree(path, scrub_folder);
}
