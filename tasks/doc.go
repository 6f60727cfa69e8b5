// Package tasks runs a script's Python functions as promise tasks. python/oriel/tasks.py is its client.
//
// On rank 0, a [Session] holds one script's promises, and turns its calls into the runtime's. On an executor, the
// action of call.go hands each task to that script's worker: a Python process, python/oriel/_worker.py, which is started
// when it is first needed and again whenever it is lost. The two talk over a socket pair, so no other process can
// reach a worker. Nothing here looks inside a pickle.
package tasks
