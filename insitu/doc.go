// Package insitu is oriel's side of the coupling to a running simulation. The simulation's side is the
// C library in the folder oriel, which is also its Go API.
//
// Every rank of the simulation listens, and keeps its copy of a wanted step until all clients have released it. A [Run] is one client:
// it holds one connection to the simulation's rank 0, for steering and for offers of steps. For each offer it
// reads every rank's manifest, which lists arrays but holds none, and works out what each executor needs.
// The executors then fetch exactly that from the ranks that have it, so no array passes through a rank 0.
// What they fetched takes the place of a file in package data.
package insitu
