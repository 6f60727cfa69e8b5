package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// postponeFirstCollection lets the heap reach 28 MiB before the collector first runs, unless the user has tuned that.
// Many commands have ended by then, and would else spend a tenth of their time on collecting a few megabytes.
func postponeFirstCollection() {
	const percent = 700 // of the least heap, which is 4 MiB
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new(*int), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(percent))
	}
}
