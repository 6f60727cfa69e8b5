// Package cuda is the CUDA driver API, as far as oriel needs it, and NVML for listing GPUs.
//
// Both libraries are loaded when first wanted, so a binary needs neither to build nor to start.
// Without cgo, or off Linux, there are no devices.
//
// The driver keeps a current context for each thread, and goroutines move between threads.
// Every call therefore makes its context current and does its work in one step of C.
//
// No method returns while the GPU still uses memory that it was given, [Context.Stage] aside.
// So any stream may use any memory, and freed memory may be handed out again at once.
package cuda
