package server

import (
	"github.com/oriel-hpc/oriel/internal/rpc"
	"github.com/oriel-hpc/oriel/tasks"
)

// methods are all that a client can call. A change that an older Python package would misread needs a new [rpc.Version].
var methods = map[string]rpc.Method[*Client]{
	"hello":   rpc.JSON((*Client).hello),
	"release": rpc.JSON((*Client).release),

	"tasks.setting": ofTasks((*tasks.Session).SetSetting),
	"tasks.draft":   ofTasks((*tasks.Session).Draft),
	"tasks.put":     ofTasks((*tasks.Session).Put),
	"tasks.exec":    ofTasks((*tasks.Session).Exec),
	"tasks.any":     ofTasks((*tasks.Session).Any),
	"tasks.get":     ofTasks((*tasks.Session).Get),
	"tasks.states":  ofTasks((*tasks.Session).States),
	"tasks.cancel":  ofTasks((*tasks.Session).Cancel),
	"tasks.abandon": ofTasks((*tasks.Session).Abandon),
	"tasks.release": ofTasks((*tasks.Session).Release),
	"tasks.pace":    ofTasks((*tasks.Session).Pace),
	"tasks.output":  ofTasks((*tasks.Session).Output),

	"patches.open":  rpc.JSON((*Client).openPatches),
	"patches.read":  (*Client).readPatch,
	"patches.store": rpc.JSON((*Client).storePatches),

	"can_read": rpc.JSON((*Client).canRead),
	"lend":     (*Client).lend,
	"load":     rpc.JSON((*Client).load),
	"info":     rpc.JSON((*Client).info),

	"render":  rpc.JSON((*Client).render),
	"encode":  rpc.JSON((*Client).encodePage),
	"run":     rpc.JSON((*Client).run),
	"table":   rpc.JSON((*Client).table),
	"extract": rpc.JSON((*Client).extract),
	"fetch":   rpc.JSON((*Client).fetch),
	"read":    rpc.JSON((*Client).read),

	"view":           rpc.JSON((*Client).view),
	"view.from_page": (*Client).fromPage,
	"view.to_page":   rpc.JSON((*Client).toPage),

	"live.attach":      rpc.JSON((*Client).attach),
	"live.status":      rpc.JSON((*Client).status),
	"live.set":         rpc.JSON((*Client).set),
	"live.pace":        rpc.JSON((*Client).pace),
	"live.scalars":     rpc.JSON((*Client).scalars),
	"live.history":     rpc.JSON((*Client).history),
	"live.next_step":   rpc.JSON((*Client).nextStep),
	"live.subscribe":   rpc.JSON((*Client).subscribe),
	"live.subscribed":  rpc.JSON((*Client).subscribed),
	"live.unsubscribe": (*Client).unsubscribe,
}
