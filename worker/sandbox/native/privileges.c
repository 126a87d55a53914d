// Takes away, in the command's first process, the user's groups and capabilities that it is not to have.
#include "caper.h"
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>

static int join_groups(char **groups) {
  static gid_t numbers[NGROUPS_MAX];
  size_t count = 0;
  for (; groups[count] && count < COUNT(numbers); count++) numbers[count] = number(groups[count]);
  return setgroups(count, numbers);
}

void drop_privileges(uid_t uid, gid_t gid, char **groups, uint64_t kept) {
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
    if (!(kept >> capability & 1) && prctl(PR_CAPBSET_DROP, capability)) fail("drop a capability");
  if (uid != getuid() && (join_groups(groups) || setgid(gid) || setuid(uid))) fail("become the workspace's owner");

  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2];
  if (syscall(SYS_capget, &header, sets)) fail("read capabilities");
  for (int half = 0; half < 2; half++) {
    sets[half].effective = sets[half].permitted &= kept >> 32 * half;
    sets[half].inheritable = 0;
  }
  if (syscall(SYS_capset, &header, sets) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) fail("drop privileges");
}
