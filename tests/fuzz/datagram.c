/* One datagram: what decodes is encoded to the same bytes, less what this version ignores. */
#include "core/wire/format.h"
#include "fuzz/fuzz.h"

enum { /* as docs/wireup.md gives them */
    NEWEST_VERSION_AT = 5,
    EXTENSIONS_SIZE_AT = 50
};

void fuzz(const char *text, size_t size)
{
    struct fabosd__wire_message message;
    POISON(message);
    const int rc = fabosd__wire_decode(&message, (const uint8_t *)text, size);
    if (rc != 0) {
        CHECK(rc == -EBADMSG || rc == -EPROTONOSUPPORT);
        CHECK(IS_POISONED(message));
        return;
    }
    CHECK(message.size <= FABOSD_WIRE_DATA_MAX);
    CHECK((const char *)message.data + message.size <= text + size);

    uint8_t encoded[FABOSD_WIRE_DATAGRAM_MAX];
    const size_t length = fabosd__wire_encode(encoded, &message);
    CHECK(length <= size);
    memcpy(encoded + NEWEST_VERSION_AT, text + NEWEST_VERSION_AT, 1);
    memcpy(encoded + EXTENSIONS_SIZE_AT, text + EXTENSIONS_SIZE_AT, 2);
    CHECK_OK(memcmp(encoded, text, length));
}
