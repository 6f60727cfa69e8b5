//go:build !amd64

package projection

import "github.com/oriel-hpc/oriel/kernels"

func addPlanesQuickly(*planeRun, *kernels.Samples) {}
