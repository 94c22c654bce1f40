/* What the page tests share. */
#ifndef TEST_PAGES_COMMON_H
#define TEST_PAGES_COMMON_H

#include "support/test.h"

/* Maps pages, which must work, and checks what the result says of itself. Touches nothing. */
struct fabosd_pages map_pages(size_t size, struct fabosd_pages_opts opts);

/* The error of a mapping, which must leave its output alone. */
int map_error(size_t size, struct fabosd_pages_opts opts);

/* Checks that every small page starts and ends in zeros and can be written, then unmaps. */
void use_and_unmap(struct fabosd_pages *pages);

size_t page_size_at(const void *addr);

#endif
