/* Packing an array on its GPU. The driver's own copies take neither negative strides nor more than two, and are slow
 * where runs are short, so the library has a kernel. It is PTX, which the driver compiles when it is first needed. */
#include "gpu.h"

enum { THREADS = 128, LOOPS = 5, WIDEST = 16 };

/* The kernel's parameter. Thread n moves the unit first + n of a walk, whose innermost loop is the run. */
struct gathering {
	uint64_t to, from;
	int64_t first, units, unit_bytes;
	struct {
		int64_t count, stride;
	} loops[LOOPS];
};

/* from += index % count * stride, and index /= count, for the loop that is so far into the parameter. */
#define LOOP(count, stride) \
	"ld.param.u64 %count, [p+" #count "];\n" \
	"ld.param.u64 %stride, [p+" #stride "];\n" \
	"div.u64 %outer, %index, %count;\n" \
	"mul.lo.u64 %count, %outer, %count;\n" \
	"sub.u64 %index, %index, %count;\n" \
	"mad.lo.u64 %from, %index, %stride, %from;\n" \
	"mov.u64 %index, %outer;\n"

#define MOVE(bytes, type, registers) \
	"setp.eq.u64 %is, %unit, " #bytes ";\n" \
	"@%is ld.global." type " " registers ", [%from];\n" \
	"@%is st.global." type " [%to], " registers ";\n"

static const char KERNEL[] =
	"\n.version 6.0\n.target sm_50\n.address_size 64\n"
	".visible .entry gather(\n.param .align 8 .b8 p[120]\n)\n{\n"
	".reg .pred %is;\n"
	".reg .u32 %block, %thread;\n"
	".reg .u64 %n, %to, %from, %index, %outer, %count, %stride, %unit, %low, %high;\n"
	"mov.u32 %block, %ctaid.x;\n"
	"mov.u32 %thread, %tid.x;\n"
	"mul.wide.u32 %n, %block, 128;\n"
	"cvt.u64.u32 %index, %thread;\n"
	"add.u64 %n, %n, %index;\n"
	"ld.param.u64 %count, [p+24];\n"
	"setp.ge.u64 %is, %n, %count;\n"
	"@%is ret;\n"
	"ld.param.u64 %to, [p];\n"
	"ld.param.u64 %from, [p+8];\n"
	"ld.param.u64 %index, [p+16];\n"
	"ld.param.u64 %unit, [p+32];\n"
	"mad.lo.u64 %to, %n, %unit, %to;\n"
	"add.u64 %index, %index, %n;\n"
	LOOP(40, 48) LOOP(56, 64) LOOP(72, 80) LOOP(88, 96)
	"ld.param.u64 %stride, [p+112];\n"
	"mad.lo.u64 %from, %index, %stride, %from;\n"
	"cvta.to.global.u64 %to, %to;\n"
	"cvta.to.global.u64 %from, %from;\n"
	MOVE(1, "u8", "%low") MOVE(2, "u16", "%low") MOVE(4, "u32", "%low") MOVE(8, "u64", "%low") MOVE(16, "v2.u64", "{%low, %high}")
	"ret;\n}\n";

_Static_assert(sizeof(struct gathering) == 120, "as in the kernel");

static CUresult launch(struct gpu *g, const struct walk *w, CUdeviceptr to, const char *from, int64_t first, int64_t bytes) {
	if (!g->module) TRY(oriel_driver.cuModuleLoadData(&g->module, KERNEL));
	if (!g->gather) TRY(oriel_driver.cuModuleGetFunction(&g->gather, g->module, "gather"));
	uint64_t bits = WIDEST | to | (uintptr_t)from | (uint64_t)w->run;
	for (int i = 0; i < LOOPS - 1; i++) bits |= (uint64_t)w->stride[i];
	int64_t unit = (int64_t)(bits & -bits); /* the widest to which every run is aligned */
	struct gathering p = {to, (uintptr_t)from, first / unit, bytes / unit, unit, {{w->run / unit, unit}}};
	for (int i = 1; i < LOOPS; i++) p.loops[i].count = w->count[i - 1], p.loops[i].stride = w->stride[i - 1];
	unsigned blocks = (unsigned)((p.units + THREADS - 1) / THREADS);
	return oriel_driver.cuLaunchKernel(g->gather, blocks, 1, 1, THREADS, 1, 1, 0, g->simulation.stream, (void *[]){&p}, NULL);
}

/* Packs some bytes of a walk, from a multiple of WIDEST on, and waits until that is done. */
CUresult oriel_gather(struct gpu *g, const struct walk *w, CUdeviceptr to, const char *from, int64_t first, int64_t bytes) {
	if (oriel_walk_bytes(w) == w->run)
		TRY(oriel_driver.cuMemcpyDtoDAsync(to, (uintptr_t)from + (uint64_t)first, (size_t)bytes, g->simulation.stream));
	else
		TRY(launch(g, w, to, from, first, bytes));
	return oriel_driver.cuStreamSynchronize(g->simulation.stream);
}
