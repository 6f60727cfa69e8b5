//go:build !amd64

package shade

import "github.com/oriel-hpc/oriel/kernels"

var vectorStages map[kernels.Backend]*stages
