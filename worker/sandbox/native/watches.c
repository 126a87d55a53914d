// A job's inotify instances. An overlay tells its watchers nothing of changes to the folder below it, so the job gets a
// socket in place of each instance, and the observer watches both the overlay and the real folder for it.
#include "caper.h"
#include <signal.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

enum { MAX_INSTANCES = 128, BATCH_BYTES = 16 * 1024 };
// The machine's reads are no business of the job's.
enum { CHANGES = IN_ALL_EVENTS & ~(IN_ACCESS | IN_OPEN | IN_CLOSE_NOWRITE) };

static struct instance {
  bool is_used;
  // Of the job's end of the socket.
  ino_t inode;
  int socket, inotify;
  // For each watch, by its number: the job's watch that a real one stands for, and the real one of a job's watch.
  struct link {
    int job, real;
  } *links;
  size_t link_count;
  // Events that were read, and that the socket has no room for yet.
  char *batch;
  size_t sent, length;
} instances[MAX_INSTANCES];
static int ready = -1;

int watch_events(void) {
  if (plan.unwatched && ready < 0 && (ready = epoll_create1(EPOLL_CLOEXEC)) < 0) fail("prepare for watchers");
  return ready;
}

static void wait_for(struct instance *instance, int operation, bool has_room) {
  struct epoll_event events = {has_room ? EPOLLIN : 0, {.ptr = instance}}, room = {has_room ? 0 : EPOLLOUT, {.ptr = instance}};
  epoll_ctl(ready, operation, instance->inotify, &events);
  epoll_ctl(ready, operation, instance->socket, &room);
}

static void discard(struct instance *instance) {
  close(instance->socket);
  close(instance->inotify);
  free(instance->links);
  free(instance->batch);
  *instance = (struct instance){0};
}

// If anything fails, the job gets an instance of the kernel's own.
static void make_instance(const struct seccomp_notif *request, int listener, int flags) {
  struct instance *instance = instances;
  while (instance < instances + MAX_INSTANCES && instance->is_used) instance++;
  int ends[2];
  if (instance == instances + MAX_INSTANCES || flags & ~(IN_CLOEXEC | IN_NONBLOCK)) return;
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) return;
  *instance = (struct instance){
      .is_used = true, .socket = ends[0], .inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK), .batch = malloc(BATCH_BYTES)};
  struct seccomp_notif_addfd addition = {.id = request->id, .srcfd = ends[1], .newfd_flags = flags & IN_CLOEXEC};
  struct stat end;
  bool is_made = instance->inotify >= 0 && instance->batch && !fstat(ends[1], &end) && !fcntl(ends[1], F_SETFL, flags & IN_NONBLOCK);
  int given = close_keeping(ends[1], is_made ? ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition) : -1);
  if (given < 0) {
    discard(instance);
    return;
  }
  instance->inode = end.st_ino;
  wait_for(instance, EPOLL_CTL_ADD, true);
  finish_call(given);
}

static struct instance *instance_of(int tid, int fd) {
  char path[64];
  struct stat end;
  sprintf(path, "/proc/%d/fd/%d", tid, fd);
  if (stat(path, &end) || !S_ISSOCK(end.st_mode)) return NULL;
  for (struct instance *instance = instances; instance < instances + MAX_INSTANCES; instance++)
    if (instance->is_used && instance->inode == end.st_ino) return instance;
  return NULL;
}

static struct link *link_of(struct instance *instance, int watch) {
  size_t count = instance->link_count;
  if ((size_t)watch >= count) {
    instance->link_count = 2 * (size_t)watch + 64;
    if (!(instance->links = realloc(instance->links, instance->link_count * sizeof *instance->links))) fail("allocate");
    memset(instance->links + count, 0, (instance->link_count - count) * sizeof *instance->links);
  }
  return instance->links + watch;
}

// With the command's rights, not the observer's.
static int add_watch(struct instance *instance, const char *path, uint32_t mask) {
  long gid = syscall(SYS_setfsgid, plan.gid), uid = syscall(SYS_setfsuid, plan.uid);
  int watch = inotify_add_watch(instance->inotify, path, mask), error = errno;
  syscall(SYS_setfsuid, uid);
  syscall(SYS_setfsgid, gid);
  // The kernel forgets this with any change of ids.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  errno = error;
  return watch;
}

static void watch_below(struct instance *instance, int job, const char *path, uint32_t mask) {
  for (char **hidden = plan.unwatched; *hidden; hidden++)
    if (is_within(path, *hidden)) return;
  int fd = mask & CHANGES ? open_real_entry(path) : -1;
  if (fd < 0) return;
  char name[32];
  sprintf(name, "/proc/self/fd/%d", fd);
  int real = close_keeping(fd, add_watch(instance, name, mask & (CHANGES | IN_MASK_ADD | IN_ONESHOT | IN_EXCL_UNLINK)));
  if (real < 0 || real == job) return;
  link_of(instance, real)->job = job;
  link_of(instance, job)->real = real;
}

static void watch(const struct seccomp_notif *request, struct instance *instance) {
  char path[PATH_MAX];
  uint32_t mask = request->data.args[2];
  if (resolve(request, NONE, 1, mask & IN_DONT_FOLLOW ? 0 : FOLLOW, path) != FOUND) {
    errno = ENOENT;
    finish_call(-1);
    return;
  }
  int job = add_watch(instance, path, mask | IN_DONT_FOLLOW);
  finish_call(job);
  if (job >= 0) watch_below(instance, job, path, mask);
}

void observe_watch(const struct seccomp_notif *request, const struct call *call, int listener) {
  if (call->effect == WATCH_INIT) {
    make_instance(request, listener, call->extra == NONE ? 0 : request->data.args[call->extra]);
    return;
  }
  struct instance *instance = instance_of(request->pid, request->data.args[0]);
  if (instance && call->effect == WATCH_ADD) watch(request, instance);
  else if (instance) finish_call(inotify_rm_watch(instance->inotify, request->data.args[1]));
}

// Gives the event the number of the job's watch. Neither watch of a pair outlasts the other, and the job hears of one end.
static bool translate(struct instance *instance, struct inotify_event *event, bool *is_from_below) {
  if (event->wd < 0) return *is_from_below = true;
  struct link link = *link_of(instance, event->wd);
  if (event->mask & IN_IGNORED) {
    int other = link.job ? link.job : link.real;
    if (other && (link.real || link_of(instance, other)->real == event->wd)) inotify_rm_watch(instance->inotify, other);
    return !link.job;
  }
  if (link.job) event->wd = link.job, *is_from_below = true;
  return true;
}

static void read_batch(struct instance *instance) {
  ssize_t length = read(instance->inotify, instance->batch, BATCH_BYTES);
  bool is_from_below = false;
  instance->sent = 0;
  instance->length = length > 0 ? length : 0;
  for (size_t at = 0; at < instance->length;) {
    struct inotify_event *event = (struct inotify_event *)(instance->batch + at);
    if (!translate(instance, event, &is_from_below)) event->mask = 0;
    at += sizeof *event + event->len;
  }
  // The job will look at once, and must find the new file.
  if (is_from_below) refresh_volumes();
}

// One event a packet, so that a read of any size gets whole events. The two halves of a rename stay together.
static bool send_batch(struct instance *instance) {
  while (instance->sent < instance->length) {
    struct inotify_event *event = (struct inotify_event *)(instance->batch + instance->sent);
    size_t size = sizeof *event + event->len;
    struct inotify_event *next = (struct inotify_event *)((char *)event + size);
    bool is_pair = event->mask & IN_MOVED_FROM && instance->sent + size < instance->length && next->cookie == event->cookie;
    if (is_pair && size + next->len <= NAME_MAX) size += sizeof *next + next->len;
    if (event->mask && send(instance->socket, event, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno == EAGAIN) return false;
    instance->sent += size;
  }
  return true;
}

void forward_watch_events(void) {
  struct epoll_event event;
  if (epoll_wait(ready, &event, 1, 0) != 1) return;
  struct instance *instance = event.data.ptr;
  if (event.events & (EPOLLHUP | EPOLLERR)) {
    discard(instance);
    return;
  }
  if (instance->sent == instance->length) read_batch(instance);
  wait_for(instance, EPOLL_CTL_MOD, send_batch(instance));
}
