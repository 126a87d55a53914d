// Takes file locks, and finds out whether other processes have files open or locked.
#include "caper.h"
#include <signal.h>
#include <sys/file.h>

int lock_folder(char **f) {
  int fd = open(f[0], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return fd < 0 || flock(fd, LOCK_EX) ? close_keeping(fd, -1) : answer_with_descriptor(fd);
}

// Never waits. The lock lasts until the descriptor is closed.
int lock_bytes(char **f) {
  short type = strcmp(f[1], "shared") ? F_WRLCK : F_RDLCK;
  struct flock range = {.l_type = type, .l_start = number(f[2]), .l_len = number(f[3])};
  return fcntl(number(f[0]), F_OFD_SETLK, &range);
}

static const char *use_of(int fd) {
  // The kernel grants this lease only if no one else has the file open or mapped.
  if (fd < 0 || !fcntl(fd, F_SETLEASE, F_WRLCK)) return "unused";
  struct flock whole = {.l_type = F_WRLCK};
  if (!fcntl(fd, F_OFD_GETLK, &whole) && whole.l_type != F_UNLCK) return "locked";
  return flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK ? "locked" : "open";
}

// Answers with a word for each path below the root.
int find_uses(char **f) {
  // Whoever opens a file during its lease sets off this signal.
  signal(SIGIO, SIG_IGN);
  for (char **path = f + 1; *path; path++) {
    int fd = open_file_or_folder(f[0], *path, O_RDONLY | O_NONBLOCK);
    const char *use = fd < 0 && errno == EWOULDBLOCK ? "open" : use_of(fd);
    add_to_answer(use, strlen(use) + 1);
    close_keeping(fd, 0);
  }
  return 0;
}
