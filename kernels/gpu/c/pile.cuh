// sheets/collector.go: the sheets that a tile has gathered. Each pixel keeps its own in a chain from back to front,
// which only its thread touches. Rays meet sheets mostly from the front, so a new one seldom has far to go.
#pragma once
#include "common.cuh"

// Depths that are so few float32 values apart count as level.
enum { DOUBT = 8 };

// A link names the one in front of it in its low bits. COUNTED says that it adds to the chain's thickness.
enum : unsigned { NO_LINK = 0x7fffffff, COUNTED = 0x80000000 };

// Optical thickness is in 65536ths. Behind this much, less than 1/4096 of the light gets through, with a margin.
enum : unsigned { HIDING = 550000 };

struct alignas(16) Chain {
	float limit; // nothing shows behind this depth
	unsigned last, count, thickness;
};

DEVICE float opacityOf(Ptr<float> opacities, unsigned layer, unsigned id) {
	const float opacity = opacities[layer];
	return opacity < 0 ? __uint_as_float(id) : opacity;
}

// A little less than a sheet's optical thickness, so that none is dropped that could show.
DEVICE unsigned thicknessOf(const Pile &pile, const Link &link) {
	const float o = opacityOf(pile.opacities, link.color >> 24, link.id);
	return link.before & COUNTED ? (unsigned)(65536 * o * (1 + o * (0.5f + o * 0.33f))) : 0;
}

// Adds a sheet to a pixel unless it has just that one, and returns the pixel's limit. If the pile is full, the
// limit is 0, which ends the ray; the host then sees that from the counts, and draws again with more room.
DEVICE float addSheet(const Pile &pile, const Tile &chains, int x, int y, const Hit &sheet) {
	Chain chain = pixelAt<Chain>(chains, x, y);
	unsigned behind = NO_LINK, before = chain.last, counted = COUNTED;
	for (unsigned at = chain.last; at != NO_LINK;) {
		const Link link = pile.links[at];
		const int gap = __float_as_uint(sheet.depth) - __float_as_uint(link.depth);
		if (gap > DOUBT) break;
		if (gap == 0 && link.color == sheet.color && link.id == sheet.id) return chain.limit;
		if (gap >= -DOUBT && link.color >> 24 == sheet.color >> 24) counted = 0; // it may be one crossing found twice
		if (gap < 0 || (gap == 0 && precedence(sheet) < precedence({link.depth, link.color, link.id}))) behind = at, before = link.before & NO_LINK;
		at = link.before & NO_LINK;
	}
	// Pixels take turns among many counters, so that few threads wait for one, and all fill alike.
	const unsigned shard = (unsigned)((y - chains.rect.y0) * (chains.rect.x1 - chains.rect.x0) + x - chains.rect.x0) % pile.shards;
	const unsigned taken = atomicAdd(&pile.taken[shard], 1u), own = taken * pile.shards + shard;
	if (taken >= pile.perShard) return 0;
	const Link added = {sheet.depth, sheet.color, sheet.id, before | counted};
	pile.links[own] = added;
	if (behind == NO_LINK) chain.last = own;
	else pile.links[behind].before = (pile.links[behind].before & COUNTED) | own;
	chain.count++, chain.thickness += thicknessOf(pile, added);
	while (chain.thickness >= HIDING) {
		const Link last = pile.links[chain.last];
		const unsigned without = chain.thickness - thicknessOf(pile, last);
		chain.limit = last.depth;
		if (without < HIDING) break;
		chain.last = last.before & NO_LINK, chain.count--, chain.thickness = without;
	}
	pixelAt<Chain>(chains, x, y) = chain;
	return chain.limit;
}
