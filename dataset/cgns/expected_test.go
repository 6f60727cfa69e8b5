package cgns_test

import (
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "cgns/") }
