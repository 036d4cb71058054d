#include <curl/curl.h>
#include <jansson.h>
#include <libconfig.h>
#include <librdkafka/rdkafka.h>
#include <microhttpd.h>
#include <openssl/crypto.h>
#include <utf8proc.h>
#include <zlib.h>

#include "worker/base/output.h"
#include "worker/cli/help.h"
#include "worker/display/prose.h"

enum { VALUE_COLUMN = 14 };

bool help_version(failure *error) {
    buffer out = {0}, libraries = {0};
    char backends[512];
    ht_describe_backends(backends, sizeof backends);
    /* libconfig cannot be asked at run time: its version is the one that the program was built with. */
    buffer_printf(&libraries,
                  "librdkafka %s, libconfig %d.%d.%d, jansson %s, utf8proc %s, libcurl %s, "
                  "libmicrohttpd %s, OpenSSL %s, zlib %s",
                  rd_kafka_version_str(), LIBCONFIG_VER_MAJOR, LIBCONFIG_VER_MINOR, LIBCONFIG_VER_REVISION,
                  jansson_version_str(), utf8proc_version(), curl_version_info(CURLVERSION_NOW)->version,
                  MHD_get_version(), OpenSSL_version(OPENSSL_VERSION_STRING), zlibVersion());
    buffer_printf(&out, "headtail %s\n", ht_version());
    prose_item(&out, "back ends", VALUE_COLUMN, backends);
    prose_item(&out, "libraries", VALUE_COLUMN, buffer_text(&libraries));
    buffer_free(&libraries);
    return output_finish(&out, error);
}
