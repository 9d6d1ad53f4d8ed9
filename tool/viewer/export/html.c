#include "tool/viewer/export/html.h"

#include <stdint.h>

#include "core/os/desktop.h"
#include "viewer_script.h"
#include "viewer_style.h"

bool zoe_generate_secret(char secret[ZOE_SECRET_SIZE]) {
    uint8_t bytes[ZOE_SECRET_SIZE / 2];
    if (!zoe_os_generate_secure_bytes(bytes, sizeof bytes)) {
        return false;
    }
    for (size_t i = 0; i < sizeof bytes; i++) {
        snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
    }
    return true;
}

bool zoe_html_write_begin(FILE *file, bool is_export, char nonce[ZOE_SECRET_SIZE]) {
    if (!zoe_generate_secret(nonce)) {
        return false;
    }
    fprintf(
        file,
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'nonce-%s'; style-src 'nonce-%s'; img-src data:; connect-src %s; "
        "base-uri 'none'; form-action 'none'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<title>Zoetrope</title>\n"
        "<link rel=\"icon\" href=\"data:image/svg+xml,%%3Csvg xmlns='http://www.w3.org/2000/svg' "
        "viewBox='0 0 16 16'%%3E%%3Cpath d='M2 15V8M6 15V7M10 15V1M14 15V8' stroke='%%234c9aff' "
        "stroke-width='3'/%%3E%%3C/svg%%3E\">\n"
        "<style nonce=\"%s\">",
        nonce, nonce, is_export ? "'none'" : "'self'", nonce);
    fwrite(viewer_style, 1, viewer_style_size, file);
    fputs("</style>\n</head>\n<body>\n<noscript>The viewer needs JavaScript.</noscript>\n", file);
    return true;
}

void zoe_html_write_end(FILE *file, const char *nonce) {
    fprintf(file, "<script nonce=\"%s\">", nonce);
    fwrite(viewer_script, 1, viewer_script_size, file);
    fputs("</script>\n</body>\n</html>\n", file);
}
