// Gives a local supervisor what a container would: its own mounts, and a network with nothing but loopback. Gives one in
// a container what a local one has: the machine's files, at their own paths.
#include "caper.h"
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static void write_setting(const char *path, const char *value) {
  int fd = open(path, O_WRONLY);
  if (fd < 0 || !write_all(fd, value, strlen(value))) fail(path);
  close(fd);
}

// The user keeps their own id, and holds capabilities over their own files and mounts only.
static void enter_user_namespace(void) {
  char users[64], groups[64];
  sprintf(users, "%u %u 1", getuid(), getuid());
  sprintf(groups, "%u %u 1", getgid(), getgid());
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET)) fail("create a user namespace");
  write_setting("/proc/self/setgroups", "deny");
  write_setting("/proc/self/uid_map", users);
  write_setting("/proc/self/gid_map", groups);

  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2];
  if (syscall(SYS_capget, &header, sets)) fail("read capabilities");
  for (int half = 0; half < 2; half++) sets[half].inheritable = sets[half].permitted;
  if (syscall(SYS_capset, &header, sets)) fail("keep capabilities");
  for (int capability = 0; !prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0);) capability++;
}

static void raise_loopback(void) {
  struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request)) fail("bring up loopback");
  close(fd);
}

int enter(char **program) {
  if (getuid() != 0) enter_user_namespace();
  else if (unshare(CLONE_NEWNS | CLONE_NEWNET)) fail("create namespaces");
  if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL)) fail("detach from the host's mounts");
  raise_loopback();
  execv(program[0], program);
  fail(program[0]);
}

// The machine's /proc knows this container's processes by other numbers.
int enter_machine(char *root, char **program) {
  if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL)) fail("create namespaces");
  if (chdir(root) || mount("proc", "proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "")) fail("mount /proc");
  if (perform((char *[]){"pivot", root, NULL})) fail("enter the machine's root");
  execv(program[0], program);
  fail(program[0]);
}
