package server

import "github.com/oriel-hpc/oriel/internal/rpc"

// methods are all that a client can call. A change that an older Python package would misread needs a new [rpc.Version].
var methods = map[string]rpc.Method[*Client]{
	"hello":   rpc.JSON((*Client).hello),
	"release": rpc.JSON((*Client).release),
}
