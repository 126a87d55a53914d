// Runs one command: new namespaces, the mounts that the supervisor lists, then the command under observation.
// Descriptor 3 brings the plan and later orders, and carries the events back.
#include "caper.h"
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { MAX_STATE_BYTES = 8 << 20 };
// Long enough for a process substitution to finish writing after the shell has exited.
enum { LEFTOVER_GRACE_MS = 250 };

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
  drop_privileges(plan.uid, plan.gid, plan.groups, plan.capabilities);
  if (chdir(plan.cwd)) fail(plan.cwd);
  int listener = install_filter(!has_fanotify(), plan.unwatched);
  if (!write_all(handover, &listener, sizeof listener)) fail("hand over the filter");
  environ = plan.variables;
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

// Returns the shell's wait status once no process is left.
static int supervise(pid_t command, int listener, int exits) {
  struct pollfd sources[] = {{listener, POLLIN, 0}, {exits, POLLIN, 0}, {CONTROL, POLLIN, 0}, {watch_events(), POLLIN, 0}};
  int status = 0;
  int64_t deadline = 0;
  for (;;) {
    poll(sources, COUNT(sources), deadline ? 10 : -1);
    if (sources[0].revents & POLLIN) answer_notification(listener);
    else if (sources[0].revents) sources[0].fd = -1;
    // While a call waited for the supervisor, the orders that were there have been read.
    if (sources[2].revents && poll(&sources[2], 1, 0) > 0) obey();
    if (sources[3].revents) forward_watch_events();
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
  if (length > 0 && length < MAX_STATE_BYTES) emit(FRAME_SHELL_STATE, 0, state, length);
}

// When this process ends, for whatever reason, the kernel ends everything in its PID namespace.
static _Noreturn void become_init(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // This /proc is still the supervisor's, so it gives the id by which the supervisor knows this process.
  char id[16] = "";
  if (readlink("/proc/self", id, sizeof id - 1) < 0) fail("read /proc/self");
  emit(FRAME_INIT, atoi(id), "", 0);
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
  emit(FRAME_EXITED, WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), "", 0);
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
  sigset_t awaited, earlier;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  sigprocmask(SIG_BLOCK, &awaited, &earlier);
  pid_t init = fork();
  if (init < 0) fail("fork");
  if (init == 0) {
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    become_init();
  }
  for (int fd = 0; fd <= CONTROL; fd++) close(fd);
  // The supervisor ends a run with SIGTERM. Were this process killed, no one would reap the other, which might even live on.
  while (waitpid(init, NULL, WNOHANG) == 0)
    if (sigwaitinfo(&awaited, NULL) == SIGTERM) kill(init, SIGKILL);
  return 0;
}
