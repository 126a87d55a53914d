#include "caper.h"

enum { SYS_FCHMODAT2 = 452 };

// These say who changed a path, and which file it was. What changed is read from the overlay's upper layer, which misses nothing.
const struct call CALLS[] = {
    {SYS_openat, OPEN, 0, 1, 2, NONE, NONE},
    {SYS_openat2, OPEN_HOW, 0, 1, 2, NONE, NONE},
    {SYS_execve, EXEC, NONE, 0, 1, NONE, NONE},
    {SYS_execveat, EXEC, 0, 1, 2, NONE, 4},
    {SYS_exit_group, EXIT, NONE, NONE, NONE, NONE, NONE},
    {SYS_unlinkat, REMOVE, 0, 1, 2, NONE, NONE},
    {SYS_mkdirat, CHANGE, 0, 1, NONE, NONE, NONE},
    {SYS_mknodat, CHANGE, 0, 1, NONE, NONE, NONE},
    {SYS_symlinkat, CHANGE, 1, 2, NONE, NONE, NONE},
    {SYS_fchownat, CHANGE_TARGET, 0, 1, NONE, NONE, 4},
    {SYS_fchmodat, CHANGE_TARGET, 0, 1, NONE, NONE, NONE},
    {SYS_FCHMODAT2, CHANGE_TARGET, 0, 1, NONE, NONE, 3},
    {SYS_truncate, CHANGE_TARGET, NONE, 0, NONE, NONE, NONE},
    {SYS_renameat, RENAME, 0, 1, 2, 3, NONE},
    {SYS_renameat2, RENAME, 0, 1, 2, 3, NONE},
    {SYS_linkat, LINK, 0, 1, 2, 3, 4},
    {SYS_connect, SEND, NONE, 1, NONE, NONE, NONE},
    {SYS_sendto, SEND, NONE, 4, NONE, NONE, NONE},
    {SYS_sendmsg, SEND_MESSAGE, NONE, 1, NONE, NONE, NONE},
    {SYS_sendmmsg, SEND_MESSAGE, NONE, 1, NONE, NONE, NONE},
    {SYS_listen, LISTEN, NONE, NONE, NONE, NONE, NONE},
    {SYS_inotify_init1, WATCH_INIT, NONE, NONE, 0, NONE, NONE},
    {SYS_inotify_add_watch, WATCH_ADD, NONE, 1, 2, NONE, NONE},
    {SYS_inotify_rm_watch, WATCH_REMOVE, NONE, NONE, NONE, NONE, NONE},
#ifdef __x86_64__
    {SYS_inotify_init, WATCH_INIT, NONE, NONE, NONE, NONE, NONE},
    {SYS_open, OPEN, NONE, 0, 1, NONE, NONE},
    {SYS_creat, CHANGE_TARGET, NONE, 0, NONE, NONE, NONE},
    {SYS_unlink, REMOVE, NONE, 0, NONE, NONE, NONE},
    {SYS_rmdir, REMOVE_FOLDER, NONE, 0, NONE, NONE, NONE},
    {SYS_mkdir, CHANGE, NONE, 0, NONE, NONE, NONE},
    {SYS_mknod, CHANGE, NONE, 0, NONE, NONE, NONE},
    {SYS_symlink, CHANGE, NONE, 1, NONE, NONE, NONE},
    {SYS_lchown, CHANGE, NONE, 0, NONE, NONE, NONE},
    {SYS_chown, CHANGE_TARGET, NONE, 0, NONE, NONE, NONE},
    {SYS_chmod, CHANGE_TARGET, NONE, 0, NONE, NONE, NONE},
    {SYS_rename, RENAME, NONE, 0, NONE, 1, NONE},
    {SYS_link, LINK, NONE, 0, NONE, 1, NONE},
#endif
};
const size_t CALL_COUNT = COUNT(CALLS);
