// Goes wrong on purpose, with its descriptors closed as the observer's are.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **args) {
  close(STDERR_FILENO);
  if (!strcmp(args[1], "overflow")) return INT_MAX - 1 + count;
  char *volatile freed = malloc(1);
  free(freed);
  return *freed;
}
