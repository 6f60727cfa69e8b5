// Reading the clock is half the cost of recording a call. So where calls follow closely, the processor's counter
// carries the last reading forward, for so short a time that an error in its rate is below a nanosecond or two.
#include "recorder.h"

#include <stdio.h>
#include <string.h>

// In ticks of the counter, which are about a third of a nanosecond.
enum { CARRIED = 1 << 16, UNDISTURBED = 1 << 10, CALIBRATED = 1 << 25 };

static inline uint64_t read_counter(void) {
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

// The kernel takes its own time from the counter only if that runs steadily, and alike on all cores.
void start_timer(struct timer *t) {
	char source[8] = "";
	FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
	t->may_count = file && fgets(source, sizeof source, file) && !strcmp(source, "tsc\n");
	if (file) fclose(file);
}

static int64_t take_reading(struct timer *t) {
	uint64_t before = read_counter();
	int64_t time = now();
	uint64_t taken = read_counter() - before;
	if (taken > UNDISTURBED) return time;
	t->reading = (struct reading){before + taken / 2, time};
	uint64_t ticks = t->reading.count - t->calibration.count;
	if (ticks < CALIBRATED) return time;
	if (t->calibration.count) t->tick = 0x1p32 * (time - t->calibration.time) / ticks;
	t->calibration = t->reading;
	return time;
}

int64_t read_timer(struct timer *t) {
	if (!t->may_count) return now();
	uint64_t ticks = read_counter() - t->reading.count;
	int64_t time = t->tick && ticks < CARRIED ? t->reading.time + (int64_t)(ticks * t->tick >> 32) : take_reading(t);
	return t->latest = time > t->latest ? time : t->latest;
}
