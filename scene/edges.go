package scene

import "github.com/oriel-hpc/oriel/internal/setting"

// Edges are drawn on a surface or a slice, as lines of the layer's width.
type Edges struct {
	// Angle, unless 0, keeps only the feature edges: where the surface ends, or bends by more degrees than this.
	Angle float64
	Color [3]float64
}

const (
	featureEdges        = "feature"
	defaultFeatureAngle = 30.0
)

func (l *LayerSettings) edges() *Edges {
	e := &Edges{Color: setting.Or(l.EdgeColor, [3]float64{0.1, 0.1, 0.12})}
	if l.Edges == featureEdges || l.Edges == "" && l.FeatureAngle != nil {
		e.Angle = setting.Or(l.FeatureAngle, defaultFeatureAngle)
	} else if l.Edges != Yes && (l.Edges != "" || l.EdgeColor == nil) {
		return nil
	}
	return e
}
