// Reads and sets what an entry has besides its content. Extended attributes' values travel in hex.
#include "caper.h"
#include <sys/xattr.h>

int get_mark(char **f) {
  char value[PATH_MAX];
  ssize_t length = lgetxattr(f[0], f[1], value, sizeof value);
  if (length < 0) return errno == ENODATA || errno == ENOTSUP ? 0 : -1;
  add_to_answer(value, length);
  return 0;
}

int set_mark(char **f) { return lsetxattr(f[0], f[1], f[2], strlen(f[2]), 0); }

// Answers with each name and its value.
int get_extended_attributes(char **f) {
  static char names[XATTR_LIST_MAX];
  static unsigned char value[XATTR_SIZE_MAX];
  // The kernel allocates whatever room it is offered, and most entries have no attributes.
  ssize_t length = llistxattr(f[0], NULL, 0);
  if (length > 0) length = llistxattr(f[0], names, sizeof names);
  if (length < 0) return errno == ENOTSUP || errno == ENOENT ? 0 : -1;
  for (char *name = names; name < names + length; name += strlen(name) + 1) {
    ssize_t size = lgetxattr(f[0], name, NULL, 0);
    if (size > 0) size = lgetxattr(f[0], name, value, size);
    if (size < 0) continue;
    add_to_answer(name, strlen(name) + 1);
    char hex[3];
    for (ssize_t index = 0; index < size; index++) add_to_answer(hex, snprintf(hex, sizeof hex, "%02x", value[index]));
    add_to_answer("", 1);
  }
  return 0;
}

// Without a value, it removes the attribute.
int set_extended_attribute(char **f) {
  static unsigned char value[XATTR_SIZE_MAX];
  if (!f[2]) return fremovexattr(number(f[0]), f[1]) && errno != ENODATA ? -1 : 0;
  size_t size = strlen(f[2]) / 2;
  if (size > sizeof value) return errno = E2BIG, -1;
  for (size_t index = 0; index < size; index++)
    value[index] = strtoul((char[]){f[2][2 * index], f[2][2 * index + 1], 0}, NULL, 16);
  return fsetxattr(number(f[0]), f[1], value, size, 0);
}

// A change of owner clears the setuid bit, so the mode comes after it.
int set_owner_and_mode(char **f) {
  struct stat entry;
  int fd = number(f[0]);
  if (fstat(fd, &entry)) return -1;
  bool same_owner = entry.st_uid == number(f[2]) && entry.st_gid == number(f[3]);
  if (!same_owner && fchown(fd, number(f[2]), number(f[3]))) return -1;
  return same_owner && (entry.st_mode & 07777) == number(f[1]) ? 0 : fchmod(fd, number(f[1]));
}

int set_modification_time(char **f) {
  enum { SECOND = 1000000000 };
  long long time = strtoll(f[1], NULL, 10), nanoseconds = (time % SECOND + SECOND) % SECOND;
  struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {(time - nanoseconds) / SECOND, nanoseconds}};
  return futimens(number(f[0]), times);
}
