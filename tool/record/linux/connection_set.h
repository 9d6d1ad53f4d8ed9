/* The connections to local programs: those that connect as they start, and those that the recorder
 * attaches to. When a program dies, the rest of its stream is recovered from its queue. For zoe's
 * main thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_CONNECTION_SET_H
#define ZOE_TOOL_RECORD_LINUX_CONNECTION_SET_H

#include "tool/record/linux/descendant_monitor.h"
#include "tool/record/programs.h"

typedef struct zoe_connection_set {
    char directory[ZOE_SOCKET_PATH_SIZE];
    char path[ZOE_SOCKET_PATH_SIZE];
    ZOE_ARRAY(struct zoe_producer_connection) producers;
    bool rejected; /* a program could not be recorded; the cause is logged */
    zoe_descendant_monitor monitor;

    zoe_recorder *recorder;
    zoe_handle listener;
    zoe_codec codec;
    bool has_pending_data;
    bool out_of_handles;
} zoe_connection_set;

/* Listens on a socket that descendants of `ancestor` discover. False after logging an error. */
[[nodiscard]] bool zoe_connection_set_open(zoe_connection_set *connections, zoe_recorder *recorder,
                                           pid_t ancestor);
/* Connects to `program`, unless its stream is connected already. False if it does not listen yet.
 */
bool zoe_connection_set_attach(zoe_connection_set *connections, const zoe_program *program);
/* Calls zoe_recorder_wait once, and records the chunks that have arrived. */
void zoe_connection_set_serve(zoe_connection_set *connections);
/* Records the remaining chunks and queued events of process `pid`, which has been reaped. */
void zoe_connection_set_finish_process(zoe_connection_set *connections, pid_t pid, int wait_status);
/* Records the chunks received so far, and detaches from the programs that still run. `connections`
 * must be open. */
void zoe_connection_set_close(zoe_connection_set *connections);

/* The reason and the code for a process that ended with `wait_status`. */
zoe_stream_end zoe_stream_end_from_wait_status(int wait_status);

#endif
