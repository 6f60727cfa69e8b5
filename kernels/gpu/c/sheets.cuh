// Between the chains of pile.cuh, in which sheets are gathered, and the sorted lists of sheets.List, in which they travel.
#pragma once
#include "veils.cuh"

DEVICE void beginChain(const BeginParams &p, int x, int y) {
	const unsigned justBehind = atMost(__float_as_uint(nearestDepth(p.opaque, x, y)) + DOUBT, __float_as_uint(INF));
	pixelAt<Chain>(p.dst, x, y) = {__uint_as_float(justBehind), NO_LINK, 0, 0};
}

DEVICE void addList(const AddParams &p, int x, int y) {
	const unsigned pixel = pixelCode(x, y);
	float limit = pixelAt<Chain>(p.dst, x, y).limit;
	for (unsigned at = findSheets(p.list, pixel); at < p.list.count; at++) {
		const Sheet sheet = p.list.sheets[at];
		const Hit hit = {__uint_as_float(sheet.place), (unsigned)(sheet.look >> 56) << 24 | ((unsigned)sheet.look & 0xffffff), (unsigned)(sheet.look >> 24)};
		if (sheet.place >> 32 != pixel || hit.depth > limit) return;
		limit = addSheet(p.pile, p.dst, x, y, hit);
	}
}

// The sheets in a row of chains, from the start of a run up to a column.
DEVICE unsigned countInRun(const Tile &chains, int run, int end, int y) {
	unsigned count = 0;
	ROLLED for (int x = chains.rect.x0 + run * RUN_LENGTH; x < end; x++) count += pixelAt<Chain>(chains, x, y).count;
	return count;
}

DEVICE void countRun(const CountParams &p, int run, int y) {
	pixelAt<unsigned>(p.dst, run, y) = countInRun(p.chains, run, atMost(p.chains.rect.x0 + (run + 1) * RUN_LENGTH, p.chains.rect.x1), y);
}

DEVICE void listChain(const ListParams &p, int x, int y) {
	const Chain chain = pixelAt<Chain>(p.dst, x, y);
	if (chain.count == 0) return;
	const int run = (x - p.dst.rect.x0) / RUN_LENGTH;
	unsigned end = pixelAt<unsigned>(p.starts, run, y) + countInRun(p.dst, run, x + 1, y);
	for (unsigned at = chain.last; at != NO_LINK;) {
		const Link link = p.links[at];
		p.sheets[--end] = {(unsigned long long)pixelCode(x, y) << 32 | __float_as_uint(link.depth), precedence({link.depth, link.color, link.id})};
		at = link.before & NO_LINK;
	}
}

DEVICE unsigned short sheetLevel(float x) { return (int)(atMost(x, 1.0f) * 65535 + 0.5f); }

DEVICE void flattenPixel(const FlattenParams &p, int x, int y) {
	Veil v;
	for (Veils veils = {p.list, pixelCode(x, y)}; veils.add(v);) {}
	pixelAt<Pixel>(p.dst, x, y) = {sheetLevel(v.color[0]), sheetLevel(v.color[1]), sheetLevel(v.color[2]), sheetLevel(1 - v.passed)};
}

KERNEL(beginChains, BeginParams, beginChain)
KERNEL(addSheets, AddParams, addList)
KERNEL(countSheets, CountParams, countRun)
KERNEL(listSheets, ListParams, listChain)
KERNEL(flattenSheets, FlattenParams, flattenPixel)
