// Reports opened files. With real root, fanotify tells of them, and a thread of its own names them, so that a command
// that stops for the observer does not wait behind that work.
#include "caper.h"
#include <poll.h>
#include <sys/fanotify.h>
#include <sys/random.h>
#include <sys/resource.h>

// Each event brings a descriptor, and growing a table that threads share, past 64, stalls for milliseconds.
enum { BATCH_EVENTS = 32 };
// Waking for every single read would cost the command more than the reads themselves.
enum { REST_US = 2000 };
enum { SEEN_SLOTS = 1 << 12 };

static int events = -1, descriptors = -1;
static _Atomic pid_t reader;
static uint64_t seen[SEEN_SLOTS], seed;
static pthread_mutex_t draining = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int holds;

// fanotify does not stop the command, but needs real root. Without it, seccomp reports every open.
void start_watching_reads(void) {
  descriptors = open("/proc/self/fd", O_PATH | O_CLOEXEC);
  if (descriptors < 0 || getrandom(&seed, sizeof seed, 0) < 0) fail("start the observer");
  events = fanotify_init(FAN_CLOEXEC | FAN_NONBLOCK | FAN_UNLIMITED_QUEUE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

void watch_reads_in(const char *mount) {
  if (events < 0 || !fanotify_mark(events, FAN_MARK_ADD | FAN_MARK_MOUNT, FAN_OPEN | FAN_CLOSE_WRITE, AT_FDCWD, mount))
    return;
  close(events);
  events = -1;
}

bool has_fanotify(void) { return events >= 0; }

bool path_of(int fd, char *path) {
  char name[16];
  sprintf(name, "%d", fd);
  ssize_t length = readlinkat(descriptors, name, path, PATH_MAX - NAME_MAX - 2);
  close(fd);
  path[length > 0 ? length : 0] = 0;
  return *path == '/';
}

void report_read(int tid, const char *path) {
  uint64_t hash = seed;
  for (const char *next = path; *next; next++) hash = (hash ^ hash >> 29 ^ (unsigned char)*next) * 0x100000001b3;
  // A small table is enough to drop the libraries that every process opens.
  uint64_t *slot = &seen[hash % SEEN_SLOTS];
  if (*slot == hash) return;
  *slot = hash;
  emit(FRAME_READ, tid, path, strlen(path));
}

static void report_event(const struct fanotify_event_metadata *event) {
  char path[PATH_MAX];
  if (!path_of(event->fd, path) || event->pid <= 1) return;
  bool opened = event->mask & FAN_OPEN;
  if (opened) introduce(event->pid);
  if (event->mask & FAN_CLOSE_WRITE) emit(opened ? FRAME_OPENED_AND_WRITTEN : FRAME_WRITTEN, event->pid, path, strlen(path));
  else report_read(event->pid, path);
}

void hold_reads(void) {
  if (!holds++) pthread_mutex_lock(&draining);
  struct fanotify_event_metadata batch[BATCH_EVENTS];
  ssize_t length = 0;
  while (events >= 0 && (length = read(events, batch, sizeof batch)) > 0) {
    for (struct fanotify_event_metadata *event = batch; FAN_EVENT_OK(event, length);
         event = FAN_EVENT_NEXT(event, length)) {
      if (event->fd < 0) emit_text(FRAME_GAP, 0, "some file reads were not recorded");
      else report_event(event);
    }
  }
  if (length < 0 && errno != EAGAIN) emit_text(FRAME_GAP, 0, "a file read could not be recorded");
}

void release_reads(void) {
  if (!--holds) pthread_mutex_unlock(&draining);
}

void drain_reads(void) {
  hold_reads();
  release_reads();
}

static void *keep_draining(void *nothing) {
  reader = syscall(SYS_gettid);
  for (;;) {
    usleep(REST_US);
    poll(&(struct pollfd){events, POLLIN, 0}, 1, -1);
    drain_reads();
  }
  return nothing;
}

void start_reader(void) {
  pthread_t thread;
  if (events >= 0 && (errno = pthread_create(&thread, NULL, keep_draining, NULL))) fail("start the observer's thread");
}

void lower_priority(void) {
  enum { LOWEST = 19 };
  setpriority(PRIO_PROCESS, reader, LOWEST);
  setpriority(PRIO_PROCESS, 0, LOWEST);
}
