// Counts the time for which a thread asks to sleep. The kernel could not tell that from waiting for a GPU or a disk, which is work.
#include "recorder.h"

#include <dlfcn.h>

static __thread int64_t asleep __attribute__((tls_model("initial-exec")));

int64_t time_asleep(void) { return asleep; }

// Each function, and whether a call with the arguments a and b only sleeps. Like MPI's, all arguments are machine words.
#define SLEEPS(X) \
	X(sleep, true) X(usleep, true) X(nanosleep, true) X(clock_nanosleep, true) X(thrd_sleep, true) \
	X(select, (int)a == 0) X(poll, b == 0)

// Another library's constructor may sleep before ours has run.
#define WRAP(name, only_sleeps) \
	static word (*next_##name)(word, word, word, word, word); \
	__attribute__((constructor)) static void link_##name(void) { next_##name = dlsym(RTLD_NEXT, #name); } \
	__attribute__((visibility("default"))) word timed_##name(word, word, word, word, word) __asm__(#name); \
	word timed_##name(word a, word b, word c, word d, word e) { \
		if (!next_##name) link_##name(); \
		if (!(only_sleeps)) return next_##name(a, b, c, d, e); \
		int64_t before = asleep - now(); \
		word result = next_##name(a, b, c, d, e); \
		asleep = before + now(); \
		return result; \
	}
SLEEPS(WRAP)
