// Package bench measures the runtime, the renderer and the compositor, as their peers in peers/ are measured.
package bench
