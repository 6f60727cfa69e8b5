// sheets/blend.go: a pixel's sheets in a sorted list, blended one by one.
#pragma once
#include "pile.cuh"

#define DARKEST (1.0f / 4096)

DEVICE unsigned pixelCode(int x, int y) { return (unsigned)y << 16 | x; }

// The index of the first sheet that is in a pixel or after it.
DEVICE unsigned findSheets(const SheetList &list, unsigned pixel) {
	unsigned first = 0;
	for (unsigned end = list.count; first < end;) {
		const unsigned middle = first + (end - first) / 2;
		if (list.sheets[middle].place >> 32 < pixel) first = middle + 1;
		else end = middle;
	}
	return first;
}

struct Veil {
	float depth = -INF, passed = 1, color[3] = {};
};

struct Veils {
	const SheetList &list;
	unsigned pixel, at = findSheets(list, pixel);

	METHOD bool repeats(const Sheet &sheet) const {
		for (unsigned i = at; i > 0 && sheet.place - list.sheets[i - 1].place <= DOUBT; i--)
			if (list.sheets[i - 1].look >> 56 == sheet.look >> 56) return list.opacities[sheet.look >> 56] >= 0;
		return false;
	}

	// Puts the next sheet that counts behind a veil, and reports whether there is one.
	METHOD bool add(Veil &v) {
		for (; at < list.count && v.passed >= DARKEST; at++) {
			const Sheet sheet = list.sheets[at];
			if (sheet.place >> 32 != pixel) break;
			if (repeats(sheet)) continue;
			const float opacity = opacityOf(list.opacities, sheet.look >> 56, sheet.look >> 24), weight = v.passed * opacity * (1.0f / 255);
			UNROLL for (int c = 0; c < 3; c++) v.color[c] += weight * (float)((unsigned)sheet.look >> 8 * c & 255);
			v.depth = __uint_as_float(sheet.place), v.passed *= 1 - opacity, at++;
			return true;
		}
		return false;
	}
};
