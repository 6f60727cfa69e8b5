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

var update = flag.Bool("update", false, "write the page's keys.js from scene.LayerSettings")

func scriptType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return scriptType(t.Elem())
	case reflect.Slice:
		return scriptType(t.Elem()) + "[]"
	case reflect.Array:
		return "[" + strings.Repeat(scriptType(t.Elem())+", ", t.Len()-1) + scriptType(t.Elem()) + "]"
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	default:
		return "number"
	}
}

func TestThePageKnowsEveryKeyOfALayer(t *testing.T) {
	const path = "../web/field/keys.js"
	want := "// Code generated from scene.LayerSettings by 'go test ./viewer/field -run EveryKey -update'. DO NOT EDIT.\n\n/**\n * @typedef {object} LayerKeys\n"
	for field := range reflect.TypeFor[scene.LayerSettings]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "kind" { // the page's layers always have a kind
			key = "[" + key + "]"
		}
		want += fmt.Sprintf(" * @property {%s} %s\n", scriptType(field.Type), key)
	}
	want += " */\n\nexport {};\n"
	if *update {
		check(t, os.WriteFile(path, []byte(want), 0o600))
	}
	if string(must(os.ReadFile(path))) != want {
		t.Errorf("%s is out of date; run this test with -update", path)
	}
}
