// Package composite merges partial images: by depth when they are opaque, and
// by blending in visibility order when they are not.
//
// An [Image] holds active pixels only. [Pack] makes one from what a kernel
// drew, [Loops.Merge] combines several, and [Loops.Finish] turns the last ones into
// 8-bit rows over a background. The loops underneath use integer arithmetic and
// comparisons alone, so every back end gives the same bits.
package composite
