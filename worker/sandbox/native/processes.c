// Tells the supervisor whose child or thread a process is, before any event that names it.
#include "caper.h"
#include <dirent.h>

enum { PID_LIMIT = 1 << 22, STATUS_BYTES = 512 };
static unsigned char known[PID_LIMIT / 8];
static pthread_mutex_t introducing = PTHREAD_MUTEX_INITIALIZER;

static int status_field(const char *status, const char *name) {
  const char *line = strstr(status, name);
  return line ? atoi(line + strlen(name)) : 0;
}

static bool read_status(int tid, char status[STATUS_BYTES]) {
  char path[32];
  sprintf(path, "/proc/%d/status", tid);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  ssize_t length = read(fd, status, STATUS_BYTES - 1);
  close(fd);
  if (length > 0) status[length] = 0;
  return length > 0;
}

int process_of(int tid) {
  char status[STATUS_BYTES];
  return read_status(tid, status) ? status_field(status, "\nTgid:") : tid;
}

static void introduce_with_ancestors(int tid) {
  char status[STATUS_BYTES];
  if (tid <= 1 || tid >= PID_LIMIT || known[tid / 8] >> tid % 8 & 1 || !read_status(tid, status)) return;
  known[tid / 8] |= 1 << tid % 8;
  int group = status_field(status, "\nTgid:"), origin = group == tid ? status_field(status, "\nPPid:") : group;
  introduce_with_ancestors(origin);
  emit_text(group == tid ? FRAME_PROCESS : FRAME_THREAD, tid, "%d", origin);
}

void introduce(int tid) {
  pthread_mutex_lock(&introducing);
  introduce_with_ancestors(tid);
  pthread_mutex_unlock(&introducing);
}

// Process ids are used again.
void forget(int tid) {
  pthread_mutex_lock(&introducing);
  if (tid < PID_LIMIT) known[tid / 8] &= ~(1 << tid % 8);
  pthread_mutex_unlock(&introducing);
}

void report_leftovers(void) {
  DIR *processes = opendir("/proc");
  if (!processes) return;
  for (struct dirent *entry; (entry = readdir(processes));) {
    int pid = atoi(entry->d_name);
    if (pid <= 1) continue;
    introduce(pid);
    emit(FRAME_LEFTOVER, pid, "", 0);
  }
  closedir(processes);
}
