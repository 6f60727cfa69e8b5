/* The memory that holds a step. The first write to a page costs far more than copying it, so a slot is one mapping
 * that keeps its pages from step to step and as it grows, and the server touches them ahead where it can. */
#define _GNU_SOURCE
#include "gpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, PAGE = 4096, HUGE_PAGE = 2 << 20, BOOKKEEPING = sizeof(struct entry) + sizeof(struct position) };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void *remap(const struct slot *s, size_t capacity) {
#ifdef MREMAP_MAYMOVE
	if (s->bytes) return mremap(s->bytes, s->capacity, capacity, MREMAP_MAYMOVE);
#endif
	void *bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bytes != MAP_FAILED && s->bytes) {
		memcpy(bytes, s->bytes, least(s->used, s->capacity));
		munmap(s->bytes, s->capacity);
	}
	return bytes;
}

/* Only the simulation's thread maps and unmaps, since some MPIs hook those calls. */
static bool make_room(struct slot *s, size_t needed) {
	if (needed <= s->capacity) return true;
	size_t capacity = oriel_round_up(needed + needed / 8, HUGE_PAGE);
	void *bytes = remap(s, capacity);
	if (bytes == MAP_FAILED) return false;
#ifdef MADV_HUGEPAGE
	if (capacity > HUGE_PAGE) madvise(bytes, capacity, MADV_HUGEPAGE);
#endif
	s->bytes = bytes;
	s->capacity = capacity;
	return true;
}

static void unmap(struct slot *s) {
	if (s->bytes) munmap(s->bytes, s->capacity);
	s->bytes = NULL;
	s->capacity = s->touched = s->expected = 0;
}

/* Takes a slot back from the server, which breaks off whatever it is sending from it. */
static void claim(struct slot *s, int64_t serial) {
	s->claimed = true;
	pthread_mutex_lock(&s->lock);
	s->serial = serial;
	pthread_mutex_unlock(&s->lock);
	s->count = s->used = s->on_gpu = s->refusal = 0;
	oriel_clear_snapshots(s);
}

void oriel_open_slot(oriel *o) {
	claim(o->filling = &o->slots[o->decision.slot], o->decision.serial);
	o->newest_serial = o->decision.serial;
	o->pace.copying = 0;
	o->pace.cost[1] = o->pace.cost[0];
	o->pace.cost[0] = oriel_now() - o->pace.began;
}

/* Returns whether the step is copied, now that it has one more entry, whose bytes are counted. An optional step that
 * would have to wait for more than a few fresh pages is only measured. */
static bool admit_entry(oriel *o, struct slot *s) {
	size_t entry_room = s->room;
	if (s->used + s->on_gpu + (s->count + 1) * BOOKKEEPING > o->slot_limit)
		s->refusal = OVERFLOWED;
	else if (o->decision.rehearsal || (o->decision.optional && s->used > s->touched + HUGE_PAGE))
		s->refusal = UNREADY;
	else if (!oriel_grow(&s->entries, &entry_room, s->count, sizeof *s->entries) ||
	         !oriel_grow(&s->positions, &s->room, s->count, sizeof *s->positions) || !make_room(s, s->used + 1))
		s->refusal = OVERFLOWED;
	return !s->refusal;
}

/* Returns where the next entry's bytes go, or NULL if the step is not copied. */
char *oriel_reserve(oriel *o, size_t bytes) {
	struct slot *s = o->filling;
	size_t offset = oriel_round_up(s->used, CACHE_LINE);
	if (s->refusal == OVERFLOWED) return NULL;
	s->used = offset + bytes;
	if (!admit_entry(o, s)) return NULL;
	s->positions[s->count] = (struct position){NULL, offset};
	return s->bytes + offset;
}

/* Returns NULL, and counts nothing, if the GPU has no room. A step that is not copied has a position without a snapshot. */
struct position *oriel_reserve_on_gpu(oriel *o, struct gpu *g, size_t bytes) {
	static struct position nowhere;
	struct slot *s = o->filling;
	struct position p;
	if (s->refusal == OVERFLOWED) return &nowhere;
	if (!(p.snapshot = oriel_snapshot_room(o, g, bytes, &p.offset))) return NULL;
	s->on_gpu += bytes;
	if (!admit_entry(o, s)) return &nowhere;
	s->positions[s->count] = p;
	return &s->positions[s->count];
}

/* The next step is expected to be a little larger, as particles come and go. */
void oriel_close_slot(oriel *o) {
	struct slot *s = o->filling;
	o->filling = NULL;
	if (!s->refusal && s->used > s->touched) s->touched = s->used;
	if (s->refusal == UNREADY && !make_room(s, s->used)) s->refusal = OVERFLOWED;
	s->expected = least(s->used + s->used / 16, o->slot_limit);
	if (s->refusal == OVERFLOWED) {
		unmap(s);
		oriel_clear_snapshots(s);
		s->on_gpu = 0;
	} else if (!make_room(s, s->expected)) {
		s->expected = s->used;
	}
	oriel_free_unused_snapshots(o, s);
	o->step_bytes = s->expected + s->on_gpu;
	s->claimed = false;
}

/* Touches some of the pages that a slot is expected to need. Returns false once there are none. */
bool oriel_touch_ahead(struct slot *s) {
	if (s->claimed) return false; /* as is a slot that has never been filled */
	pthread_mutex_lock(&s->lock);
	bool more = !s->claimed && s->touched < s->expected;
	if (more) {
		size_t end = least(s->touched + HUGE_PAGE, s->expected);
		for (size_t at = oriel_round_up(s->touched, PAGE); at < end; at += PAGE) s->bytes[at] = 0;
		s->touched = end;
	}
	pthread_mutex_unlock(&s->lock);
	return more;
}

/* Returns the bits of the slots that this rank has no room for, if steps stay as large as the latest. */
uint64_t oriel_slots_beyond_budget(const oriel *o) {
	size_t count = OFFERS * o->slot_limit / (o->step_bytes ? o->step_bytes : 1);
	return count >= SLOTS ? 0 : UINT64_MAX << (count < OFFERS ? OFFERS : count);
}

void oriel_empty_slots(oriel *o, uint64_t kept) {
	for (struct slot *s = o->slots; s < o->slots + SLOTS; s++) {
		if (!(s->bytes || s->snapshots) || (kept >> (s - o->slots) & 1)) continue;
		claim(s, 0);
		unmap(s);
		oriel_free_unused_snapshots(o, s);
	}
}

void oriel_free_slots(oriel *o) {
	oriel_empty_slots(o, 0);
	for (struct slot *s = o->slots; s < o->slots + SLOTS; s++) {
		free(s->entries);
		free(s->positions);
		pthread_mutex_destroy(&s->lock);
	}
}
