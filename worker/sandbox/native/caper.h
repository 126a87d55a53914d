// caper-sys makes the system calls that Node lacks. It holds no policy: the supervisor says what to do.
// No two files depend on each other, directly or through others. A test checks that.
#pragma once
#define _GNU_SOURCE
#include "tags.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

// wire.c: frames as in worker/channel/frames.ts, whose payload is fields that each end in NUL.
extern int wire_out;
bool write_all(int fd, const void *data, size_t length);
char **read_fields(int fd);
void emit(char kind, int id, const void *payload, size_t length);
void emit_text(char kind, int id, const char *format, ...) __attribute__((format(printf, 3, 4)));
void flush_frames(void);
_Noreturn void fail(const char *what);

// operations.c: returns 0, or -1 with errno set.
int perform(char **fields);
int serve(const char *requests, const char *answers);

// answer.c
extern char *answer;
extern size_t answer_length;
void add_to_answer(const void *data, size_t length);
int answer_with_descriptor(int fd);
unsigned long number(const char *text);
int close_keeping(int fd, int result);

// beneath.c, attributes.c, locks.c and names.c: operations, each given its fields.
typedef int operation(char **fields);
operation rename_beneath, link_beneath, unlink_beneath, symlink_beneath, open_for_supervisor;
operation get_mark, set_mark, get_extended_attributes, set_extended_attribute, set_owner_and_mode, set_modification_time;
operation lock_folder, lock_bytes, find_uses, find_names;
int open_file_or_folder(const char *root, const char *path, int flags);

// tree.c: paths are absolute. Visitors run side by side, and each has a working folder of its own.
typedef int folder_visitor(const char *path);
int visit_tree(const char *path, folder_visitor *visit);
void visit_later(const char *path);

// folders.c
int list_tree(const char *path);
int scrub_tree(const char *path, const char *prefix);

// enter.c, run.c and relay.c: the other subcommands.
int enter(char **program);
int enter_machine(char *root, char **program);
int run(void);
int relay(const char *proxy_port, const char *host, const char *port);

// plan.c. The descriptor CONTROL leads to the supervisor.
enum { CONTROL = 3 };
extern struct plan {
  uid_t uid;
  gid_t gid;
  uint64_t capabilities;
  rlim_t processes;
  bool has_input;
  int gate_port;
  const char *cwd, *state_file;
  char **groups, **variables, **arguments;
  // Set if watchers are to hear of the machine's edits: the paths whose real content they must not hear of.
  char **unwatched;
} plan;
void follow_plan(void);

// orders.c
void obey(void);
// True if the supervisor answers with ORDER_INTERVENE.
bool await_supervisor(void);

// caller.c
extern struct call_outcome {
  bool is_finished;
  long value;
  int error;
} call_outcome;
int copy_descriptor(int tid, int fd);
// The observed call is not run, and returns this instead, or fails with errno.
void finish_call(long result);

// clock.c
int64_t now(clockid_t clock);
void mark_start(void);
bool is_new_file(const char *path);

// privileges.c and filter.c
void drop_privileges(uid_t uid, gid_t gid, char **groups, uint64_t kept);
int install_filter(bool notify_reads, bool notify_watches);

// volumes.c
// `source` is the real folder below the overlay, or NULL.
void watch_volume(const char *target, bool redirects, const char *source);
int open_real_entry(const char *path);
void refresh_volumes(void);
void start_observing(void);
bool is_within(const char *path, const char *folder);
bool may_need_lifting(const char *path);
size_t volume_of(const char *path);

// reads.c
void start_watching_reads(void);
void watch_reads_in(const char *mount);
bool has_fanotify(void);
void start_reader(void);
void lower_priority(void);
void report_read(int tid, const char *path);
// Each reports every read so far. After `hold_reads`, which can be nested, the reader waits for `release_reads`.
void drain_reads(void);
void hold_reads(void);
void release_reads(void);
// Closes the descriptor, and leaves room in `path` for one more name.
bool path_of(int fd, char *path);

// walk.c: `path` holds PATH_MAX bytes. False leaves the answer open.
bool find_entry(int tid, int number, const char *name, char *path);
void release_walked_folder(void);

// processes.c
int process_of(int tid);
void introduce(int tid);
void forget(int tid);
void report_leftovers(void);

// lift.c
void lift_folder(const char *path);

// calls.c: the system calls that the observer is told about.
enum effect {
  EXEC, OPEN, OPEN_HOW, CHANGE, CHANGE_TARGET, REMOVE, REMOVE_FOLDER, RENAME, LINK, SEND, SEND_MESSAGE, LISTEN, EXIT,
  // Only in a job.
  WATCH_INIT, WATCH_ADD, WATCH_REMOVE
};
enum { NONE = -1 };
struct call {
  int number;
  enum effect effect;
  // Positions among the call's arguments. `extra` is the flags, the argument list, or the second folder.
  // `at_flags` are those that say how `path` is looked up, such as AT_EMPTY_PATH.
  int folder, path, extra, second_path, at_flags;
};
extern const struct call CALLS[];
extern const size_t CALL_COUNT;

// peek.c
ssize_t peek(int tid, uint64_t address, void *into, size_t length);
ssize_t peek_string(int tid, uint64_t address, char *into, size_t room);

// resolve.c: the absolute path, without links, that an argument means to the caller. `path` holds PATH_MAX bytes.
enum resolution { UNKNOWN, MISSING, FOUND };
// How to look it up: follow a link at the end, take "" for the folder argument itself, take that folder for "/".
enum { FOLLOW = 1, MAY_BE_EMPTY = 2, IN_ROOT = 4 };
enum resolution resolve(const struct seccomp_notif *request, int folder, int position, int how, char *path);
// The first path of any call but an open.
enum resolution resolve_subject(const struct seccomp_notif *request, const struct call *call, char *path);

// observe-*.c: each tells the supervisor of one kind of call, before the call runs.
typedef void observer(const struct seccomp_notif *request, const struct call *call);
observer observe_open, observe_change, observe_removal, observe_move, observe_exec, observe_send, observe_listen;
void report_change(int tid, enum resolution found, const char *path);

// watches.c: `watch_events` gives a descriptor that is readable when there is something to forward, or -1.
int watch_events(void);
void forward_watch_events(void);
void observe_watch(const struct seccomp_notif *request, const struct call *call, int listener);

// observe.c
void answer_notification(int listener);
