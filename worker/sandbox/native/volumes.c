// The overlays that make up the command's view.
#include "caper.h"
#include <linux/openat2.h>

enum { MAX_VOLUMES = 1024 };

static struct {
  const char *target;
  bool redirects;
  int source;
} volumes[MAX_VOLUMES];
static size_t volume_count;

void watch_volume(const char *target, bool redirects, const char *source) {
  if (volume_count == MAX_VOLUMES) fail("too many mounts");
  volumes[volume_count].target = target;
  volumes[volume_count].source = source ? open(source, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
  volumes[volume_count++].redirects = redirects;
}

// An overlay caches what it found below it. Reconfiguring drops that cache, so a long job sees later commits.
void refresh_volumes(void) {
  enum { RECONFIGURE = 7, PICK_CLOEXEC = 1 };
  release_walked_folder();
  for (size_t index = 0; index < volume_count; index++) {
    int context = syscall(SYS_fspick, AT_FDCWD, volumes[index].target, PICK_CLOEXEC);
    if (context < 0) continue;
    syscall(SYS_fsconfig, context, RECONFIGURE, NULL, NULL, 0);
    close(context);
  }
}

bool is_within(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return length == 1 || (!strncmp(path, folder, length) && (path[length] == '/' || !path[length]));
}

// Volumes come outermost first. A folder with a mount below it cannot be lifted.
bool may_need_lifting(const char *path) {
  bool redirects = true;
  for (size_t index = 0; index < volume_count; index++) {
    if (is_within(volumes[index].target, path)) return false;
    if (is_within(path, volumes[index].target)) redirects = volumes[index].redirects;
  }
  return !redirects;
}

size_t volume_of(const char *path) {
  size_t innermost = 0;
  for (size_t index = 0; index < volume_count; index++)
    if (is_within(path, volumes[index].target)) innermost = index;
  return innermost;
}

// What lies below a path of the overlay, on the machine. It is only ever watched.
int open_real_entry(const char *path) {
  size_t index = volume_of(path);
  if (volumes[index].source < 0 || !is_within(path, volumes[index].target)) return -1;
  const char *inner = path + strlen(volumes[index].target);
  inner += *inner == '/';
  struct open_how options = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
  return syscall(SYS_openat2, volumes[index].source, *inner ? inner : ".", &options, sizeof options);
}

void start_observing(void) {
  start_watching_reads();
  for (size_t index = 0; index < volume_count; index++) watch_reads_in(volumes[index].target);
}
