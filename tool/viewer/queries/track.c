#include "tool/viewer/queries/track.h"

#include <string.h>

static const char kind_prefixes[] = "ftgpm";

zoe_track_name zoe_format_track_name(zoe_track track) {
    zoe_track_name name;
    snprintf(name.text, sizeof name.text, "%c%u.%u", kind_prefixes[track.kind], track.stream,
             track.id);
    return name;
}

bool zoe_parse_track(const zoe_capture *capture, const char *text, zoe_track *track) {
    const char *prefix = text && *text ? strchr(kind_prefixes, *text) : nullptr;
    if (!prefix) {
        return false;
    }
    char *end;
    track->kind = (uint32_t)(prefix - kind_prefixes);
    track->stream = (uint32_t)strtoul(text + 1, &end, 10);
    track->id = *end ? (uint32_t)strtoul(end + 1, nullptr, 10) : 0;
    return track->stream < capture->streams.count &&
           strcmp(text, zoe_format_track_name(*track).text) == 0;
}
