// ssh's ProxyCommand inside the sandbox, so that an image needs no netcat for git over SSH.
#include "caper.h"
#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static void copy_stream(int from, int to) {
  static char buffer[1 << 16];
  for (ssize_t length; (length = read(from, buffer, sizeof buffer)) > 0 && write_all(to, buffer, length);) continue;
}

int relay(const char *proxy_port, const char *host, const char *port) {
  struct sockaddr_in gate = {.sin_family = AF_INET, .sin_port = htons(atoi(proxy_port))};
  gate.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  if (fd < 0 || connect(fd, (struct sockaddr *)&gate, sizeof gate)) fail("reach the network gate");
  dprintf(fd, strchr(host, ':') ? "CONNECT [%s]:%s HTTP/1.1\r\n\r\n" : "CONNECT %s:%s HTTP/1.1\r\n\r\n", host, port);

  // One byte at a time: what follows the head belongs to ssh.
  char head[4096] = "";
  for (size_t length = 0; length < sizeof head - 1 && !strstr(head, "\r\n\r\n"); length++)
    if (read(fd, head + length, 1) != 1) break;
  if (strncmp(head + strlen("HTTP/1.1"), " 200", 4)) {
    fprintf(stderr, "Caper's network gate refused %s:%s: %.*s\n", host, port, (int)strcspn(head, "\r"), head);
    return 1;
  }
  if (fork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(STDOUT_FILENO);
    copy_stream(STDIN_FILENO, fd);
    return shutdown(fd, SHUT_WR);
  }
  copy_stream(fd, STDOUT_FILENO);
  return 0;
}
