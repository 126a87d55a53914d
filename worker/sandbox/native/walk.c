// Places a name in one of the command's open folders. A walk through /proc for each file would cost more than its read.
#include "caper.h"

enum { MAX_FOLDER_PATH = PATH_MAX - NAME_MAX - 2 };

// The link in /proc for one descriptor number of one thread. It always reads as what that number means now.
static struct {
  char path[48];
  int tid, number, fd;
} proc_link = {.fd = -1};

// Only says whether a name exists. If the folder was replaced, that gives a read too many, or no answer.
static struct {
  char path[MAX_FOLDER_PATH];
  int fd;
} folder = {.fd = -1};

void release_walked_folder(void) {
  close(proc_link.fd);
  close(folder.fd);
  proc_link.fd = folder.fd = -1;
}

static ssize_t read_folder_path(int tid, int number, char *path) {
  if (proc_link.fd < 0 || proc_link.tid != tid || proc_link.number != number) {
    release_walked_folder();
    sprintf(proc_link.path, "/proc/%d/fd/%d", proc_link.tid = tid, proc_link.number = number);
    proc_link.fd = open(proc_link.path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  }
  ssize_t length = readlinkat(proc_link.fd, "", path, MAX_FOLDER_PATH);
  if (length < 0) release_walked_folder();
  return length;
}

bool find_entry(int tid, int number, const char *name, char *path) {
  if (strchr(name, '/') || strlen(name) > NAME_MAX || !strcmp(name, ".") || !strcmp(name, "..")) return false;
  ssize_t length = read_folder_path(tid, number, path);
  if (length <= 1 || length == MAX_FOLDER_PATH || *path != '/') return false;
  path[length] = 0;
  if (folder.fd < 0 || strcmp(path, folder.path)) {
    close(folder.fd);
    strcpy(folder.path, path);
    folder.fd = open(proc_link.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  }
  path[length] = '/';
  strcpy(path + length + 1, name);
  struct stat entry;
  return !fstatat(folder.fd, name, &entry, AT_SYMLINK_NOFOLLOW);
}
