/* Addresses as text. */
#include "support/test.h"

#include <string.h>

TEST(octets_parse_in_every_ordinary_spelling)
{
    static const char *const texts[] = {"0a:1b:ff", "0A:1B:Ff", " \t0a:1b:ff ", "0a:1b:ff\r\n",
                                        "\357\273\2770a:1b:ff\n"};
    for (size_t i = 0; i < COUNT(texts); i++) {
        uint8_t bytes[3];
        CHECK_EQ(fabosd_octets_parse(bytes, sizeof bytes, texts[i], NULL), 3);
        CHECK(memcmp(bytes, "\x0a\x1b\xff", 3) == 0);
    }
}

TEST(malformed_octets_name_their_offset_and_change_nothing)
{
    static const struct {
        const char *text;
        int rc;
        size_t offset;
    } cases[] = {{"", -EINVAL, 0},         {"  \n", -EINVAL, 3},       {"0", -EINVAL, 1},
                 {"0a:", -EINVAL, 3},      {":0a", -EINVAL, 0},        {"0a::1b", -EINVAL, 3},
                 {"0a:1g", -EINVAL, 4},    {"0a1b", -EINVAL, 2},       {"0a 1b", -EINVAL, 2},
                 {" 0a:b:c", -EINVAL, 5},  {"0x0a", -EINVAL, 1},       {"0a:\x11\x12", -EINVAL, 3},
                 {"\xe1\xe1", -EINVAL, 0}, {"00:01:02:03", -ERANGE, 9}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        uint8_t bytes[3] = {7, 7, 7};
        struct fabosd_error err = {0};
        CHECK_EQ(fabosd_octets_parse(bytes, sizeof bytes, cases[i].text, &err), cases[i].rc);
        CHECK_EQ(err.offset, cases[i].offset);
        CHECK(err.message[0] != '\0' && memcmp(bytes, "\7\7\7", 3) == 0);
    }
}

TEST(octets_print_and_parse_back)
{
    uint8_t bytes[256];
    uint8_t parsed[256];
    char text[FABOSD_OCTETS_TEXT_SIZE(256)];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)i;
    CHECK_EQ(fabosd_octets_format(bytes, sizeof bytes, text, sizeof text), 767);
    CHECK_EQ(fabosd_octets_parse(parsed, sizeof parsed, text, NULL), 256);
    CHECK(memcmp(bytes, parsed, sizeof bytes) == 0);

    CHECK_EQ(fabosd_octets_format(bytes + 9, 3, text, 9), 8);
    CHECK_STR(text, "09:0a:0b");
    CHECK_EQ(fabosd_octets_format(bytes, 3, text, 8), -EOVERFLOW);
    CHECK_STR(text, "");
    CHECK_EQ(fabosd_octets_format(bytes, 0, text, 1), 0);
    CHECK_EQ(fabosd_octets_format(bytes, 0, text, 0), -EOVERFLOW);
}
