// Linked into the sanitised caper-sys. Its processes close their descriptors and change their root, so a sanitiser's
// words go into a mapping of the file REPORTS, which outlasts both.
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sink {
  _Atomic unsigned length;
  char text[REPORT_BYTES - sizeof(unsigned)];
} *sink;

__attribute__((constructor)) static void map_sink(int count, char **args) {
  // The relay runs as part of a command, whose standard error the test sees.
  if (count > 1 && !strcmp(args[1], "relay")) return;
  int fd = open(REPORTS, O_RDWR);
  sink = mmap(NULL, sizeof *sink, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (sink == MAP_FAILED) _exit(126);
  close(fd);
}

__attribute__((no_sanitize("address", "undefined"))) void __sanitizer_on_print(const char *text) {
  for (; sink && *text; text++) {
    unsigned at = sink->length++;
    if (at < sizeof sink->text) sink->text[at] = *text;
  }
}

// LeakSanitizer needs to start a process at exit, which `run` cannot once its PID namespace has ended.
const char *__asan_default_options(void) { return "detect_leaks=0:detect_stack_use_after_return=1"; }
const char *__ubsan_default_options(void) { return "print_stacktrace=1"; }
