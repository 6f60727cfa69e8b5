// Package session is the one path from a series of time steps to finished pictures, which every client takes.
//
// A [Series] says what the data is at each time step; it is a job's files, or a running [Simulation]. From there:
//
//	open      [Session.Acquire] gives an [OpenStep], which all who want that step share
//	complete  [Session.Complete] or [OpenStep.Complete] makes the choices that the settings leave open
//	load      [OpenStep.Shoot] gives a [Shot], and [Shot.Load] has the executors read what it needs
//	draw      [Shot.Draw]
//	annotate  [Shot.Annotate]
//
// A [Figure] takes the frames of a job along that path, each of which may have several panels.
// What becomes of a picture, and in which order the steps are drawn, is left to the client.
package session
