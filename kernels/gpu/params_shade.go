package gpu

import "github.com/oriel-hpc/oriel/kernels/shade"

// This file is params.go for the kernels of occlusion and shadows.

type mapParams struct {
	target
	opaque                tiles
	shadows, orthographic bool
}

// relief is a picture's heights, with a margin on all sides.
type relief struct {
	heights                             tile
	perPixel, perspective, orthographic float32
}

type lightParams struct {
	target
	relief                relief
	surroundings, shadows ptr[float32]
	horizons              ptr[shade.HorizonWalk]
	discs                 ptr[shade.DiscSpot]
	lamp                  shade.Lamp
	halfPixel             float64
	uStep                 float32
	width, height         int32
	phases                int32
	surroundingsWidth     int32
}

type darkenParams struct {
	target
	relief relief
	lights tile
	strip  tiles
	lit    [256]bool
}
