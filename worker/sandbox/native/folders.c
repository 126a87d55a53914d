// Work on every entry of a folder. By descriptor and name, it costs a fraction of what it does by path from Node.
#include "caper.h"
#include <dirent.h>
#include <sys/xattr.h>

enum { RECORD_FIELDS = 13 };

typedef int entry_visitor(const struct dirent *entry, const char *path, void *context);

static int is_own(const struct dirent *entry) { return strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."); }

static int by_name(const struct dirent **left, const struct dirent **right) {
  return strcmp((*left)->d_name, (*right)->d_name);
}

// It works from inside the folder, because no call lists attributes by descriptor and name before Linux 6.13.
static int each_entry(const char *folder_path, entry_visitor *visit, void *context) {
  int fd = open(folder_path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), error = 0;
  struct dirent **entries;
  int count = close_keeping(fd, fd < 0 || fchdir(fd) ? -1 : scandir(".", &entries, is_own, by_name));
  if (count < 0) return -1;
  char path[PATH_MAX + NAME_MAX + 1], *name = stpcpy(stpcpy(path, folder_path), "/");
  for (int index = 0; index < count; free(entries[index++])) {
    strcpy(name, entries[index]->d_name);
    if (!error && visit(entries[index], path, context)) error = errno;
  }
  free(entries);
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

// Answers with a record and a relative path for each entry, by name. A record of zeros ends a folder.
// Folders come in any order.
int list_tree(const char *path) {
  relative_start = strlen(path) + 1;
  return visit_tree(path, list_folder);
}

static const char *mark_prefix, *scrubbed_top;

static int remove_marks(const char *name) {
  char names[XATTR_LIST_MAX];
  // The kernel allocates whatever room it is offered, and most entries have no attributes.
  ssize_t length = llistxattr(name, NULL, 0) ? llistxattr(name, names, sizeof names) : 0;
  for (char *mark = names; mark < names + length; mark += strlen(mark) + 1)
    if (!strncmp(mark, mark_prefix, strlen(mark_prefix)) && lremovexattr(name, mark)) return -1;
  return 0;
}

static int scrub_entry(const struct dirent *entry, const char *path, void *may_be_marked) {
  const char *name = entry->d_name;
  struct stat s = {.st_mode = DTTOIF(entry->d_type)};
  if ((entry->d_type == DT_UNKNOWN || entry->d_type == DT_CHR) && lstat(name, &s)) return -1;
  if (S_ISCHR(s.st_mode) && s.st_rdev == 0) return unlink(name);
  if (S_ISDIR(s.st_mode)) return visit_later(path), 0;
  return *(bool *)may_be_marked ? remove_marks(name) : 0;
}

// The overlay marks a file that it copied up, and also any folder into which that file is moved or linked. The folder's
// own marks go last, so that a second try after a crash still finds them.
static int scrub_folder(const char *path) {
  bool may_be_marked = !strcmp(path, scrubbed_top) || llistxattr(path, NULL, 0);
  if (each_entry(path, scrub_entry, &may_be_marked)) return -1;
  return may_be_marked ? remove_marks(".") : 0;
}

// Removes the overlay's own marks from the entries of a folder that are about to become real.
int scrub_tree(const char *path, const char *prefix) {
  mark_prefix = prefix;
  scrubbed_top = path;
  return visit_tree(path, scrub_folder);
}
