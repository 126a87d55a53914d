// Finds the file that a path in one of the command's calls means. The kernel would take /proc/self for the observer,
// and any link may lead there, so a path that might have passed through it is walked name by name.
#include "caper.h"
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/vfs.h>

// The kernel's own numbers.
enum { MAX_LINKS = 40, PROC_ROOT_INODE = 1 };

struct lookup {
  int tid, links;
  // What the caller has asked to have for "/", or -1.
  int root;
  // Set once a name is not there. The descriptor at hand is then its folder's.
  char missing[NAME_MAX + 1];
};

static bool is_same_entry(int one, int other) {
  struct stat left, right;
  return !fstat(one, &left) && !fstat(other, &right) && left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

static int walk_names(struct lookup *lookup, int start, char *names, bool follow);

static int follow_link(struct lookup *lookup, int folder, const char *name) {
  struct statfs system;
  struct stat place;
  if (++lookup->links > MAX_LINKS || fstatfs(folder, &system) || fstat(folder, &place)) return -1;
  bool in_proc = system.f_type == PROC_SUPER_MAGIC;
  // A process's cwd, root and descriptors lead to the same file for everyone, whatever their text says.
  if (in_proc && place.st_ino != PROC_ROOT_INODE) return openat(folder, name, O_PATH | O_CLOEXEC);
  char target[PATH_MAX] = "";
  if (in_proc && !strcmp(name, "self")) sprintf(target, "%d", process_of(lookup->tid));
  else if (in_proc && !strcmp(name, "thread-self")) sprintf(target, "%d/task/%d", process_of(lookup->tid), lookup->tid);
  else if (readlinkat(folder, name, target, sizeof target - 1) <= 0) return -1;
  return walk_names(lookup, folder, target, true);
}

static int open_name(struct lookup *lookup, int folder, const char *name, bool follow) {
  if (lookup->root >= 0 && !strcmp(name, "..") && is_same_entry(folder, lookup->root)) name = ".";
  int fd = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 && errno == ENOENT) {
    snprintf(lookup->missing, sizeof lookup->missing, "%.*s", NAME_MAX, name);
    return dup(folder);
  }
  struct stat entry;
  if (fd < 0 || !follow || fstat(fd, &entry) || !S_ISLNK(entry.st_mode)) return fd;
  close(fd);
  return follow_link(lookup, folder, name);
}

static int walk_names(struct lookup *lookup, int start, char *names, bool follow) {
  bool wants_folder = names[strlen(names) - 1] == '/';
  int fd = *names != '/' ? dup(start) : lookup->root >= 0 ? dup(lookup->root) : open("/", O_PATH | O_CLOEXEC);
  char *rest;
  for (char *name = strtok_r(names, "/", &rest), *next; name && fd >= 0; name = next) {
    next = strtok_r(NULL, "/", &rest);
    fd = close_keeping(fd, *lookup->missing ? -1 : open_name(lookup, fd, name, follow || next || wants_folder));
  }
  return fd >= 0 && wants_folder ? close_keeping(fd, openat(fd, ".", O_PATH | O_CLOEXEC)) : fd;
}

static enum resolution name_entry(int fd, const char *missing, char *path) {
  if (fd < 0 || !path_of(fd, path)) return UNKNOWN;
  if (!*missing) return FOUND;
  sprintf(path + (path[1] ? strlen(path) : 0), "/%.*s", NAME_MAX, missing);
  return MISSING;
}

static enum resolution resolve_slowly(int tid, int start, char *given, int how, char *path) {
  struct lookup lookup = {.tid = tid, .root = how & IN_ROOT ? start : -1};
  return name_entry(walk_names(&lookup, start, given, how & FOLLOW), lookup.missing, path);
}

static int open_avoiding(uint64_t links, int start, const char *given, int how) {
  struct open_how options = {.flags = O_PATH | O_CLOEXEC | (how & FOLLOW ? 0 : O_NOFOLLOW), .resolve = links};
  return syscall(SYS_openat2, start, given, &options, sizeof options);
}

// Leaves the answer open if the folder is missing too, or the last name is a link that leads nowhere.
static enum resolution resolve_missing(uint64_t links, int start, const char *given, char *path) {
  char names[PATH_MAX];
  for (char *end = stpcpy(names, given); end > names + 1 && end[-1] == '/';) *--end = 0;
  char *slash = strrchr(names, '/'), *name = slash ? slash + 1 : names;
  if (slash) *slash = 0;
  int folder = open_avoiding(links, start, !slash ? "." : *names ? names : "/", FOLLOW);
  struct stat entry;
  bool dangles = folder >= 0 && links != RESOLVE_NO_SYMLINKS && !fstatat(folder, name, &entry, AT_SYMLINK_NOFOLLOW);
  return name_entry(dangles ? close_keeping(folder, -1) : folder, name, path);
}

static enum resolution resolve_from(int tid, int start, char *given, int how, char *path) {
  if (!*given) return how & MAY_BE_EMPTY ? name_entry(dup(start), "", path) : UNKNOWN;
  if (how & IN_ROOT) return resolve_slowly(tid, start, given, how, path);
  // A path without links means the same to everyone.
  int fd = open_avoiding(RESOLVE_NO_SYMLINKS, start, given, how);
  if (fd >= 0) return name_entry(fd, "", path);
  if (errno == ENOENT) return resolve_missing(RESOLVE_NO_SYMLINKS, start, given, path);
  if (errno != ELOOP) return UNKNOWN;
  // So does one that neither ends in /proc nor leaves it by a process's links.
  fd = open_avoiding(RESOLVE_NO_MAGICLINKS, start, given, how);
  bool is_missing = fd < 0 && errno == ENOENT;
  enum resolution found = is_missing ? resolve_missing(RESOLVE_NO_MAGICLINKS, start, given, path) : name_entry(fd, "", path);
  return found != UNKNOWN && !is_within(path, "/proc") ? found : resolve_slowly(tid, start, given, how, path);
}

enum resolution resolve(const struct seccomp_notif *request, int folder, int position, int how, char *path) {
  char given[PATH_MAX], link[48];
  if (peek_string(request->pid, request->data.args[position], given, sizeof given) < 0) return UNKNOWN;
  if (*given == '/' && !(how & IN_ROOT)) return resolve_from(request->pid, AT_FDCWD, given, how, path);
  int descriptor = folder == NONE ? AT_FDCWD : (int)request->data.args[folder];
  if (descriptor == AT_FDCWD) sprintf(link, "/proc/%u/cwd", request->pid);
  else sprintf(link, "/proc/%u/fd/%d", request->pid, descriptor);
  int start = open(link, O_PATH | O_CLOEXEC);
  return start < 0 ? UNKNOWN : close_keeping(start, resolve_from(request->pid, start, given, how, path));
}

enum resolution resolve_subject(const struct seccomp_notif *request, const struct call *call, char *path) {
  uint64_t flags = call->at_flags == NONE ? 0 : request->data.args[call->at_flags];
  bool follows = call->effect == EXEC || call->effect == CHANGE_TARGET || flags & AT_SYMLINK_FOLLOW;
  int how = (follows && !(flags & AT_SYMLINK_NOFOLLOW) ? FOLLOW : 0) | (flags & AT_EMPTY_PATH ? MAY_BE_EMPTY : 0);
  return resolve(request, call->folder, call->path, how, path);
}
