package surface

import (
	"testing"

	"github.com/oriel-hpc/oriel/kernels"
)

func TestEveryBackEndPassesItsStartUpCheck(t *testing.T) {
	for _, backend := range kernels.Backends() {
		if err := Verify(backend); err != nil {
			t.Error(err)
		}
	}
}
