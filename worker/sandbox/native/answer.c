// What an operation is given and what it answers.
#include "caper.h"

char *answer;
size_t answer_length;

void add_to_answer(const void *data, size_t length) {
  static size_t room;
  static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&adding);
  if (answer_length + length >= room && !(answer = realloc(answer, room = 2 * (answer_length + length) + 1)))
    fail("allocate");
  memcpy(answer + answer_length, data, length);
  answer_length += length;
  pthread_mutex_unlock(&adding);
}

int answer_with_descriptor(int fd) {
  char text[16];
  add_to_answer(text, snprintf(text, sizeof text, "%d", fd));
  return 0;
}

unsigned long number(const char *text) { return strtoul(text, NULL, 10); }

int close_keeping(int fd, int result) {
  int error = errno;
  if (fd >= 0) close(fd);
  errno = error;
  return result;
}
