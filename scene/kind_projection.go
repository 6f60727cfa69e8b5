package scene

// Projection draws what each ray meets on its whole way through the data. It lies behind all other layers.
const Projection Kind = "projection"

// The values of a projection's [Layer.Method].
const (
	// Sum is the integral along the ray, in world units. Of particles it is their sum for each unit of area.
	Sum = "sum"
	// Mean is that integral over the length that the ray has in the data.
	Mean = "mean"
	// Max is the greatest value.
	Max = "max"
)

// Methods lists the ways to project. The first is the default.
var Methods = []string{Sum, Mean, Max}

var projection = Definition{
	Kind: Projection, Data: anyData, Field: FieldShapes,
	Keys: []string{"method"}, ImpliedBy: []string{"method"},
	Colormap: "viridis", shade: unlit,
}
