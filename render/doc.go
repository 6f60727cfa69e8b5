// Package render turns patches into pixels.
//
// A [Renderer] opens one [Step] of data at a time, and a Step draws any [Scene]. Rendering is sort-last: each
// executor draws the patches that package data has given it, and package swap composites what they drew. The picture
// does not depend on the executors, the patches or the budget: bit for bit where it is opaque, and within 1/255 where
// it is blended.
//
// Rank 0 turns a scene's layers into plans, which are plain data. A frame is one replay of a recorded graph with
// those plans and the view as its parameters. Executors cache what they build from a plan for as long as it is in use.
//
// Package auto chooses a scene from the data, and docs/rendering.md follows a frame through the files.
package render
