// Finds the address in the program from which a call came, past the bindings and wrappers that it went through.
//
// Unwinding the stack takes microseconds, so it is done once for each path. After that it is known where on the stack
// each binding keeps its own return address.
#include "recorder.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { MOST_FRAMES = 10, MOST_OWN_FRAMES = 8, FEWEST_SLOTS = 256, MOST_STEPS = 1 << 14 };

// What is known of a return address, if not the number of its definition.
static const word UNKNOWN = 0, ON_THE_WAY = UINTPTR_MAX;

static inline struct memo_slot *slot_for(const struct memo *m, word a, word b) {
	size_t i = (a + (b << 20)) * 0x9e3779b97f4a7c15u >> 32;
	while (m->slots[i &= m->size - 1].value && (m->slots[i].a != a || m->slots[i].b != b)) i++;
	return &m->slots[i];
}

static inline word recall(const struct memo *m, word a, word b) { return m->size ? slot_for(m, a, b)->value : UNKNOWN; }

static void forget(struct memo *m) {
	free(m->slots);
	*m = (struct memo){0};
}

static word remember(struct memo *m, word a, word b, word value) {
	if (4 * m->count >= m->size) {
		struct memo old = *m;
		m->size = old.size ? 2 * old.size : FEWEST_SLOTS;
		m->slots = memset(resize(NULL, m->size * sizeof *m->slots), 0, m->size * sizeof *m->slots);
		for (size_t i = 0; i < old.size; i++)
			if (old.slots[i].value) *slot_for(m, old.slots[i].a, old.slots[i].b) = old.slots[i];
		free(old.slots);
	}
	struct memo_slot *slot = slot_for(m, a, b);
	m->count += !slot->value;
	*slot = (struct memo_slot){a, b, value};
	return value;
}

// Tells whether a return address is in a wrapper of the function, or in any part of a binding if those count.
static bool is_on_the_way(word address, const char *function, bool bindings_count) {
	const struct module *m = module_at(address - 1);
	return m && ((bindings_count && m->is_binding) || is_in_wrapper(m, address - 1, function));
}

// The frames above the recorder's, innermost first.
struct stack {
	int count, skipped;
	word addresses[MOST_FRAMES];
	word tops[MOST_FRAMES]; // the stack pointer when each made its call
};

static struct {
	__typeof__(_Unwind_Backtrace) *backtrace;
	__typeof__(_Unwind_GetIP) *address;
	__typeof__(_Unwind_GetCFA) *top;
} unwinder;

// It is loaded late, so that a program that brings its own, newer copy has loaded that first.
static bool load_unwinder(void) {
	if (__atomic_load_n(&unwinder.backtrace, __ATOMIC_ACQUIRE)) return true;
	void *library = dlopen("libgcc_s.so.1", RTLD_LAZY);
	if (!library || !(unwinder.address = dlsym(library, "_Unwind_GetIP")) || !(unwinder.top = dlsym(library, "_Unwind_GetCFA"))) return false;
	__atomic_store_n(&unwinder.backtrace, dlsym(library, "_Unwind_Backtrace"), __ATOMIC_RELEASE);
	return unwinder.backtrace;
}

// On entry the stack has the address of its first frame.
static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *data) {
	struct stack *s = data;
	word address = unwinder.address(frame);
	if (!s->count && address != s->addresses[0]) return ++s->skipped < MOST_OWN_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
	if (address) s->addresses[s->count] = address, s->tops[s->count++] = unwinder.top(frame);
	return s->count < MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Returns how many frames lie between the recorder and the program. Bindings and wrappers may call through helpers of
// any name, so all within the outermost of them count.
static int count_between(const struct stack *s, const char *function) {
	int between = 0;
	for (int i = 0; i < s->count - 1; i++)
		if (is_on_the_way(s->addresses[i], function, i == between)) between = i + 1;
	return between;
}

static uint32_t define_caller(struct writer *w, const struct function *f, word address) {
	struct callers *c = &w->callers;
	word number = recall(&c->numbers, address, (word)f);
	if (number != UNKNOWN && number != ON_THE_WAY) return number;
	const struct module *m = module_at(address - 1);
	word module = m ? recall(&c->numbers, (word)m, 0) : 0;
	if (m && !module) module = remember(&c->numbers, (word)m, 0, define_module(w, m));
	return remember(&c->numbers, address, (word)f, define_function(w, f->name, module, m ? address - 1 - m->bias : 0));
}

// A step leads from a return address, at a place on the stack, to the place of the next. It holds only for that very
// place, because a frame's size may vary. On other processors than x86 those places are not known, and no step is kept.
static void remember_step(struct callers *c, const struct stack *s, int frame, word place) {
#ifdef __x86_64__
	const word *next = (word *)s->tops[frame + 1] - 1;
	if (c->steps.count >= MOST_STEPS) forget(&c->steps);
	if (*next == s->addresses[frame + 1]) remember(&c->steps, s->addresses[frame], frame ? s->tops[frame] - sizeof *next : place, (word)next);
#else
	(void)c, (void)s, (void)frame, (void)place;
#endif
}

static __attribute__((noinline)) uint32_t learn_caller(struct writer *w, const struct function *f, const struct origin *o) {
	struct stack s = {.addresses = {o->address}};
	bool is_direct = !o->by_profiling_name && !is_on_the_way(o->address, f->name, true);
	if (!is_direct && load_unwinder()) unwinder.backtrace(take_frame, &s);
	// Where no steps are kept this runs for every call, and asking for the frames' names would be slow.
	int between = 0;
	while (between < s.count - 1 && recall(&w->callers.numbers, s.addresses[between], (word)f) == ON_THE_WAY) between++;
	if (recall(&w->callers.numbers, s.addresses[between], (word)f) == UNKNOWN) between = count_between(&s, f->name);
	for (int i = 0; i < between; i++) {
		remember(&w->callers.numbers, s.addresses[i], (word)f, ON_THE_WAY);
		remember_step(&w->callers, &s, i, (word)o);
	}
	return define_caller(w, f, s.addresses[between]);
}

uint32_t number_caller(struct writer *w, const struct function *f, const struct origin *o) {
	struct callers *c = &w->callers;
	uint64_t unloaded = __atomic_load_n(&unloads, __ATOMIC_RELAXED);
	if (c->unloads != unloaded) forget(&c->numbers), forget(&c->steps), c->unloads = unloaded;
	word address = o->address, place = (word)o, number;
	while ((number = recall(&c->numbers, address, (word)f)) == ON_THE_WAY && (place = recall(&c->steps, address, place))) address = *(word *)place;
	return number == UNKNOWN || number == ON_THE_WAY ? learn_caller(w, f, o) : number;
}
