// Package data spreads data sets over the executors, and computes on them there.
//
// A [Step] is one time step of some data sets, each from a file or from a [Provider]. An executor has a [Part] of
// each, which it takes as patches: a box of a grid ([GridPatch]), some runs of particles ([PointPatch]), or a compact
// set of a mesh's cells with their ghosts ([MeshPatch]). Patches are read when first wanted, and stay in a [Cache]
// until the step closes or the budget evicts them. [Stream] passes through more of them than fit.
//
// A [Reduction] asks every part a question, and merges the answers up a tree. No result depends on the number of
// executors, on the patches or on the budget.
package data
