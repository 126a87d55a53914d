// The file and mount operations that a supervisor can ask for, one at a time.
#include "caper.h"
#include <linux/openat2.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sys/xattr.h>

static char *answer;
static size_t answer_length;

void add_to_answer(const void *data, size_t length) {
  static size_t room;
  static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&adding);
  if (answer_length + length >= room && !(answer = realloc(answer, room = 2 * (answer_length + length) + 1)))
    fail("allocate");
  memcpy(answer + answer_length, data, length);
  answer_length += length;
  pthread_mutex_unlock(&adding);
}

static unsigned long number(const char *text) { return strtoul(text, NULL, 10); }

int close_keeping(int fd, int result) {
  int error = errno;
  if (fd >= 0) close(fd);
  errno = error;
  return result;
}

// Refuses every link below the root, so that nothing a commit does can land outside it.
static int open_beneath(const char *root, const char *path, int flags) {
  int base = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (base < 0) return -1;
  struct open_how how = {.flags = flags | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
  return close_keeping(base, syscall(SYS_openat2, base, *path ? path : ".", &how, sizeof how));
}

static int open_parent(const char *root, char *path, const char **name) {
  char *slash = strrchr(path, '/');
  *name = slash ? slash + 1 : path;
  if (slash) *slash = 0;
  return open_beneath(root, slash ? path : "", O_PATH);
}

static int rename_beneath(char **f) {
  const char *from_name, *to_name;
  int from = open_parent(f[0], f[1], &from_name);
  if (from < 0) return -1;
  int to = open_parent(f[2], f[3], &to_name);
  int result = to < 0 ? -1 : syscall(SYS_renameat2, from, from_name, to, to_name, number(f[4]));
  return close_keeping(from, close_keeping(to, result));
}

static int set_folder_attributes(char **f) {
  int fd = open_beneath(f[0], f[1], O_RDONLY);
  if (fd < 0) return -1;
  return close_keeping(fd, fchown(fd, number(f[3]), number(f[4])) ? -1 : fchmod(fd, number(f[2])));
}

static int list(char **f) { return list_tree(f[0]); }

static int scrub(char **f) { return scrub_tree(f[0], f[1]); }

static int get_attribute(char **f) {
  char value[PATH_MAX];
  ssize_t length = lgetxattr(f[0], f[1], value, sizeof value);
  if (length < 0) return errno == ENODATA || errno == ENOTSUP ? 0 : -1;
  add_to_answer(value, length);
  return 0;
}

static int set_attribute(char **f) { return lsetxattr(f[0], f[1], f[2], strlen(f[2]), 0); }

static int answer_with_descriptor(int fd) {
  char text[16];
  add_to_answer(text, sprintf(text, "%d", fd));
  return 0;
}

static int lock(char **f) {
  int fd = open(f[0], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return fd < 0 || flock(fd, LOCK_EX) ? close_keeping(fd, -1) : answer_with_descriptor(fd);
}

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
    {"rename", 5, rename_beneath}, {"attributes", 5, set_folder_attributes},
    {"scrub", 2, scrub},           {"getxattr", 2, get_attribute},
    {"setxattr", 3, set_attribute}, {"lock", 1, lock},
    {"close", 1, close_descriptor}, {"syncfs", 1, sync_file_system},
    {"call", 1, call_program},     {"mount", 5, make_mount},
    {"bind-read-only", 2, make_read_only}, {"mknod", 2, make_node},
    {"chdir", 1, change_folder},   {"pivot", 1, pivot},
    {"list", 1, list},             {"pipe", 0, make_pipe},
    {"start-syncfs", 1, start_syncing},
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
    emit('A', error, answer, answer_length);
    flush_frames();
  }
  return 0;
}
