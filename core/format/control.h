/* The small chunks that open and close streams and connections.
 * Writers append to `out`. Readers return false for a damaged chunk.
 *
 * A program listens on DIRECTORY/PID.STREAM.sock (decimal, then 16 hex digits). A reader connects
 * and sends HELLO. It receives REJECTION, or PROCESS and then DEFINITIONS and EVENTS, history
 * first, up to END. If ZOE_RECORDER_VARIABLE is set, the program connects to that socket, and
 * receives no HELLO. At start-up it also connects to each DIRECTORY/PID.RANDOM.kin whose PID is its
 * own or an ancestor's. For a local recorder, the queue's handle is attached to the first bytes of
 * PROCESS. */
#ifndef ZOE_CORE_FORMAT_CONTROL_H
#define ZOE_CORE_FORMAT_CONTROL_H

#include "core/format/chunk.h"

#define ZOE_RECORDER_VARIABLE "ZOE_RECORDER"
#define ZOE_ANCESTOR_SOCKET_SUFFIX ".kin"
#define ZOE_METADATA_SIZE 256

typedef struct zoe_process {
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t cores;
    int64_t start_ns;
    int64_t start_unix_ns; /* the wall clock at `start_ns` */
    char program[ZOE_METADATA_SIZE];
    char build[ZOE_METADATA_SIZE];
    char host[ZOE_METADATA_SIZE];
    char system[ZOE_METADATA_SIZE];
    char cpu[ZOE_METADATA_SIZE];
    char clock[ZOE_METADATA_SIZE];
} zoe_process;

bool zoe_process_write(zoe_codec *codec, zoe_buffer *out, uint64_t stream,
                       const zoe_process *process);
bool zoe_process_read(zoe_codec *codec, const zoe_chunk *chunk, zoe_process *process);

typedef enum zoe_end_reason : uint32_t {
    ZOE_END_STOPPED,  /* zoe_stop, or a normal exit */
    ZOE_END_DETACHED, /* the capture ends here, but the program continued */
    ZOE_END_EXITED,   /* exited without stopping, as by _exit; `code` is its status */
    ZOE_END_KILLED,   /* `code` is the signal */
    ZOE_END_VANISHED, /* terminated or called exec; the cause is unknown */
} zoe_end_reason;

typedef struct zoe_stream_end {
    uint64_t chunks; /* the sequence number that the next EVENTS would have had */
    uint64_t events; /* and its `events_before`, so that a gap at the very end is counted */
    int64_t time_ns;
    uint32_t reason;
    uint32_t code;
} zoe_stream_end;

bool zoe_end_write(zoe_codec *codec, zoe_buffer *out, uint64_t stream, const zoe_stream_end *end);
bool zoe_end_read(zoe_codec *codec, const zoe_chunk *chunk, zoe_stream_end *end);

typedef enum zoe_reader_role : uint32_t {
    ZOE_ROLE_VIEWER,   /* skips ahead when it is slow */
    ZOE_ROLE_RECORDER, /* if it is local, the program waits for it */
    ZOE_ROLE_PROBE,    /* receives only PROCESS, and does not count as connected */
} zoe_reader_role;

#define ZOE_MAX_HELLO_SIZE 1024

typedef struct zoe_hello {
    uint32_t role;
    /* If `resume_stream` is the current stream, history starts at chunk `resume_sequence`. */
    uint64_t resume_stream;
    uint64_t resume_sequence;
    char token[ZOE_METADATA_SIZE];
} zoe_hello;

bool zoe_hello_write(zoe_codec *codec, zoe_buffer *out, const zoe_hello *hello);
bool zoe_hello_read(zoe_codec *codec, const zoe_chunk *chunk, zoe_hello *hello);

bool zoe_rejection_write(zoe_codec *codec, zoe_buffer *out, const char *reason);
bool zoe_rejection_read(zoe_codec *codec, const zoe_chunk *chunk, char reason[ZOE_METADATA_SIZE]);

#endif
