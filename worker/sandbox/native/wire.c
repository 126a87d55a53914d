#include "caper.h"
#include <arpa/inet.h>
#include <stdarg.h>

enum { HEADER = 8 };
int wire_out = -1;
static char pending[1 << 16];
static size_t pending_length;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

bool write_all(int fd, const void *data, size_t length) {
  for (const char *next = data; length;) {
    ssize_t written = write(fd, next, length);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    next += written;
    length -= written;
  }
  return true;
}

static bool read_all(int fd, void *data, size_t length) {
  for (char *next = data; length;) {
    ssize_t got = read(fd, next, length);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    next += got;
    length -= got;
  }
  return true;
}

// One allocation that holds a NULL-terminated list and its strings, or NULL at the end of input. The list is empty
// unless the request has just the fields that it announces: a NUL within a path must not start the next field.
char **read_fields(int fd) {
  uint32_t header[2];
  if (!read_all(fd, header, HEADER)) return NULL;
  size_t count = ntohl(header[0]) & 0xffffff, length = ntohl(header[1]);
  char **fields = calloc((count + 1) * sizeof *fields + length + 1, 1);
  if (!fields) fail("allocate");
  char *text = (char *)(fields + count + 1), *end = text + length;
  if (!read_all(fd, text, length)) _exit(1);
  size_t found = 0;
  for (; found < count && text < end; text += strlen(text) + 1) fields[found++] = text;
  if (found != count || text != end) fields[0] = NULL;
  return fields;
}

// With no supervisor to hear it, nothing may go on: as PID 1, exiting also ends the command.
static void send_or_exit(const void *data, size_t length) {
  if (!write_all(wire_out, data, length)) _exit(1);
}

static void send_pending(void) {
  send_or_exit(pending, pending_length);
  pending_length = 0;
}

void flush_frames(void) {
  pthread_mutex_lock(&writing);
  send_pending();
  pthread_mutex_unlock(&writing);
}

void emit(char kind, int id, const void *payload, size_t length) {
  pthread_mutex_lock(&writing);
  if (pending_length + HEADER + length > sizeof pending) send_pending();
  uint32_t header[2] = {htonl((uint32_t)kind << 24 | (id & 0xffffff)), htonl(length)};
  memcpy(pending + pending_length, header, HEADER);
  pending_length += HEADER;
  if (HEADER + length > sizeof pending) {
    send_pending();
    send_or_exit(payload, length);
  } else if (length) {
    memcpy(pending + pending_length, payload, length);
    pending_length += length;
  }
  pthread_mutex_unlock(&writing);
}

void emit_text(char kind, int id, const char *format, ...) {
  char text[2 * PATH_MAX + 64];
  va_list values;
  va_start(values, format);
  size_t length = vsnprintf(text, sizeof text, format, values);
  va_end(values);
  emit(kind, id, text, length < sizeof text ? length : sizeof text - 1);
}

void fail(const char *what) {
  if (wire_out < 0) {
    fprintf(stderr, "caper-sys: %s: %s\n", what, strerror(errno));
  } else {
    emit_text(FRAME_FAILED, errno, "%s: %s", what, strerror(errno));
    flush_frames();
  }
  _exit(125);
}
