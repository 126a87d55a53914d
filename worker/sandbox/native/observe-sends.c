// Calls that connect, send to an address or listen. The network namespace is what keeps traffic in: whatever is missed
// here finds no route.
#include "caper.h"
#include <arpa/inet.h>
#include <sys/socket.h>

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
};

static bool is_tcp_socket(int tid, int fd) {
  char path[64], protocol[32] = "";
  sprintf(path, "/proc/%d/fd/%d", tid, fd);
  return syscall(SYS_getxattr, path, "system.sockprotoname", protocol, sizeof protocol - 1) <= 0 ||
         !strncmp(protocol, "TCP", 3) || !strncmp(protocol, "MPTCP", 5);
}

static bool report_address(char kind, int tid, const union address *place) {
  int family = place->any.sa_family;
  const void *bytes = family == AF_INET ? (const void *)&place->v4.sin_addr : &place->v6.sin6_addr;
  char text[INET6_ADDRSTRLEN];
  if (!inet_ntop(family, bytes, text, sizeof text)) return false;
  emit_text(kind, tid, "%s%c%d", text, 0, ntohs(place->v4.sin_port));
  return true;
}

static bool find_own_address(int fd, union address *own) {
  return !getsockname(fd, &own->any, &(socklen_t){sizeof *own}) && own->v4.sin_port;
}

// Connects the caller's socket to the gate, and tells the gate where that connection comes from.
static void divert(int tid, int fd, int family) {
  union address gate = {.v4 = {.sin_family = AF_INET, .sin_port = htons(plan.gate_port), .sin_addr = {htonl(INADDR_LOOPBACK)}}};
  if (family == AF_INET6) {
    gate = (union address){.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(plan.gate_port)}};
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &gate.v6.sin6_addr);
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
  }
  int result = connect(fd, &gate.any, family == AF_INET ? sizeof gate.v4 : sizeof gate.v6);
  finish_call(result);
  union address own = {0};
  if ((!result || errno == EINPROGRESS) && find_own_address(fd, &own)) report_address(FRAME_DIVERTED, tid, &own);
  flush_frames();
}

static void observe_connect(int tid, int number, const union address *to) {
  int fd = copy_descriptor(tid, number);
  union address peer;
  // A program may call again, to learn whether the connection has been made.
  bool is_new = fd >= 0 && getpeername(fd, &peer.any, &(socklen_t){sizeof peer});
  if (is_new && report_address(FRAME_CONNECT, tid, to) && await_supervisor()) divert(tid, fd, to->any.sa_family);
  close_keeping(fd, 0);
}

void observe_send(const struct seccomp_notif *request, const struct call *call) {
  uint64_t pointer = request->data.args[call->path];
  // A message header starts with the pointer to its address.
  if (call->effect == SEND_MESSAGE && (peek(request->pid, pointer, &pointer, sizeof pointer) < 0 || !pointer)) return;
  union address to = {0};
  if (peek(request->pid, pointer, &to, sizeof to) < 0) return;
  if (to.any.sa_family != AF_INET && to.any.sa_family != AF_INET6) return;
  int fd = request->data.args[0];
  if (call->number == SYS_connect && is_tcp_socket(request->pid, fd)) observe_connect(request->pid, fd, &to);
  else report_address(FRAME_DATAGRAM, request->pid, &to);
}

void observe_listen(const struct seccomp_notif *request, const struct call *call) {
  (void)call;
  int fd = copy_descriptor(request->pid, request->data.args[0]);
  union address own = {0};
  bool has_port = fd >= 0 && find_own_address(fd, &own);
  close_keeping(fd, 0);
  if (!has_port || !report_address(FRAME_LISTEN, request->pid, &own) || !await_supervisor()) return;
  errno = EADDRINUSE;
  finish_call(-1);
}
