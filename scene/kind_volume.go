package scene

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Volume draws a field as glowing fog.
const Volume Kind = "volume"

var volume = Definition{
	Kind: Volume, Data: withCells, Field: FieldShapes,
	Keys: []string{"extinction", "opacity", "step"},
	// A transfer function that the user has written reaches the picture as it is.
	shade: func(l *LayerSettings) bool { return l.Colors == nil && l.Extinction == nil },
	checkComplete: func(l *Layer, c *setting.Checker) {
		c.Require(len(l.Extinction) > 0, "extinction", "it needs at least one point")
	},
	checkFields: func(l *Layer, c *setting.Checker, data dataset.Kind, on func(Field) dataset.Association) {
		if l.Threshold == nil || data == dataset.KindMesh {
			return
		}
		shown, tested := on(l.Field), on(l.Threshold.Field)
		c.Require(shown == "" || tested == "" || shown == tested, "threshold_field",
			"%q is on %ss and the layer's field on %ss; a volume needs both on the same", l.Threshold.Field, tested, shown)
	},
}
