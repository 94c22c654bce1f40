/* Only one thing here must never go wrong: no claimed page is unregistered. A piece that is lost,
 * for lack of memory or in a race, merely stays registered until it is unmapped. */
#include "linux/uffd_held.h"
#include "linux/mappings.h"
#include "linux/uffd_reader.h"

#include <stdlib.h>

/* Each piece that is less than a mapping can cost the process two of its 65,530 mappings. */
enum {
    MAX_SPLITTING = 1024
};

static struct record {
    struct fabosd__ranges pieces, claims;
    size_t splitting; /* the pieces that are less than a mapping */
    size_t in_lane[FABOSD__MAX_LANES];
    unsigned last_lane;
    uint64_t cursor; /* the events below it have been applied */
} held;

static struct fabosd__piece *piece_of(struct fabosd__range *range)
{
    return (struct fabosd__piece *)range;
}

static struct fabosd__range *lowest(const struct fabosd__ranges *table, uintptr_t start,
                                    uintptr_t end)
{
    struct fabosd__range *found = NULL;
    for (struct fabosd__range *lower; (lower = fabosd__ranges_overlap(table, start, end));) {
        found = lower;
        end = lower->start;
    }
    return found;
}

const struct fabosd__piece *fabosd__held_first(uintptr_t start, uintptr_t end)
{
    return piece_of(lowest(&held.pieces, start, end));
}

static bool is_claimed(uintptr_t start, uintptr_t end)
{
    return fabosd__ranges_overlap(&held.claims, start, end) != NULL;
}

static void link_piece(struct fabosd__piece *piece)
{
    fabosd__ranges_add(&held.pieces, &piece->range);
    held.splitting += piece->kind != FABOSD__PIECE_MAPPING;
    held.in_lane[piece->lane]++;
}

static void unlink_piece(struct fabosd__piece *piece)
{
    fabosd__ranges_remove(&held.pieces, &piece->range);
    held.splitting -= piece->kind != FABOSD__PIECE_MAPPING;
    held.in_lane[piece->lane]--;
}

static void link_part(const struct fabosd__piece *whole, uintptr_t start, uintptr_t end)
{
    struct fabosd__piece *part = start < end ? malloc(sizeof *part) : NULL;
    if (part != NULL) {
        *part = *whole;
        part->range = (struct fabosd__range){.start = start, .end = end};
        link_piece(part);
    }
}

/* Takes a range out of the record. */
static void cut(uintptr_t start, uintptr_t end)
{
    for (struct fabosd__range *range; (range = fabosd__ranges_overlap(&held.pieces, start, end));) {
        unlink_piece(piece_of(range));
        link_part(piece_of(range), range->start, start);
        link_part(piece_of(range), end, range->end);
        free(range);
    }
}

/* The kernel merges such neighbours too. */
static void absorb(struct fabosd__piece *piece, uintptr_t addr)
{
    struct fabosd__piece *other = piece_of(fabosd__ranges_overlap(&held.pieces, addr, addr + 1));
    if (other == NULL || other->kind != piece->kind || other->lane != piece->lane ||
        other->anonymous != piece->anonymous)
        return;
    unlink_piece(other);
    if (addr < piece->range.start)
        piece->range.start = other->range.start;
    else
        piece->range.end = other->range.end;
    free(other);
}

void fabosd__held_add(struct fabosd__piece *piece)
{
    cut(piece->range.start, piece->range.end);
    if (piece->kind == FABOSD__PIECE_PAGES) {
        absorb(piece, piece->range.start - 1);
        absorb(piece, piece->range.end);
    }
    link_piece(piece);
}

bool fabosd__held_is_full(void)
{
    return held.splitting >= MAX_SPLITTING;
}

unsigned fabosd__held_quiet_lane(void)
{
    for (unsigned tries = 0; tries <= FABOSD__MAX_LANES; tries++) {
        held.last_lane = (held.last_lane + 1) % FABOSD__MAX_LANES;
        if (held.in_lane[held.last_lane] == 0)
            break;
    }
    return held.last_lane;
}

static void give_back(unsigned lane, uintptr_t start, uintptr_t end)
{
    fabosd__uffd_unregister(lane, start, end);
    cut(start, end);
}

/* A mapping may have grown without an event. To give back less than all of it would split it. */
static void give_back_mappings(unsigned lane, uintptr_t start, uintptr_t end)
{
    const int maps = fabosd__mappings_open();
    if (maps < 0)
        return;
    for (struct fabosd__mapping mapping;
         start < end && fabosd__mapping_at(&mapping, maps, start) == 0; start = mapping.end) {
        if (!is_claimed(mapping.start, mapping.end))
            give_back(lane, mapping.start, mapping.end);
    }
    (void)close(maps);
}

/* realloc() may have grown the block in place without an event. What it has gained is the rest of
 * the block's mapping, up to the next piece. */
static uintptr_t end_of_block(const struct fabosd__piece *block)
{
    const uintptr_t end = block->range.end;
    const int maps = fabosd__mappings_open();
    if (maps < 0)
        return end;
    struct fabosd__mapping mapping;
    const int rc = fabosd__mapping_at(&mapping, maps, end - 1);
    (void)close(maps);
    if (rc != 0 || mapping.end == end)
        return end;
    const struct fabosd__piece *next = fabosd__held_first(end, mapping.end);
    const uintptr_t limit = next != NULL ? next->range.start : mapping.end;
    return limit > end && !is_claimed(block->range.start, limit) ? limit : end;
}

/* Gives back every piece without a claim that overlaps or touches a range. */
static void give_back_idle_pieces(uintptr_t start, uintptr_t end)
{
    uintptr_t at = start - (start > 0);
    for (const struct fabosd__piece *piece; (piece = fabosd__held_first(at, end + 1)) != NULL;) {
        at = piece->range.end;
        if (is_claimed(piece->range.start, at))
            continue;
        if (piece->kind == FABOSD__PIECE_MAPPING)
            give_back_mappings(piece->lane, piece->range.start, at);
        else if (piece->kind == FABOSD__PIECE_BLOCK)
            give_back(piece->lane, piece->range.start, end_of_block(piece));
        else
            give_back(piece->lane, piece->range.start, at);
    }
}

/* The range has no claim. */
static void give_back_pages(uintptr_t at, uintptr_t end)
{
    for (const struct fabosd__piece *piece; (piece = fabosd__held_first(at, end)) != NULL;) {
        const uintptr_t start = at > piece->range.start ? at : piece->range.start;
        at = end < piece->range.end ? end : piece->range.end;
        const bool splits = start > piece->range.start && at < piece->range.end;
        if (piece->kind == FABOSD__PIECE_PAGES && !(splits && fabosd__held_is_full()))
            give_back(piece->lane, start, at);
    }
}

void fabosd__held_claim(struct fabosd__range *claim)
{
    fabosd__ranges_add(&held.claims, claim);
}

void fabosd__held_end_claim(struct fabosd__range *claim)
{
    fabosd__ranges_remove(&held.claims, claim);
    for (uintptr_t at = claim->start; at < claim->end;) {
        const struct fabosd__range *other = lowest(&held.claims, at, claim->end);
        give_back_pages(at, other != NULL ? other->start : claim->end);
        at = other != NULL ? other->end : claim->end;
    }
    give_back_idle_pieces(claim->start, claim->end);
}

static void distrust_pieces(void)
{
    for (struct fabosd__range *range = fabosd__ranges_overlap(&held.pieces, 0, UINTPTR_MAX);
         range != NULL; range = fabosd__ranges_next(range, 0, UINTPTR_MAX))
        piece_of(range)->anonymous = false;
}

/* Of the events from `first` up to `end`, the oldest that the ring still has. */
static uint64_t oldest_kept(uint64_t first, uint64_t end)
{
    struct fabosd__uffd_event event;
    while (end > first && fabosd__uffd_event(&event, end - 1))
        end--;
    return end;
}

/* Nothing is given back until the record is up to date, since much of it may be unmapped by now. */
void fabosd__held_catch_up(void)
{
    const uint64_t end = fabosd__uffd_generation / 2;
    const uint64_t first = oldest_kept(held.cursor, end);
    struct fabosd__uffd_event event;
    if (first != held.cursor)
        distrust_pieces();
    held.cursor = end;
    for (uint64_t n = first; n < held.cursor; n++) {
        if (!fabosd__uffd_event(&event, n))
            distrust_pieces();
        else if (event.change == FABOSD__UFFD_UNMAPPED)
            cut(event.start, event.end);
    }
    for (uint64_t n = first; n < held.cursor; n++) {
        if (!fabosd__uffd_event(&event, n))
            continue;
        if (event.change == FABOSD__UFFD_UNMAPPED)
            give_back_idle_pieces(event.start, event.end);
        else if (event.change == FABOSD__UFFD_MOVED)
            give_back_mappings(event.lane, event.moved_to,
                               event.moved_to + (event.end - event.start));
    }
}

void fabosd__held_forget(bool intact)
{
    if (intact)
        cut(0, UINTPTR_MAX);
    held = (struct record){.cursor = fabosd__uffd_generation / 2};
}
