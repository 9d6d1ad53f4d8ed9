/* The viewer's HTTP server. It listens on loopback, and accepts only requests with its token and
 * with its own Host and Origin. It serves the page, queries and the capture: no request path
 * reaches the file system. */
#ifndef ZOE_TOOL_VIEWER_SERVER_SERVER_H
#define ZOE_TOOL_VIEWER_SERVER_SERVER_H

#include "tool/viewer/export/html.h"
#include "tool/viewer/server/viewer.h"

typedef struct zoe_http_server {
    zoe_viewer *viewer;
    uint16_t port;
    char token[ZOE_SECRET_SIZE];
    /* A single-use substitute for the token, for the browser's command line, which other users can
     * read. */
    char ticket[ZOE_SECRET_SIZE];
    atomic_bool ticket_is_used;
    struct MHD_Daemon *daemon;
} zoe_http_server;

/* Starts the server's threads. A `port` of 0 selects a free one. On failure it logs the cause and
 * returns false. */
[[nodiscard]] bool zoe_http_server_start(zoe_http_server *server, zoe_viewer *viewer,
                                         uint16_t port);
void zoe_http_server_stop(zoe_http_server *server);

#endif
