/* Format version 1. Released programs speak these bytes, so they never change. */
#include "core/wire/format.h"
#include "core/wire/siphash.h"
#include "node.h"

#include <stdio.h>
#include <string.h>

static const char *hex(const uint8_t *bytes, size_t size)
{
    static char text[2 * FABOSD_WIRE_DATAGRAM_MAX + 1];
    for (size_t i = 0; i < size; i++)
        (void)snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

TEST(golden_bytes_of_every_field)
{
    const struct fabosd__wire_message message = {.type = FABOSD__REQUEST,
                                                 .reason = 0x7f,
                                                 .tag = 0x0102030405060708,
                                                 .incarnation = 0x1112131415161718,
                                                 .sender = 0x2122232425262728,
                                                 .receiver = 0xf1f2f3f4f5f6f7f8,
                                                 .sequence = 0x81424344,
                                                 .timeout_ms = 0x51525354,
                                                 .data = (const uint8_t *)"\x0a\x1b\xff",
                                                 .size = 3};
    static const char golden[] = "666277750101037f010203040506070811121314151617182122232425262728"
                                 "f1f2f3f4f5f6f7f88142434451525354000300000a1bff";
    uint8_t bytes[FABOSD_WIRE_DATAGRAM_MAX];
    uint8_t again[FABOSD_WIRE_DATAGRAM_MAX];
    const size_t size = fabosd__wire_encode(bytes, &message);
    CHECK_STR(hex(bytes, size), golden);
    struct fabosd__wire_message decoded;
    CHECK_OK(fabosd__wire_decode(&decoded, bytes, size));
    CHECK_STR(hex(again, fabosd__wire_encode(again, &decoded)), golden);
}

/* A pattern follows magic and version. <A> and <B> stand for the random life and nonce of a node,
 * <a> and <b> for its nonce alone. */
static void check_bytes(struct datagram datagram, const char *pattern)
{
    static char random[2][33];
    const char *actual = hex(datagram.bytes, datagram.size);
    if (random[datagram.from - 'a'][0] == '\0')
        memcpy(random[datagram.from - 'a'], actual + 32, 32);
    char expected[256] = "6662777501";
    size_t used = strlen(expected);
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '<') {
            const char name = *++pattern;
            const char *part = name >= 'a' ? random[name - 'a'] + 16 : random[name - 'A'];
            used += (size_t)snprintf(expected + used, sizeof expected - used, "%s", part);
        } else if (*pattern != ' ' && *pattern != '>') {
            expected[used++] = *pattern;
        }
    }
    CHECK_STR(actual, expected);
}

TEST(golden_bytes_of_a_conversation)
{
    struct node a = {0};
    struct node b = {.opts.timeout_ns = FABOSD_MSEC(60000)};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    check_bytes(carry(&a, &b, HELLO),
                "01 01 00 0102030405060708 <A> 0000000000000000 00000001 00000fa0 0000 0000");
    check_bytes(carry(&b, &a, CHALLENGE),
                "01 02 00 0102030405060708 <B> <a> 00000000 0000ea60 0000 0000");
    check_bytes(carry(&a, &b, REQUEST),
                "01 03 00 0102030405060708 <A> <b> 00000002 00000fa0 0001 0000 61");
    check_bytes(carry(&b, &a, ACCEPT),
                "01 04 00 0102030405060708 <B> <a> 00000001 0000ea60 0001 0000 62");
    virtual_now += TIMEOUT / 2;
    check_bytes(carry(&a, &b, PING),
                "01 05 00 0102030405060708 <A> <b> 00000003 00000fa0 0000 0000");
    check_bytes(carry(&b, &a, PONG),
                "01 06 00 0102030405060708 <B> <a> 00000002 0000ea60 0000 0000");
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    check_bytes(carry(&a, &b, STOP),
                "01 07 01 0102030405060708 <A> <b> 00000004 00000fa0 0000 0000");
    check_bytes(carry(&b, &a, GONE),
                "01 08 00 0102030405060708 <B> <a> 00000000 0000ea60 0000 0000");
    crash_pair(&a, &b);
}

TEST(golden_reasons_for_a_stop)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    run(&a, NULL, TIMEOUT - 1);
    virtual_now++;
    CHECK_EQ(carry(&a, &b, STOP).bytes[REASON_AT], 3);
    CHECK_STR(events_of(&b), "timed out");
    take(&b, GONE);

    b.rejects = true;
    CHECK_OK(node_connect(&a, &b));
    carry(&a, &b, HELLO);
    carry(&b, &a, CHALLENGE);
    carry(&a, &b, REQUEST);
    CHECK_EQ(take(&b, STOP).bytes[REASON_AT], 2);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    CHECK_EQ(take(&a, STOP).bytes[REASON_AT], 4);
    crash_pair(&a, &b);
}

static struct datagram from_a_later_release(struct datagram datagram)
{
    const size_t extra = FABOSD_WIRE_DATAGRAM_MAX - datagram.size;
    datagram.bytes[NEWEST_AT] = 9;
    datagram.bytes[REASON_AT] = 200;
    datagram.bytes[EXTENSIONS_AT] = (uint8_t)(extra >> 8);
    datagram.bytes[EXTENSIONS_AT + 1] = (uint8_t)extra;
    memset(datagram.bytes + datagram.size, 0xee, extra);
    datagram.size += extra;
    return datagram;
}

TEST(a_later_release_is_understood_and_answered_in_version_1)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    CHECK_OK(give(&b, from_a_later_release(take(&a, HELLO))));
    CHECK_EQ(carry(&b, &a, CHALLENGE).bytes[NEWEST_AT], 1);
    CHECK_OK(give(&b, from_a_later_release(take(&a, REQUEST))));
    carry(&b, &a, ACCEPT);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    CHECK_OK(give(&b, from_a_later_release(take(&a, STOP))));
    CHECK_STR(events_of(&b), "requested:a established:a closed");
    crash_pair(&a, &b);
}

static struct datagram with_byte(struct datagram datagram, size_t at, uint8_t value)
{
    datagram.bytes[at] = value;
    return datagram;
}

TEST(bad_datagrams_are_counted_and_disturb_no_wire)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    const struct datagram stop = take(&a, STOP);
    struct datagram bad = stop;
    for (bad.size = 0; bad.size <= sizeof bad.bytes; bad.size++)
        CHECK(bad.size == stop.size || give(&b, bad) == -EBADMSG);
    bad = from_a_later_release(stop);
    bad.size++;
    bad.bytes[EXTENSIONS_AT + 1]++;
    CHECK_EQ(give(&b, bad), -EBADMSG);
    bad = with_byte(with_byte(with_byte(stop, TYPE_AT, REQUEST), SIZE_AT, 4), SIZE_AT + 1, 1);
    bad.size += FABOSD_WIRE_DATA_MAX + 1;
    CHECK_EQ(give(&b, bad), -EBADMSG);
    CHECK_EQ(give(&b, with_byte(stop, 0, 'F')), -EBADMSG);
    CHECK_EQ(give(&b, with_byte(stop, TYPE_AT, 0)), -EBADMSG);
    CHECK_EQ(give(&b, with_byte(stop, TYPE_AT, 9)), -EBADMSG);
    CHECK_EQ(give(&b, with_byte(stop, TYPE_AT, HELLO)), -EBADMSG);
    CHECK_EQ(give(&b, with_byte(stop, VERSION_AT, 0)), -EPROTONOSUPPORT);
    CHECK_EQ(give(&b, with_byte(stop, VERSION_AT, 2)), -EPROTONOSUPPORT);
    CHECK_EQ(b.outbox_count, 0);

    static const size_t names[] = {TAG_AT, SENDER_AT, RECEIVER_AT};
    for (size_t i = 0; i < COUNT(names); i++) {
        CHECK_EQ(give(&b, with_byte(stop, names[i], stop.bytes[names[i]] ^ 1)), -ENOENT);
        CHECK_EQ(take(&b, GONE).size, stop.size);
    }
    bad = stop;
    bad.from = 'c';
    CHECK_EQ(give(&b, bad), -ENOENT);

    const struct fabosd_wireup_stats stats = node_stats(&b);
    CHECK_EQ(stats.malformed, sizeof bad.bytes + 6);
    CHECK_EQ(stats.unknown_version, 2);
    CHECK_EQ(stats.unsolicited, 4);
    CHECK_STR(events_of(&b), "");
    CHECK_OK(give(&b, stop));
    CHECK_STR(events_of(&b), "closed");
    crash_pair(&a, &b);
}

TEST(the_table_hash_matches_the_siphash_test_vectors)
{
    static const uint64_t counting[] = {0x0706050403020100, 0x0f0e0d0c0b0a0908};
    CHECK(fabosd__siphash(counting, counting, 0) == 0x726fdb47dd0e0e31);
    CHECK(fabosd__siphash(counting, counting, 1) == 0x93f5f5799a932462);
    CHECK(fabosd__siphash(counting, counting, 2) == 0x3f2acc7f57c29bdb);
}
