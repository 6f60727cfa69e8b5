// composite/loops.go, merge.go and finish.go, on dense tiles. The arithmetic is the same, and so are the bits.
#pragma once
#include "common.cuh"

#define OPAQUE 0xffffu
#define FAINT 1024u

DEVICE unsigned short blend(unsigned front, unsigned back, unsigned alpha) {
	return atMost(front + back - ((back * alpha + 0x8000) >> 16), OPAQUE);
}

// Lays the tiles, of which the first is in front, over a pixel.
DEVICE Pixel overAll(const Tiles &tiles, int x, int y, Pixel under) {
	for (int i = tiles.count - 1; i >= 0; i--) {
		if (!contains(tiles.each[i].rect, x, y)) continue;
		const Pixel f = pixelAt<Pixel>(tiles.each[i], x, y);
		under = {blend(f.r, under.r, f.a), blend(f.g, under.g, f.a), blend(f.b, under.b, f.a), blend(f.a, under.a, f.a)};
	}
	return under;
}

DEVICE Hit nearestOf(const Tiles &tiles, int x, int y) {
	Hit kept = noHit();
	for (int i = 0; i < tiles.count; i++)
		if (contains(tiles.each[i].rect, x, y)) keepNearer(kept, pixelAt<Hit>(tiles.each[i], x, y));
	return kept;
}

DEVICE void blendPixel(const MergeParams &p, int x, int y) { pixelAt<Pixel>(p.dst, x, y) = overAll(p.tiles, x, y, {}); }
DEVICE void hitPixel(const MergeParams &p, int x, int y) { pixelAt<Hit>(p.dst, x, y) = nearestOf(p.tiles, x, y); }

DEVICE void depthPixel(const MergeParams &p, int x, int y) { pixelAt<float>(p.dst, x, y) = nearestDepth(p.tiles, x, y); }

DEVICE Pixel composite(const FinishParams &p, int x, int y) {
	Hit hit = nearestOf(p.opaque, x, y);
	Pixel under = p.background;
	if (hit.depth < INF) {
		under.r = (hit.color & 0xff) * 0x101, under.g = (hit.color >> 8 & 0xff) * 0x101;
		under.b = (hit.color >> 16 & 0xff) * 0x101, under.a = OPAQUE;
	}
	return overAll(p.blended, x, y, under);
}

DEVICE unsigned narrow(unsigned channel) {
	unsigned t = atMost(channel + 128, OPAQUE);
	return (t - (t >> 8)) >> 8;
}

DEVICE void finishPixel(const FinishParams &p, int x, int y) {
	unsigned c[4] = {}, count = p.samples * p.samples;
	for (int j = 0; j < p.samples; j++)
		for (int i = 0; i < p.samples; i++) {
			Pixel s = composite(p, x * p.samples + i, y * p.samples + j);
			c[0] += s.r, c[1] += s.g, c[2] += s.b, c[3] += s.a;
		}
	if (count > 1) UNROLL for (int i = 0; i < 4; i++) c[i] = (c[i] + count / 2) / count;
	if (p.background.a != OPAQUE && c[3] != OPAQUE) {
		UNROLL for (int i = 0; i < 3; i++) c[i] = atMost(c[i] * OPAQUE / atLeast(c[3], FAINT), OPAQUE);
	}
	pixelAt<unsigned>(p.dst, x, y) = narrow(c[0]) | narrow(c[1]) << 8 | narrow(c[2]) << 16 | narrow(c[3]) << 24;
}

// The place of a pixel in the planes of an image of runs, or -1.
DEVICE int placeOf(const UnpackParams &p, int x, int y) {
	int begun = 0; // runs that begin at or before the pixel
	for (int most = p.runCount; begun < most;) {
		int middle = begun + (most - begun) / 2;
		const Run run = p.runs[middle];
		if (run.y < y || (run.y == y && run.x0 <= x)) begun = middle + 1;
		else most = middle;
	}
	if (begun == 0) return -1;
	const Run run = p.runs[begun - 1];
	return run.y == y && x < run.x1 ? run.at - p.runs[0].at + x - run.x0 : -1;
}

DEVICE void unpackPixel(const UnpackParams &p, int x, int y) {
	int at = placeOf(p, x, y);
	if (p.dst.pixelBytes == sizeof(Pixel)) pixelAt<Pixel>(p.dst, x, y) = at < 0 ? Pixel{} : p.blended[at];
	else pixelAt<Hit>(p.dst, x, y) = at < 0 ? noHit() : Hit{p.depth[at], p.color[at], p.id[at]};
}

KERNEL(mergeBlended, MergeParams, blendPixel)
KERNEL(mergeHits, MergeParams, hitPixel)
KERNEL(mergeDepths, MergeParams, depthPixel)
KERNEL(finish, FinishParams, finishPixel)
KERNEL(unpack, UnpackParams, unpackPixel)
