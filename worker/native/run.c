// Runs one command: new namespaces, the mounts that the supervisor lists, then the command under observation.
// Descriptor 3 brings the plan and later signals, and carries the events back.
#include "caper.h"
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>

enum { CONTROL = 3, MAX_VARIABLES = 4096, MAX_STATE_BYTES = 1 << 20 };
// Long enough for a process substitution to finish writing after the shell has exited.
enum { LEFTOVER_GRACE_MS = 250 };

static char *variables[MAX_VARIABLES];
static struct {
  uid_t uid;
  gid_t gid;
  uint64_t capabilities;
  rlim_t processes;
  bool has_input;
  const char *cwd, *state_file, *awaited_address;
  char **arguments;
} plan;

static int64_t now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void follow_plan(void) {
  size_t variable_count = 0;
  bool performed = true;
  for (char **f; (f = read_fields(CONTROL));) {
    if (!strcmp(f[0], "volume")) {
      if (performed) watch_volume(f[1], *f[2] == '1');
    } else if (!strcmp(f[0], "try")) {
      performed = !perform(f + 1);
    } else if (!strcmp(f[0], "if-present")) {
      if (perform(f + 1) && errno != ENOENT) fail(f[2]);
    } else if (!strcmp(f[0], "mounted")) {
      start_observing();
      emit('Y', 0, "", 0);
      flush_frames();
    } else if (!strcmp(f[0], "env")) {
      for (f++; *f && variable_count < MAX_VARIABLES - 1; f++) variables[variable_count++] = *f;
    } else if (!strcmp(f[0], "await")) {
      plan.awaited_address = f[1];
    } else if (!strcmp(f[0], "user")) {
      plan.uid = strtoul(f[1], NULL, 10);
      plan.gid = strtoul(f[2], NULL, 10);
      plan.capabilities = strtoull(f[3], NULL, 10);
      plan.processes = strtoul(f[4], NULL, 10);
    } else if (!strcmp(f[0], "exec")) {
      plan.has_input = *f[1] == '1';
      plan.cwd = f[2];
      plan.state_file = f[3];
      plan.arguments = f + 4;
      return;
    } else if (!(performed = !perform(f))) {
      char what[PATH_MAX];
      snprintf(what, sizeof what, "%s %s", f[0], f[2] ? f[2] : f[1]);
      fail(what);
    }
  }
  _exit(0);
}

int64_t started_at;

// File times come from a coarse clock. Once a new file time is past the start, every later edit's is too.
static void mark_start(void) {
  started_at = now(CLOCK_REALTIME);
  int probe = memfd_create("clock", MFD_CLOEXEC);
  struct stat seen;
  for (int tries = 0; tries < 100; tries++) {
    if (fstat(probe, &seen)) fail("read the file clock");
    if (seen.st_ctim.tv_sec * 1000000000LL + seen.st_ctim.tv_nsec > started_at) break;
    // From Linux 6.13, changing a file whose time was just read moves that clock on at once.
    if (tries > 0) usleep(200);
    futimens(probe, NULL);
  }
  close(probe);
  emit_text('B', 0, "%lld", (long long)started_at);
}

static _Noreturn void become_command(int handover) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  setsid();
  int input = plan.has_input ? STDIN_FILENO : open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (dup2(input, STDIN_FILENO) < 0) fail("open /dev/null");
  for (int stream = !plan.has_input; stream < 3; stream++)
    if (fchown(stream, plan.uid, plan.gid)) fail("hand over a pipe");
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (plan.processes) setrlimit(RLIMIT_NPROC, &(struct rlimit){plan.processes, plan.processes});
  drop_privileges(plan.uid, plan.gid, plan.capabilities);
  if (chdir(plan.cwd)) fail(plan.cwd);
  int listener = install_filter(!has_fanotify());
  if (!write_all(handover, &listener, sizeof listener)) fail("hand over the filter");
  environ = variables;
  execvp(plan.arguments[0], plan.arguments + 1);
  fail(plan.arguments[0]);
}

static int take_listener(pid_t command, int handover) {
  int number;
  if (read(handover, &number, sizeof number) != sizeof number) _exit(125);
  int process = syscall(SYS_pidfd_open, command, 0), listener = syscall(SYS_pidfd_getfd, process, number, 0);
  if (listener < 0) fail("take the filter's listener");
  // Linux 6.6 and later then switch straight between the command and its observer.
  ioctl(listener, SECCOMP_IOW(4, uint64_t), 1);
  return listener;
}

// Under memory pressure the kernel should end the command, never its supervisor.
static void prefer_for_oom(pid_t command) {
  char path[48];
  sprintf(path, "/proc/%d/oom_score_adj", command);
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  write_all(fd, "1000", 4);
  close(fd);
}

static int pauses;

// The orders are those of worker/supervisor/execution.ts. While paused, no observed call is answered.
static void obey(void) {
  do {
    char order;
    if (read(CONTROL, &order, 1) != 1) _exit(1);
    if (order == 'k') kill(-1, SIGKILL);
    if (order == 't') kill(-1, SIGTERM);
    if (order == 'r') refresh_volumes();
    if (order == 'c') pauses--;
    if (order != 'p') continue;
    pauses++;
    drain_reads();
    emit('S', 0, "", 0);
    flush_frames();
  } while (pauses > 0);
}

void await_supervisor(const char *address) {
  if (!plan.awaited_address || strcmp(address, plan.awaited_address)) return;
  emit('A', 0, "", 0);
  flush_frames();
  pauses++;
  obey();
}

// Returns the shell's wait status once no process is left.
static int supervise(pid_t command, int listener, int exits) {
  struct pollfd sources[] = {{listener, POLLIN, 0}, {exits, POLLIN, 0}, {CONTROL, POLLIN, 0}};
  int status = 0;
  int64_t deadline = 0;
  for (;;) {
    poll(sources, COUNT(sources), deadline ? 10 : -1);
    if (sources[0].revents & POLLIN) answer_notification(listener);
    else if (sources[0].revents) sources[0].fd = -1;
    if (sources[2].revents) obey();
    struct signalfd_siginfo signal;
    if (sources[1].revents && read(exits, &signal, sizeof signal) > 0) {
      int ended_with;
      pid_t ended;
      while ((ended = waitpid(-1, &ended_with, WNOHANG | __WALL)) > 0) {
        if (ended != command || deadline) continue;
        status = ended_with;
        deadline = now(CLOCK_MONOTONIC) + LEFTOVER_GRACE_MS * 1000000LL;
      }
      if (ended < 0) return status;
    }
    if (deadline && now(CLOCK_MONOTONIC) > deadline) break;
  }
  report_leftovers();
  kill(-1, SIGKILL);
  while (waitpid(-1, NULL, __WALL) > 0) continue;
  return status;
}

static void send_state(void) {
  static char state[MAX_STATE_BYTES];
  int fd = open(plan.state_file, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  ssize_t length = read(fd, state, sizeof state);
  if (length > 0 && length < MAX_STATE_BYTES) emit('V', 0, state, length);
}

// When this process ends, for whatever reason, the kernel ends everything in its PID namespace.
static _Noreturn void become_init(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // This /proc is still the supervisor's, so it gives the id by which the supervisor knows this process.
  char id[16] = "";
  if (readlink("/proc/self", id, sizeof id - 1) < 0) fail("read /proc/self");
  emit('I', atoi(id), "", 0);
  if (unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS)) fail("create namespaces");
  if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)) fail("make mounts private");
  follow_plan();
  mark_start();
  flush_frames();

  sigset_t child_exits;
  sigemptyset(&child_exits);
  sigaddset(&child_exits, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_exits, NULL);
  int exits = signalfd(-1, &child_exits, SFD_CLOEXEC), handover[2];
  if (exits < 0 || pipe2(handover, O_CLOEXEC)) fail("prepare the command");
  pid_t command = fork();
  if (command < 0) fail("fork");
  if (command == 0) become_command(handover[1]);

  // The command may have this user's id, but can neither trace this process nor open its descriptors.
  prctl(PR_SET_DUMPABLE, 0);
  close(handover[1]);
  int listener = take_listener(command, handover[0]);
  prefer_for_oom(command);
  for (int stream = 0; stream < 3; stream++) close(stream);
  start_reader();
  int status = supervise(command, listener, exits);
  hold_reads();
  send_state();
  emit('X', WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), "", 0);
  flush_frames();
  // Exiting unmounts the overlays. Nothing waits for that, so it comes after the supervisor has listed the layers.
  lower_priority();
  for (char order; read(CONTROL, &order, 1) > 0;) continue;
  _exit(0);
}

int run(void) {
  wire_out = CONTROL;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Whatever started the worker may have left descriptors open, and each would be a way out.
  if (syscall(SYS_close_range, CONTROL + 1, ~0u, 0) || fcntl(CONTROL, F_SETFD, FD_CLOEXEC)) fail("close descriptors");
  if (unshare(CLONE_NEWPID)) fail("create a PID namespace");
  pid_t init = fork();
  if (init < 0) fail("fork");
  if (init == 0) become_init();
  for (int fd = 0; fd <= CONTROL; fd++) close(fd);
  while (wait(NULL) > 0) continue;
  return 0;
}
