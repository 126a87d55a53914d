// Calls that connect or send to an address.
#include "caper.h"
#include <arpa/inet.h>
#include <sys/socket.h>

static bool is_datagram_socket(int tid, int fd) {
  char path[64], protocol[32] = "";
  sprintf(path, "/proc/%d/fd/%d", tid, fd);
  return syscall(SYS_getxattr, path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
         strncmp(protocol, "TCP", 3);
}

void observe_send(const struct seccomp_notif *request, const struct call *call) {
  uint64_t pointer = request->data.args[call->path];
  // A message header starts with the pointer to its address.
  if (call->effect == SEND_MESSAGE && (peek(request->pid, pointer, &pointer, sizeof pointer) < 0 || !pointer)) return;
  union {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
  } to = {0};
  if (peek(request->pid, pointer, &to, sizeof to) < 0) return;
  int family = to.v4.sin_family;
  char address[INET6_ADDRSTRLEN];
  if (!inet_ntop(family, family == AF_INET ? (void *)&to.v4.sin_addr : &to.v6.sin6_addr, address, sizeof address)) return;
  char kind = is_datagram_socket(request->pid, request->data.args[0]) ? FRAME_DATAGRAM : FRAME_CONNECT;
  emit_text(kind, request->pid, "%s%c%d", address, 0, ntohs(to.v4.sin_port));
  // The gate needs to know who is calling before the call arrives.
  flush_frames();
  if (plan.awaited_address && !strcmp(address, plan.awaited_address)) await_supervisor();
}
