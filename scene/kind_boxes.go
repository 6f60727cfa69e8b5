package scene

import "github.com/oriel-hpc/oriel/dataset"

// Boxes draws the edges of an adaptive grid's blocks. Its colours and its threshold go by their levels.
const Boxes Kind = "boxes"

var boxes = Definition{Kind: Boxes, Data: []dataset.Kind{dataset.KindAMR}, Field: FieldUnused, shade: unlit}
