// Takes away, in the command's first process, everything that could reach past the sandbox or its observer.
#include "caper.h"
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#error "Caper's sandbox supports x86-64 and arm64"
#endif

// Calls newer than this file are refused, since they could change or read files unobserved.
enum { LAST_KNOWN_CALL = 466, WAIT_KILLABLE_RECV = 1 << 5 };

// Programs fall back to older calls when these seem not to exist. A filter cannot read clone3's flags.
static const int ABSENT[] = {SYS_clone3, SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register};

static const int FORBIDDEN[] = {
    SYS_mount,   SYS_umount2, SYS_pivot_root,  SYS_chroot,          SYS_open_tree,         SYS_move_mount,
    SYS_fsopen,  SYS_fspick,  SYS_setns,       SYS_bpf,             SYS_perf_event_open,   SYS_userfaultfd,
    SYS_keyctl,  SYS_add_key, SYS_request_key, SYS_fanotify_init,   SYS_open_by_handle_at, SYS_name_to_handle_at,
    SYS_syslog,  SYS_acct,    SYS_quotactl,    SYS_init_module,     SYS_finit_module,      SYS_kexec_load,
};

static struct sock_filter program[512];
static unsigned short length;

static void add(int code, uint32_t value, int if_true, int if_false) {
  program[length++] = (struct sock_filter){code, if_true, if_false, value};
}
static void load(size_t offset) { add(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0); }
static void load_argument(int position) { load(offsetof(struct seccomp_data, args) + 8 * position); }
static void give(uint32_t action) { add(BPF_RET | BPF_K, action, 0, 0); }

static void give_if(int test, uint32_t value, uint32_t action) {
  add(BPF_JMP | test | BPF_K, value, 0, 1);
  give(action);
}

static void give_if_flags(int call, int position, uint32_t flags, uint32_t action) {
  add(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4);
  load_argument(position);
  give_if(BPF_JSET, flags, action);
  give(SECCOMP_RET_ALLOW);
}

// Other families, vsock above all, are not held back by a network namespace.
static void restrict_sockets(void) {
  add(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 12);
  load_argument(0);
  give_if(BPF_JEQ, AF_UNIX, SECCOMP_RET_ALLOW);
  give_if(BPF_JEQ, AF_INET, SECCOMP_RET_ALLOW);
  give_if(BPF_JEQ, AF_INET6, SECCOMP_RET_ALLOW);
  add(BPF_JMP | BPF_JEQ | BPF_K, AF_NETLINK, 0, 3);
  load_argument(2);
  give_if(BPF_JEQ, NETLINK_ROUTE, SECCOMP_RET_ALLOW);
  give(SECCOMP_RET_ERRNO | EAFNOSUPPORT);
}

// fanotify names the maker of a new file, so an open that can only create one need not stop.
static void notify_of_writes(const struct call *call) {
  add(BPF_JMP | BPF_JEQ | BPF_K, call->number, 0, 8);
  load_argument(call->extra);
  add(BPF_ALU | BPF_AND | BPF_K, O_WRONLY | O_CREAT | O_EXCL, 0, 0);
  give_if(BPF_JEQ, O_WRONLY | O_CREAT | O_EXCL, SECCOMP_RET_ALLOW);
  load_argument(call->extra);
  give_if(BPF_JSET, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, SECCOMP_RET_USER_NOTIF);
  give(SECCOMP_RET_ALLOW);
}

static void notify(const struct call *call, bool notify_reads) {
  if (call->effect == OPEN && !notify_reads)
    notify_of_writes(call);
  else if (call->effect == SEND)
    give_if_flags(call->number, call->path, ~0u, SECCOMP_RET_USER_NOTIF);
  else
    give_if(BPF_JEQ, call->number, SECCOMP_RET_USER_NOTIF);
}

int install_filter(bool notify_reads) {
  load(offsetof(struct seccomp_data, arch));
  add(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0);
  give(SECCOMP_RET_KILL_PROCESS);
  load(offsetof(struct seccomp_data, nr));
  give_if(BPF_JGT, LAST_KNOWN_CALL, SECCOMP_RET_ERRNO | ENOSYS);
  for (size_t index = 0; index < CALL_COUNT; index++) notify(&CALLS[index], notify_reads);
  for (size_t index = 0; index < COUNT(ABSENT); index++) give_if(BPF_JEQ, ABSENT[index], SECCOMP_RET_ERRNO | ENOSYS);
  for (size_t index = 0; index < COUNT(FORBIDDEN); index++)
    give_if(BPF_JEQ, FORBIDDEN[index], SECCOMP_RET_ERRNO | EPERM);
  // Every other namespace needs a capability that only a new user namespace could bring back.
  give_if_flags(SYS_clone, 0, CLONE_NEWUSER, SECCOMP_RET_ERRNO | EPERM);
  give_if_flags(SYS_unshare, 0, CLONE_NEWUSER, SECCOMP_RET_ERRNO | EPERM);
  restrict_sockets();
  give(SECCOMP_RET_ALLOW);

  struct sock_fprog filter = {length, program};
  int flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE_RECV, &filter);
  if (listener < 0 && errno == EINVAL) listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
  if (listener < 0) fail("install the seccomp filter");
  return listener;
}

void drop_privileges(uid_t uid, gid_t gid, uint64_t kept) {
  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
    if (!(kept >> capability & 1) && prctl(PR_CAPBSET_DROP, capability)) fail("drop a capability");
  if (uid != getuid() && (setgroups(0, NULL) || setgid(gid) || setuid(uid))) fail("become the workspace's owner");

  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2];
  if (syscall(SYS_capget, &header, sets)) fail("read capabilities");
  for (int half = 0; half < 2; half++) {
    sets[half].effective = sets[half].permitted &= kept >> 32 * half;
    sets[half].inheritable = 0;
  }
  if (syscall(SYS_capset, &header, sets) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) fail("drop privileges");
}
