#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "host.h"

#define FILE_COUNT 600

/* Fills the table with one file, works, and checks that nothing has read, written or closed it. */
static void work_with_full_table(int (*duplicate)(int source, int target)) {
    int source = open("save.dat", O_RDWR | O_CREAT, 0600);
    TRY(write(source, "saved", 5));
    lseek(source, 0, SEEK_SET);
    for (int target = source + 1; target < FILE_COUNT; target++) {
        if (duplicate(source, target) != target) {
            printf("descriptor %d was taken\n", target);
        }
    }
    do_work();
    usleep(120000);
    int open_count = 0;
    for (int target = source; target < FILE_COUNT; target++) {
        open_count += fcntl(target, F_GETFD) == 0;
    }
    printf("%d open, at offset %ld\n", open_count, (long)lseek(source, 0, SEEK_CUR));
    closefrom(source);
}

static int duplicate_to_lowest(int source, int target) {
    (void)target;
    return dup(source);
}

static void close_from(void) {
    do_work();
    closefrom(3);
    work_with_full_table(duplicate_to_lowest);
}

static void close_range_and_unshare(void) {
    do_work();
    close_range(3, ~0U, CLOSE_RANGE_UNSHARE);
    work_with_full_table(duplicate_to_lowest);
}

static void replace_by_dup2(void) {
    do_work();
    work_with_full_table(dup2);
}

static void close_between_streams(void) {
    do_work();
    zoe_stop();
    closefrom(3);
    zoe_start(&(zoe_options){.overwrite = true});
    work_with_full_table(dup2);
}

static void reuse_standard_streams(void) {
    int saved = dup(STDOUT_FILENO);
    for (int descriptor = 0; descriptor < 3; descriptor++) {
        close(descriptor);
    }
    do_work();
    int numbers =
        open("first", O_RDWR | O_CREAT, 0600) + 10 * open("second", O_RDWR | O_CREAT, 0600);
    do_work();
    dup2(saved, STDOUT_FILENO);
    printf("numbers: %d\n", numbers);
}

/* The reader must see the end of the pipe as soon as the host closes its side. */
static void close_pipe(void) {
    int ends[2];
    TRY(pipe(ends));
    do_work();
    close(ends[1]);
    TRY(poll(&(struct pollfd){ends[0], POLLIN}, 1, 0) - 1);
}

/* Closing any descriptor of a file would release the lock. */
static void hold_record_lock(void) {
    int file = open("locked", O_RDWR | O_CREAT, 0600);
    TRY(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}));
    do_work();
    pid_t child = fork();
    if (child == 0) {
        _exit(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0);
    }
    wait_for_child(child);
}

static void exhaust_descriptors(void) {
    do_work();
    closefrom(3);
    TRY(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}));
    int count = 0;
    while (dup(STDIN_FILENO) >= 0) {
        count++;
    }
    do_work();
    printf("%d more\n", count);
}

const scenario descriptor_scenarios[] = {
    {"closefrom", close_from, 2},
    {"close_range", close_range_and_unshare, 2},
    {"dup2", replace_by_dup2, 2},
    {"closefrom_between_streams", close_between_streams, 2},
    {"standard_streams", reuse_standard_streams, 2},
    {"pipe_end", close_pipe, 1},
    {"record_lock", hold_record_lock, 1},
    {"no_descriptors", exhaust_descriptors, 2},
    {0},
};
