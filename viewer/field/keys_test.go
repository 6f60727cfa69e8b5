package field

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/scene"
)

var update = flag.Bool("update", false, "write the page's keys.js from package scene")

func scriptType(t reflect.Type) string {
	if t == reflect.TypeFor[scene.Choice]() {
		return "boolean | number | string | Record<string, number>"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return scriptType(t.Elem())
	case reflect.Slice:
		return scriptType(t.Elem()) + "[]"
	case reflect.Array:
		return "[" + strings.Repeat(scriptType(t.Elem())+", ", t.Len()-1) + scriptType(t.Elem()) + "]"
	case reflect.Struct:
		return t.Name()
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	default:
		return "number"
	}
}

// typedef declares a struct's keys, of which only one is always there.
func typedef[T any](name, required string) string {
	text := "\n/**\n * @typedef {object} " + name + "\n"
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != required {
			key = "[" + key + "]"
		}
		text += fmt.Sprintf(" * @property {%s} %s\n", scriptType(field.Type), key)
	}
	return text + " */\n"
}

func TestThePageKnowsEveryKey(t *testing.T) {
	const path = "../web/field/keys.js"
	want := "// Code generated from package scene by 'go test ./viewer/field -run EveryKey -update'. DO NOT EDIT.\n" +
		typedef[scene.LayerSettings]("LayerKeys", "kind") + typedef[scene.FilterSettings]("FilterKeys", "filter") +
		typedef[scene.Seeds]("Seeds", "") + "\nexport {};\n"
	if *update {
		check(t, os.WriteFile(path, []byte(want), 0o600))
	}
	if string(must(os.ReadFile(path))) != want {
		t.Errorf("%s is out of date; run this test with -update", path)
	}
}
