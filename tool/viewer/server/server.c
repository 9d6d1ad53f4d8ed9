#include "tool/viewer/server/server.h"

#include <microhttpd.h>
#include <string.h>

#include "core/os/desktop.h"
#include "core/os/file.h"
#include "core/os/file_access.h"
#include "core/os/log.h"
#include "tool/capture/scratch.h"
#include "tool/viewer/queries/queries.h"
#include "tool/viewer/server/live.h"
#include "tool/viewer/server/save.h"

static constexpr unsigned MAX_CONNECTIONS = 64;
static constexpr unsigned IDLE_TIMEOUT_S = 120;
static constexpr size_t CONNECTION_BYTES = (size_t)128 * 1024;
#define API_PREFIX "/api/"

typedef struct MHD_Connection http_connection;
typedef struct MHD_Response http_response;
typedef enum MHD_Result http_result;

static http_result send_response(http_connection *connection, unsigned status, const char *type,
                                 http_response *response) {
    static const char *const headers[][2] = {
        {"Cache-Control", "no-store"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
    };
    if (!response) {
        return MHD_NO;
    }
    MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < ZOE_COUNT_OF(headers); i++) {
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    }
    http_result queued = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return queued;
}

static http_response *create_text_response(const char *text) {
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
}

static http_result send_text(http_connection *connection, unsigned status, const char *text) {
    return send_response(connection, status, "text/plain; charset=utf-8",
                         create_text_response(text));
}

/* Takes ownership of `json`. A failed query also gets status 200, with an "error" member. */
static http_result send_json(http_connection *connection, zoe_buffer *json) {
    if (json->failed) {
        zoe_array_free(json);
        return send_text(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, ZOE_OUT_OF_MEMORY_MESSAGE);
    }
    return send_response(connection, MHD_HTTP_OK, "application/json",
                         MHD_create_response_from_buffer_with_free_callback(
                             json->count, json->items, zoe_deallocate));
}

/* `error` is nullptr for success. */
static http_result send_command_result(http_connection *connection, const char *error) {
    zoe_buffer json = {0};
    if (error) {
        zoe_write_error_response(error, &json);
    } else {
        zoe_put_bytes(&json, zoe_slice_from_text("{}", SIZE_MAX));
    }
    return send_json(connection, &json);
}

static const char *get_query_argument(http_connection *connection, const char *key) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, key);
}

/* ---- Access control ---- */

/* Any port is accepted, since a tunnel may change it. Another host name indicates DNS rebinding. */
static bool is_own_host(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < ZOE_COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);
        if (strncmp(host, names[i], length) == 0) {
            const char *port = host + length;
            return !*port || (*port == ':' && port[1 + strspn(port + 1, "0123456789")] == '\0');
        }
    }
    return false;
}

static bool is_same_origin(http_connection *connection) {
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    return is_own_host(host) &&
           (!origin || (strncmp(origin, "http://", 7) == 0 && strcmp(origin + 7, host) == 0));
}

/* A constant-time comparison. */
static bool is_matching_secret(const char *candidate, const char *secret) {
    if (!candidate || strlen(candidate) != ZOE_SECRET_SIZE - 1) {
        return false;
    }
    volatile int difference = 0;
    for (size_t i = 0; i < ZOE_SECRET_SIZE - 1; i++) {
        difference |= candidate[i] ^ secret[i];
    }
    return difference == 0;
}

static http_result redeem_ticket(zoe_http_server *server, http_connection *connection) {
    if (!is_matching_secret(get_query_argument(connection, "ticket"), server->ticket) ||
        atomic_exchange(&server->ticket_is_used, true)) {
        return send_text(connection, MHD_HTTP_FORBIDDEN,
                         "The URL has no valid token. "
                         "Open the full URL that zoe view printed.\n");
    }
    char location[64];
    snprintf(location, sizeof location, "/?token=%s", server->token);
    http_response *response = create_text_response("");
    if (response) {
        MHD_add_response_header(response, "Location", location);
    }
    return send_response(connection, MHD_HTTP_SEE_OTHER, "text/plain", response);
}

/* ---- Responses ---- */

static http_result send_page(http_connection *connection) {
    char *page = nullptr;
    size_t size = 0;
    char nonce[ZOE_SECRET_SIZE];
    FILE *file = zoe_os_open_memory_stream(&page, &size);
    bool written = file && zoe_html_write_begin(file, false, nonce);
    if (written) {
        zoe_html_write_end(file, nonce);
    }
    if (!file || fclose(file) != 0 || !written) {
        free(page);
        return send_text(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, ZOE_OUT_OF_MEMORY_MESSAGE);
    }
    return send_response(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
                         MHD_create_response_from_buffer(size, page, MHD_RESPMEM_MUST_FREE));
}

static http_result send_capture(zoe_viewer *viewer, http_connection *connection) {
    uint64_t size = 0;
    zoe_handle file = zoe_viewer_save(viewer, &size);
    if (!zoe_is_valid_handle(file)) {
        return send_text(connection, MHD_HTTP_INTERNAL_SERVER_ERROR,
                         "The capture could not be saved; zoe view logged the cause.\n");
    }
    http_response *response = MHD_create_response_from_fd64(size, zoe_os_export_handle(file));
    if (!response) {
        zoe_os_close(file);
    }
    return send_response(connection, MHD_HTTP_OK, "application/octet-stream", response);
}

static http_result add_parameter(void *request, enum MHD_ValueKind, const char *key,
                                 const char *value) {
    if (strcmp(key, "token") != 0) {
        zoe_request_add(request, key, value ? value : "");
    }
    return MHD_YES;
}

static void read_request(http_connection *connection, const char *name, zoe_request *request) {
    zoe_request_init(request, name);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
}

static http_result send_query_response(zoe_viewer *viewer, http_connection *connection,
                                       const char *name) {
    zoe_buffer json = {0};
    if (strcmp(name, "programs") == 0) {
        zoe_list_programs(&json);
    } else {
        zoe_request request;
        read_request(connection, name, &request);
        zoe_viewer_execute_query(viewer, &request, &json);
    }
    return send_json(connection, &json);
}

static http_result select_program(zoe_viewer *viewer, http_connection *connection) {
    zoe_request request;
    read_request(connection, "attach", &request);
    atomic_store(&viewer->requested_pid,
                 (uint32_t)zoe_request_get_number(&request, "pid", 1, UINT32_MAX, 0));
    return send_command_result(connection, request.error[0] ? request.error : nullptr);
}

/* The state of one request, across libmicrohttpd's calls of handle_request. */
typedef struct request_state {
    zoe_handle upload;  /* the file for the request body, or ZOE_NO_HANDLE */
    zoe_os_error error; /* from creating or writing `upload` */
} request_state;

static http_result finish_upload(zoe_viewer *viewer, http_connection *connection,
                                 request_state *state) {
    const char *name = get_query_argument(connection, "name")
                           ? get_query_argument(connection, "name")
                           : "That file";
    char error[ZOE_CAPTURE_ERROR_SIZE];
    if (state->error) {
        snprintf(error, sizeof error, "Cannot write the uploaded file to %.256s: %s.",
                 zoe_scratch_get_directory(), zoe_os_describe_error(state->error));
        return send_command_result(connection, error);
    }
    zoe_handle file = state->upload;
    state->upload = ZOE_NO_HANDLE;
    if (zoe_viewer_set_baseline(viewer, zoe_os_get_handle_path(file).text, name, file, error)) {
        return send_command_result(connection, nullptr);
    }
    /* The reader's own message would name the temporary file. */
    snprintf(error, sizeof error, "%.256s is not a capture that this zoe can read.", name);
    return send_command_result(connection, error);
}

static http_result route_request(zoe_viewer *viewer, http_connection *connection, const char *url,
                                 const char *method, request_state *state) {
    if (strcmp(method, "POST") == 0 && strcmp(url, API_PREFIX "attach") == 0) {
        return select_program(viewer, connection);
    }
    if (zoe_is_valid_handle(state->upload) || state->error) {
        return finish_upload(viewer, connection, state);
    }
    if (strcmp(method, "GET") != 0) {
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                         "This path does not allow that HTTP method.\n");
    }
    if (strncmp(url, API_PREFIX, strlen(API_PREFIX)) == 0) {
        return send_query_response(viewer, connection, url + strlen(API_PREFIX));
    }
    if (strcmp(url, "/capture.zoe") == 0 && viewer->model.is_live) {
        return send_capture(viewer, connection);
    }
    return strcmp(url, "/") == 0
               ? send_page(connection)
               : send_text(connection, MHD_HTTP_NOT_FOUND, "There is no such page.\n");
}

static http_result handle_request(void *context, http_connection *connection, const char *url,
                                  const char *method, const char *, const char *body,
                                  size_t *body_size, void **slot) {
    zoe_http_server *server = context;
    request_state *state = *slot;
    if (state && *body_size == 0) {
        return route_request(server->viewer, connection, url, method, state);
    }
    if (state) {
        if (zoe_is_valid_handle(state->upload) &&
            !zoe_os_write(state->upload, zoe_slice_from_text(body, *body_size))) {
            state->error = zoe_os_get_last_error();
        }
        *body_size = 0;
        return MHD_YES;
    }
    if (!is_same_origin(connection)) {
        return send_text(connection, MHD_HTTP_FORBIDDEN,
                         "The Host or Origin header does not match this server.\n");
    }
    if (!is_matching_secret(get_query_argument(connection, "token"), server->token)) {
        return redeem_ticket(server, connection);
    }
    zoe_os_set_batch_scheduling();
    *slot = state = malloc(sizeof *state);
    if (!state) {
        return MHD_NO;
    }
    bool uploading = strcmp(method, "POST") == 0 && strcmp(url, API_PREFIX "baseline") == 0;
    state->upload = uploading ? zoe_scratch_create() : ZOE_NO_HANDLE;
    state->error = uploading && !zoe_is_valid_handle(state->upload) ? zoe_os_get_last_error()
                                                                    : ZOE_OS_ERROR_NONE;
    return MHD_YES;
}

static void free_request_state(void *, http_connection *, void **slot,
                               enum MHD_RequestTerminationCode) {
    request_state *state = *slot;
    if (state) {
        zoe_os_close(state->upload);
        free(state);
        *slot = nullptr;
    }
}

bool zoe_http_server_start(zoe_http_server *server, zoe_viewer *viewer, uint16_t port) {
    *server = (zoe_http_server){viewer};
    zoe_address address = zoe_os_make_loopback_address(port);
    if (zoe_generate_secret(server->token) && zoe_generate_secret(server->ticket)) {
        server->daemon = MHD_start_daemon(
            MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, nullptr,
            nullptr, handle_request, server, MHD_OPTION_SOCK_ADDR, address.storage,
            MHD_OPTION_NOTIFY_COMPLETED, free_request_state, nullptr, MHD_OPTION_CONNECTION_LIMIT,
            MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S,
            MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, MHD_OPTION_END);
    }
    if (!server->daemon) {
        zoe_log("cannot listen on 127.0.0.1:%u: %s; choose another --port, or omit it", port,
                zoe_os_describe_last_error());
        return false;
    }
    server->port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return true;
}

void zoe_http_server_stop(zoe_http_server *server) {
    MHD_stop_daemon(server->daemon);
}
