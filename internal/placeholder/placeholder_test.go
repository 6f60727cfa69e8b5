package placeholder

import (
	"errors"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestMarksThatNumberNothingAreNamed(t *testing.T) {
	for _, wrong := range []string{"{frame:03d}", "{Frame}", "{ frame }", "{{frame}}", "{}", "{:04d}", "{step}", "{time}", "%04d"} {
		err := Check("out/{frame}-"+wrong+".png", "{frame}")
		if !errors.Is(err, fault.ErrInput) || !strings.HasPrefix(err.Error(), wrong+" would stay") {
			t.Errorf("%s: %v", wrong, err)
		}
	}
}

func TestOtherNamesPass(t *testing.T) {
	for _, path := range []string{"a.png", "{step}/{frame}.png", "run{3}/a%20dir/50%dense-{frame}.png"} {
		if err := Check(path, "{frame}", "{step}"); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}
