/* What each program that CMakeLists.txt describes has, beyond the one that uses nothing. */
#include "harness.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

static const struct user {
    const char *part, *contender, *program;
} users[] = {
#include "users.inc"
};

/* Code, constants, data and their tables: all that is loaded from the file. */
static double loaded_bytes(const char *program)
{
    FILE *file = fopen(program, "re");
    ElfW(Ehdr) header;
    BENCH_CHECK(file && fread(&header, sizeof header, 1, file) == 1);
    BENCH_CHECK(fseeko(file, (off_t)header.e_shoff, SEEK_SET) == 0);
    double total = 0;
    for (int i = 0; i < header.e_shnum; i++) {
        ElfW(Shdr) section;
        BENCH_CHECK(fread(&section, sizeof section, 1, file) == 1);
        if ((section.sh_flags & SHF_ALLOC) && section.sh_type != SHT_NOBITS)
            total += (double)section.sh_size;
    }
    (void)fclose(file);
    return total;
}

static double added_bytes(const void *program, uint64_t count)
{
    const double added = loaded_bytes(program) - loaded_bytes(users[0].program);
    BENCH_CHECK(added > 0);
    return added * (double)count;
}

void bench_rows(void)
{
    const struct user *end = users + sizeof users / sizeof *users;
    for (const struct user *user = users + 1; user < end;) {
        struct bench_row row = {.name = user->part, .unit = BENCH_BYTES};
        for (int i = 0; user < end && strcmp(user->part, row.name) == 0; i++, user++) {
            row.contenders[i] = (struct bench_contender){
                .name = user->contender, .arg = user->program, .measure = added_bytes};
        }
        bench_row(&row);
    }
}
