// The file and mount operations that a supervisor can ask for, one at a time.
#include "caper.h"
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static int list(char **f) { return list_tree(f[0]); }

static int scrub(char **f) { return scrub_tree(f[0], f[1]); }

// The supervisor opens both ends for itself, by way of /proc.
static int make_pipe(char **f) {
  (void)f;
  int ends[2];
  return pipe2(ends, O_CLOEXEC) ? -1 : close_keeping(ends[1], answer_with_descriptor(ends[0]));
}

static int close_descriptor(char **f) { return close(number(f[0])); }

static int sync_file_system(char **f) {
  int fd = open(f[0], O_RDONLY | O_CLOEXEC);
  return fd < 0 ? -1 : close_keeping(fd, syncfs(fd));
}

struct background_sync {
  int folder, result;
};

static void *sync_and_tell(void *given) {
  struct background_sync *sync = given;
  dprintf(sync->result, "%d", syncfs(sync->folder) ? errno : 0);
  close(sync->result);
  close(sync->folder);
  free(sync);
  return NULL;
}

// Answers at once with a pipe, on which 0 or the error number comes later.
static int start_syncing(char **f) {
  int folder = open(f[0], O_RDONLY | O_CLOEXEC), ends[2];
  if (folder < 0 || pipe2(ends, O_CLOEXEC)) return close_keeping(folder, -1);
  struct background_sync *sync = malloc(sizeof *sync);
  if (!sync) fail("allocate");
  *sync = (struct background_sync){folder, ends[1]};
  pthread_t thread;
  // At the session's limit on threads, it does the work itself.
  if (pthread_create(&thread, NULL, sync_and_tell, sync)) sync_and_tell(sync);
  else pthread_detach(thread);
  return answer_with_descriptor(ends[0]);
}

// Starting a program from this small process costs a fraction of what it does from Node.
static int call_program(char **f) {
  int errors[2], status;
  if (pipe2(errors, O_CLOEXEC)) return -1;
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(errors[1], STDERR_FILENO);
    execvp(f[0], f);
    perror(f[0]);
    _exit(127);
  }
  close(errors[1]);
  char said[256];
  for (ssize_t length; (length = read(errors[0], said, sizeof said)) > 0;)
    if (answer_length < PATH_MAX) add_to_answer(said, length);
  close(errors[0]);
  if (child < 0 || waitpid(child, &status, 0) < 0) return -1;
  errno = EIO;
  return status ? -1 : 0;
}

static int make_mount(char **f) { return mount(f[0], f[1], f[2], number(f[3]), f[4]); }

static int make_read_only(char **f) {
  enum { SYS_MOUNT_SETATTR = 442, RECURSIVE = 0x8000 };
  uint64_t attributes[4] = {1};
  if (mount(f[0], f[1], NULL, MS_BIND | MS_REC, NULL)) return -1;
  return syscall(SYS_MOUNT_SETATTR, AT_FDCWD, f[1], RECURSIVE, attributes, sizeof attributes);
}

static int make_node(char **f) { return mknod(f[0], number(f[1]), 0); }
static int change_folder(char **f) { return chdir(f[0]); }

static int pivot(char **f) {
  return chdir(f[0]) || syscall(SYS_pivot_root, ".", ".") || umount2(".", MNT_DETACH) || chdir("/") ? -1 : 0;
}

static const struct {
  const char *name;
  int fields;
  int (*perform)(char **);
} OPERATIONS[] = {
    {"rename", 5, rename_beneath},
    {"link", 4, link_beneath},
    {"unlink", 2, unlink_beneath},
    {"symlink", 3, symlink_beneath},
    {"open", 3, open_for_supervisor},
    {"close", 1, close_descriptor},
    {"get-mark", 2, get_mark},
    {"set-mark", 3, set_mark},
    {"get-xattrs", 1, get_extended_attributes},
    {"set-xattr", 2, set_extended_attribute},
    {"set-owner-and-mode", 4, set_owner_and_mode},
    {"set-time", 2, set_modification_time},
    {"lock", 1, lock_folder},
    {"lock-bytes", 4, lock_bytes},
    {"uses", 2, find_uses},
    {"names", 4, find_names},
    {"list", 1, list},
    {"scrub", 2, scrub},
    {"syncfs", 1, sync_file_system},
    {"start-syncfs", 1, start_syncing},
    {"pipe", 0, make_pipe},
    {"call", 1, call_program},
    {"mount", 5, make_mount},
    {"bind-read-only", 2, make_read_only},
    {"mknod", 2, make_node},
    {"chdir", 1, change_folder},
    {"pivot", 1, pivot},
};

int perform(char **fields) {
  int given = 0;
  while (fields[given]) given++;
  for (size_t index = 0; index < COUNT(OPERATIONS); index++)
    if (given > OPERATIONS[index].fields && !strcmp(fields[0], OPERATIONS[index].name))
      return OPERATIONS[index].perform(fields + 1);
  errno = EINVAL;
  return -1;
}

// Answers each request with a frame whose id is 0 or the error number.
int serve(const char *requests, const char *answers) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  int in = open(requests, O_RDONLY | O_CLOEXEC);
  wire_out = open(answers, O_WRONLY | O_CLOEXEC);
  if (in < 0 || wire_out < 0) fail("open the supervisor's pipes");
  // A large listing then takes a few turns, not dozens.
  fcntl(wire_out, F_SETPIPE_SZ, 1 << 20);
  for (char **fields; (fields = read_fields(in)); free(fields)) {
    answer_length = 0;
    int error = perform(fields) ? errno : 0;
    emit(SERVED_ANSWER, error, answer, answer_length);
    flush_frames();
  }
  return 0;
}
