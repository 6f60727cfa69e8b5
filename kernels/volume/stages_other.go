//go:build !amd64

package volume

import "github.com/oriel-hpc/oriel/kernels"

var vectorStages map[kernels.Backend]*stages

var scanners map[kernels.Backend]scanner
