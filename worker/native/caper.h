// caper-sys makes the system calls that Node lacks. It holds no policy: the supervisor says what to do.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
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
void add_to_answer(const void *data, size_t length);
int close_keeping(int fd, int result);

// tree.c: paths are absolute. Visitors run side by side, and each has a working folder of its own.
typedef int folder_visitor(const char *path);
int visit_tree(const char *path, folder_visitor *visit);
void visit_later(const char *path);

// folders.c
int list_tree(const char *path);
int scrub_tree(const char *path, const char *prefix);

// enter.c, run.c and relay.c: the other subcommands.
int enter(char **program);
int run(void);
extern int64_t started_at;
void await_supervisor(const char *address);
int relay(const char *proxy_port, const char *host, const char *port);

// confine.c
void drop_privileges(uid_t uid, gid_t gid, uint64_t kept);
int install_filter(bool notify_reads);

// observe.c
void watch_volume(const char *target, bool redirects);
void refresh_volumes(void);
void start_observing(void);
void answer_notification(int listener);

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
void introduce(int tid);
void forget(int tid);
void report_leftovers(void);

// lift.c
void lift_folder(const char *path);

// calls.c: the system calls that the observer is told about.
enum effect { EXEC, OPEN, OPEN_HOW, CHANGE, CHANGE_TARGET, REMOVE, RENAME, LINK, SEND, SEND_MESSAGE, EXIT };
enum { NONE = -1 };
struct call {
  int number;
  enum effect effect;
  // Positions among the call's arguments. `extra` is the flags, the argument list, or the second folder.
  int folder, path, extra, second_path;
};
extern const struct call CALLS[];
extern const size_t CALL_COUNT;
