// Sends back what `read_fields` makes of its input: a frame for each field, and then one with their number.
#include "caper.h"

// A damaged header can announce gigabytes, which AddressSanitizer would take seconds to provide.
static void *small_calloc(size_t count, size_t size) { return count * size > 1 << 22 ? NULL : calloc(count, size); }
#define calloc small_calloc
#include "wire.c"

int main(void) {
  wire_out = STDOUT_FILENO;
  for (char **fields; (fields = read_fields(STDIN_FILENO)); free(fields)) {
    int count = 0;
    for (; fields[count]; count++) emit('f', count, fields[count], strlen(fields[count]));
    emit('n', count, NULL, 0);
    flush_frames();
  }
  return 0;
}
