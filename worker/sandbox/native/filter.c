// The seccomp filter: which calls stop for the observer, and which could reach past the sandbox and are refused.
#include "bpf.h"
#include <linux/audit.h>
#include <linux/netlink.h>
#include <sched.h>
#include <stddef.h>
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

static void load_argument(int position) { load(offsetof(struct seccomp_data, args) + 8 * position); }

static void give_if(int test, uint32_t value, uint32_t action) {
  label otherwise = new_label();
  jump(test, value, NEXT, otherwise);
  give(action);
  place(otherwise);
}

static void give_if_flags(int call, int position, uint32_t flags, uint32_t action) {
  label other_call = new_label();
  jump(BPF_JEQ, call, NEXT, other_call);
  load_argument(position);
  give_if(BPF_JSET, flags, action);
  give(SECCOMP_RET_ALLOW);
  place(other_call);
}

// Other families, vsock above all, are not held back by a network namespace.
static void restrict_sockets(void) {
  label other_call = new_label(), refuse = new_label();
  jump(BPF_JEQ, SYS_socket, NEXT, other_call);
  load_argument(0);
  give_if(BPF_JEQ, AF_UNIX, SECCOMP_RET_ALLOW);
  give_if(BPF_JEQ, AF_INET, SECCOMP_RET_ALLOW);
  give_if(BPF_JEQ, AF_INET6, SECCOMP_RET_ALLOW);
  jump(BPF_JEQ, AF_NETLINK, NEXT, refuse);
  load_argument(2);
  give_if(BPF_JEQ, NETLINK_ROUTE, SECCOMP_RET_ALLOW);
  place(refuse);
  give(SECCOMP_RET_ERRNO | EAFNOSUPPORT);
  place(other_call);
}

// fanotify names the maker of a new file, so an open that can only create one need not stop.
static void notify_of_writes(const struct call *call) {
  label other_call = new_label();
  jump(BPF_JEQ, call->number, NEXT, other_call);
  load_argument(call->extra);
  keep_bits(O_WRONLY | O_CREAT | O_EXCL);
  give_if(BPF_JEQ, O_WRONLY | O_CREAT | O_EXCL, SECCOMP_RET_ALLOW);
  load_argument(call->extra);
  give_if(BPF_JSET, O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, SECCOMP_RET_USER_NOTIF);
  give(SECCOMP_RET_ALLOW);
  place(other_call);
}

static void notify(const struct call *call, bool notify_reads) {
  if (call->effect == OPEN && !notify_reads)
    notify_of_writes(call);
  else if (call->effect == SEND)
    give_if_flags(call->number, call->path, ~0u, SECCOMP_RET_USER_NOTIF);
  else
    give_if(BPF_JEQ, call->number, SECCOMP_RET_USER_NOTIF);
}

int install_filter(bool notify_reads, bool notify_watches) {
  label own_architecture = new_label();
  load(offsetof(struct seccomp_data, arch));
  jump(BPF_JEQ, ARCHITECTURE, own_architecture, NEXT);
  give(SECCOMP_RET_KILL_PROCESS);
  place(own_architecture);
  load(offsetof(struct seccomp_data, nr));
  give_if(BPF_JGT, LAST_KNOWN_CALL, SECCOMP_RET_ERRNO | ENOSYS);
  for (size_t index = 0; index < CALL_COUNT; index++)
    if (notify_watches || CALLS[index].effect < WATCH_INIT) notify(&CALLS[index], notify_reads);
  for (size_t index = 0; index < COUNT(ABSENT); index++) give_if(BPF_JEQ, ABSENT[index], SECCOMP_RET_ERRNO | ENOSYS);
  for (size_t index = 0; index < COUNT(FORBIDDEN); index++)
    give_if(BPF_JEQ, FORBIDDEN[index], SECCOMP_RET_ERRNO | EPERM);
  // Every other namespace needs a capability that only a new user namespace could bring back.
  give_if_flags(SYS_clone, 0, CLONE_NEWUSER, SECCOMP_RET_ERRNO | EPERM);
  give_if_flags(SYS_unshare, 0, CLONE_NEWUSER, SECCOMP_RET_ERRNO | EPERM);
  restrict_sockets();
  give(SECCOMP_RET_ALLOW);

  struct sock_fprog filter = assemble();
  // A kernel booted with spec_store_bypass_disable=seccomp or spectre_v2_user=seccomp, the default on x86 before Linux 5.16,
  // slows every filtered process with Spectre mitigations. They shield a process from code within or beside it, and do
  // not confine it. SPEC_ALLOW leaves the command with those that it would have outside Caper.
  int flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  int listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE_RECV, &filter);
  if (listener < 0 && errno == EINVAL) listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
  if (listener < 0) fail("install the seccomp filter");
  return listener;
}
