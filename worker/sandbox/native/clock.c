// When the command started, by the clock that file times come from.
#include "caper.h"
#include <sys/mman.h>

static int64_t started_at;

int64_t now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// File times come from a coarse clock. Once a new file time is past the start, every later edit's is too.
void mark_start(void) {
  started_at = now(CLOCK_REALTIME);
  int probe = memfd_create("clock", MFD_CLOEXEC);
  struct stat seen;
  for (int tries = 0; tries < 100; tries++) {
    if (fstat(probe, &seen)) fail("read the file clock");
    if (seen.st_ctim.tv_sec * 1000000000LL + seen.st_ctim.tv_nsec > started_at) break;
    // From Linux 6.13, changing a file whose time was just read moves that clock on at once.
    if (tries > 0) usleep(200);
    futimens(probe, NULL);
  }
  close(probe);
  emit_text(FRAME_STARTED, 0, "%lld", (long long)started_at);
}

// An exclusive creation stops for no one, so a file that is found may still be the command's own.
bool is_new_file(const char *path) {
  struct statx file;
  if (!has_fanotify() || statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_BTIME, &file)) return false;
  int64_t born = file.stx_btime.tv_sec * 1000000000LL + file.stx_btime.tv_nsec;
  return S_ISREG(file.stx_mode) && file.stx_mask & STATX_BTIME && born > started_at;
}
