/* This user's running programs that can be attached to. Any thread may call these. */
#ifndef ZOE_RECORD_PROGRAMS_H
#define ZOE_RECORD_PROGRAMS_H

#include "core/base/array.h"
#include "core/format/control.h"
#include "core/os/socket.h"

typedef struct zoe_program {
    char socket[ZOE_SOCKET_PATH_SIZE];
    uint64_t stream;
    zoe_process process; /* only the pid, unless `has_responded` */
    bool has_responded;
    uint32_t version; /* its format version if that is not ZOE_FORMAT_VERSION, or 0 */
} zoe_program;

typedef ZOE_ARRAY(zoe_program) zoe_programs;

/* Writes the socket directory, ZOE_SOCKET_DIR or the default. False, after logging, if it cannot be
 * used. */
bool zoe_find_socket_directory(char directory[ZOE_SOCKET_PATH_SIZE]);

/* Replaces `programs` with the sockets in `directory`, sorted by pid. It connects to none of them.
 */
void zoe_programs_scan(zoe_programs *programs, const char *directory);
/* Requests each program's PROCESS chunk, waiting at most `timeout_ns` for a batch. Programs that
 * have exited are removed from `programs`. */
void zoe_programs_query(zoe_programs *programs, int64_t timeout_ns);

#endif
