// Visits every folder of a tree. A large tree is shared among a few threads, since someone is waiting for the result.
#include "caper.h"
#include <sched.h>

// A small tree is done before a thread would have started.
enum { FOLDERS_ALONE = 8, MAX_HELPERS = 3 };

struct pending {
  struct pending *next;
  char path[];
};

static struct {
  folder_visitor *visit;
  struct pending *pending;
  int visiting, error;
} tree;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void visit_later(const char *path) {
  struct pending *folder = malloc(sizeof *folder + strlen(path) + 1);
  if (!folder) fail("allocate");
  strcpy(folder->path, path);
  pthread_mutex_lock(&lock);
  folder->next = tree.pending;
  tree.pending = folder;
  pthread_cond_signal(&changed);
  pthread_mutex_unlock(&lock);
}

// False once no folder is left, and none can come.
static bool visit_next(void) {
  pthread_mutex_lock(&lock);
  while (!tree.pending && tree.visiting) pthread_cond_wait(&changed, &lock);
  struct pending *folder = tree.pending;
  if (folder) {
    tree.pending = folder->next;
    tree.visiting++;
    pthread_mutex_unlock(&lock);
    int error = tree.visit(folder->path) ? errno : 0;
    pthread_mutex_lock(&lock);
    if (error) tree.error = error;
    if (!--tree.visiting) pthread_cond_broadcast(&changed);
  }
  pthread_mutex_unlock(&lock);
  bool visited = folder;
  free(folder);
  return visited;
}

static void *help(void *nothing) {
  if (!unshare(CLONE_FS))
    while (visit_next()) continue;
  return nothing;
}

int visit_tree(const char *path, folder_visitor *visit) {
  tree.visit = visit;
  tree.error = 0;
  visit_later(path);
  for (int visited = 0; visited < FOLDERS_ALONE && visit_next();) visited++;

  cpu_set_t usable;
  int wanted = tree.pending && !sched_getaffinity(0, sizeof usable, &usable) ? CPU_COUNT(&usable) - 1 : 0, started = 0;
  pthread_t helpers[MAX_HELPERS];
  while (started < wanted && started < MAX_HELPERS && !pthread_create(&helpers[started], NULL, help, NULL)) started++;
  while (visit_next()) continue;
  while (started) pthread_join(helpers[--started], NULL);
  if (chdir("/")) return -1;
  return (errno = tree.error) ? -1 : 0;
}
