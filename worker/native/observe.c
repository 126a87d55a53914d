// Turns seccomp notifications into frames. It runs as PID 1, with the command's view of the files.
#include "caper.h"
#include <arpa/inet.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { PAGE = 4096, MAX_VOLUMES = 1024, MAX_ARGUMENTS = 8192 };

static struct {
  const char *target;
  bool redirects;
} volumes[MAX_VOLUMES];
static size_t volume_count;

void watch_volume(const char *target, bool redirects) {
  if (volume_count == MAX_VOLUMES) fail("too many mounts");
  volumes[volume_count].target = target;
  volumes[volume_count++].redirects = redirects;
}

// An overlay caches what it found below it. Reconfiguring drops that cache, so a long job sees later commits.
void refresh_volumes(void) {
  enum { RECONFIGURE = 7, PICK_CLOEXEC = 1 };
  release_walked_folder();
  for (size_t index = 0; index < volume_count; index++) {
    int context = syscall(SYS_fspick, AT_FDCWD, volumes[index].target, PICK_CLOEXEC);
    if (context < 0) continue;
    syscall(SYS_fsconfig, context, RECONFIGURE, NULL, NULL, 0);
    close(context);
  }
}

static bool is_within(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return length == 1 || (!strncmp(path, folder, length) && (path[length] == '/' || !path[length]));
}

// Volumes come outermost first. A folder with a mount below it cannot be lifted.
static bool may_need_lifting(const char *path) {
  bool redirects = true;
  for (size_t index = 0; index < volume_count; index++) {
    if (is_within(volumes[index].target, path)) return false;
    if (is_within(path, volumes[index].target)) redirects = volumes[index].redirects;
  }
  return !redirects;
}

void start_observing(void) {
  start_watching_reads();
  for (size_t index = 0; index < volume_count; index++) watch_reads_in(volumes[index].target);
}

static ssize_t peek(int tid, uint64_t address, void *into, size_t length) {
  struct iovec local = {into, length}, remote = {(void *)address, length};
  ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);
  // A bad address fails the call itself, and a process that is gone makes none.
  if (got < 0 && errno != EFAULT && errno != ESRCH) emit_text('G', tid, "a process could not be inspected");
  return got;
}

// Returns the string's length, cut to fit, or -1.
static ssize_t peek_string(int tid, uint64_t address, char *into, size_t room) {
  for (size_t length = 0; length < room - 1;) {
    size_t wanted = PAGE - (address + length) % PAGE;
    if (wanted > 256 && !length) wanted = 256;
    if (wanted > room - 1 - length) wanted = room - 1 - length;
    ssize_t got = peek(tid, address + length, into + length, wanted);
    if (got <= 0) return -1;
    char *end = memchr(into + length, 0, got);
    if (end) return end - into;
    length += got;
  }
  into[room - 1] = 0;
  return room - 1;
}

enum resolution { UNKNOWN, MISSING, FOUND };

// The absolute path, without links, that one of the caller's arguments means.
static enum resolution resolve(const struct seccomp_notif *call, int folder, int position, bool follow, char *path) {
  char given[PATH_MAX], full[PATH_MAX + 64];
  if (peek_string(call->pid, call->data.args[position], given, sizeof given) < 0) return UNKNOWN;
  int base = folder == NONE ? AT_FDCWD : (int)call->data.args[folder];
  if (!strncmp(given, "/proc/self/", 11)) sprintf(full, "/proc/%u/%s", call->pid, given + 11);
  else if (!strncmp(given, "/dev/fd/", 8)) sprintf(full, "/proc/%u/%s", call->pid, given + 5);
  else if (*given == '/') strcpy(full, given);
  else if (base == AT_FDCWD) sprintf(full, "/proc/%u/cwd/%s", call->pid, given);
  else sprintf(full, *given ? "/proc/%u/fd/%d/%s" : "/proc/%u/fd/%d%s", call->pid, base, given);

  int fd = open(full, O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
  if (fd >= 0) return path_of(fd, path) ? FOUND : UNKNOWN;
  if (errno != ENOENT) return UNKNOWN;
  for (size_t end = strlen(full); end > 1 && full[end - 1] == '/';) full[--end] = 0;
  char *name = strrchr(full, '/');
  *name++ = 0;
  fd = open(*full ? full : "/", O_PATH | O_CLOEXEC);
  if (fd < 0 || !path_of(fd, path)) return UNKNOWN;
  sprintf(path + (path[1] ? strlen(path) : 0), "/%.*s", NAME_MAX, name);
  return MISSING;
}

// An exclusive creation stops for no one, so a file that is found may still be the command's own.
static bool is_new_file(const char *path) {
  struct statx file;
  if (!has_fanotify() || statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_BTIME, &file)) return false;
  int64_t born = file.stx_btime.tv_sec * 1000000000LL + file.stx_btime.tv_nsec;
  return S_ISREG(file.stx_mode) && file.stx_mask & STATX_BTIME && born > started_at;
}

static void report_change(int tid, enum resolution found, const char *path) {
  if (found != UNKNOWN) emit(found == FOUND && !is_new_file(path) ? 'W' : 'N', tid, path, strlen(path));
}

static void report_removal(int tid, enum resolution found, const char *path) {
  report_change(tid, found, path);
  if (found != UNKNOWN) emit('U', tid, path, strlen(path));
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

static void observe_open(const struct seccomp_notif *request, const struct call *call) {
  uint64_t flags = request->data.args[call->extra];
  if (call->effect == OPEN_HOW && peek(request->pid, flags, &flags, sizeof flags) < 0) return;
  if (flags & (O_DIRECTORY | O_PATH)) return;
  bool writes = flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC);
  if (!writes && !has_fanotify() && flags & O_NOFOLLOW && observe_walk(request, call)) return;
  char path[PATH_MAX];
  enum resolution found = resolve(request, call->folder, call->path, !(flags & O_NOFOLLOW), path);
  if (writes) report_change(request->pid, found, path);
  if (found == FOUND && !has_fanotify() && (flags & O_ACCMODE) != O_WRONLY) report_read(request->pid, path);
}

static void observe_exec(const struct seccomp_notif *request, const struct call *call) {
  static char payload[PATH_MAX + MAX_ARGUMENTS];
  // A search along PATH makes many calls that cannot succeed.
  if (resolve(request, call->folder, call->path, true, payload) != FOUND || access(payload, X_OK)) return;
  size_t length = strlen(payload) + 1, limit = length + MAX_ARGUMENTS;
  uint64_t list = request->data.args[call->extra], address;
  for (; length < limit - 1 && peek(request->pid, list, &address, sizeof address) > 0 && address; list += sizeof list) {
    ssize_t added = peek_string(request->pid, address, payload + length, limit - length);
    if (added < 0) break;
    length += added + 1;
  }
  emit(length < limit - 1 ? 'E' : 'e', request->pid, payload, length - 1);
}

static void observe_move(const struct seccomp_notif *request, const struct call *call) {
  char from[PATH_MAX], to[PATH_MAX];
  if (resolve(request, call->folder, call->path, false, from) != FOUND) return;
  enum resolution found = resolve(request, call->extra, call->second_path, false, to);
  if (found == UNKNOWN) return;
  if (call->effect == RENAME) report_removal(request->pid, FOUND, from);
  report_change(request->pid, found, to);
  emit_text(call->effect == RENAME ? 'M' : 'K', request->pid, "%s%c%s", from, 0, to);
  if (call->effect != RENAME) return;
  if (may_need_lifting(from)) lift_folder(from);
  bool exchange = call->number == SYS_renameat2 && request->data.args[4] & RENAME_EXCHANGE;
  if (exchange && may_need_lifting(to)) lift_folder(to);
}

static bool is_datagram_socket(int tid, int fd) {
  char path[64], protocol[32] = "";
  sprintf(path, "/proc/%d/fd/%d", tid, fd);
  return syscall(SYS_getxattr, path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
         strncmp(protocol, "TCP", 3);
}

static void observe_send(const struct seccomp_notif *request, const struct call *call) {
  uint64_t pointer = request->data.args[call->path];
  // A message header starts with the pointer to its address.
  if (call->effect == SEND_MESSAGE && (peek(request->pid, pointer, &pointer, sizeof pointer) < 0 || !pointer)) return;
  union {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } to = {0};
  if (peek(request->pid, pointer, &to, sizeof to) < 0) return;
  int family = to.v4.sin_family;
  char address[INET6_ADDRSTRLEN];
  if (!inet_ntop(family, family == AF_INET ? (void *)&to.v4.sin_addr : &to.v6.sin6_addr, address, sizeof address)) return;
  char kind = is_datagram_socket(request->pid, request->data.args[0]) ? 'D' : 'C';
  emit_text(kind, request->pid, "%s%c%d", address, 0, ntohs(to.v4.sin_port));
  // The gate needs to know who is calling before the call arrives.
  flush_frames();
  await_supervisor(address);
}

static void observe(const struct seccomp_notif *request, const struct call *call) {
  char path[PATH_MAX];
  switch (call->effect) {
  case OPEN:
  case OPEN_HOW: observe_open(request, call); break;
  case EXEC: observe_exec(request, call); break;
  case RENAME:
  case LINK: observe_move(request, call); break;
  case SEND:
  case SEND_MESSAGE: observe_send(request, call); break;
  case EXIT: forget(request->pid); break;
  case REMOVE: report_removal(request->pid, resolve(request, call->folder, call->path, false, path), path); break;
  case CHANGE:
  case CHANGE_TARGET:
    report_change(request->pid, resolve(request, call->folder, call->path, call->effect == CHANGE_TARGET, path), path);
  }
}

void answer_notification(int listener) {
  struct seccomp_notif request = {0};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request)) return;
  introduce(request.pid);
  for (const struct call *call = CALLS; call < CALLS + CALL_COUNT; call++) {
    if (call->number != request.data.nr) continue;
    // Earlier reads are named while their files and processes are still what they were.
    bool ordered = call->effect != CHANGE && call->effect != CHANGE_TARGET;
    if (ordered) hold_reads();
    observe(&request, call);
    if (ordered) release_reads();
  }
  struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
