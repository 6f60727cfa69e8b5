package scene_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/scene"
)

func TestTheManualNamesEveryFilterAndKey(t *testing.T) {
	page, err := os.ReadFile("../docs/filters.md")
	check(t, err)
	names := scene.FilterNames()
	for field := range reflect.TypeFor[scene.FilterSettings]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		names = append(names, key)
	}
	for _, name := range names {
		if !strings.Contains(string(page), "`"+name+"`") && !strings.Contains(string(page), "`"+name+" = ") {
			t.Errorf("docs/filters.md does not name %q", name)
		}
	}
}
