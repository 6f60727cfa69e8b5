package jobs

import (
	"encoding"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/nearest"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/scene"
)

// go-toml parses the file, but its own binding to structs drops the surplus of [1, 2, 3, 4] for a vector,
// pads a short one, and words its errors in Go's types. So the parsed tree is bound here.

// place is a key in the file, with the index of the [[table]] that it is in.
type place struct {
	key   string
	index int
}

func (p place) child(name string) place {
	return place{strings.TrimPrefix(p.key+"."+name, "."), p.index}
}

// name is the key without its table.
func (p place) name() string { return p.key[strings.LastIndex(p.key, ".")+1:] }

func (p place) fail(err error) error { return &setting.Error{Key: p.key, Index: p.index, Err: err} }

var errMismatch = errors.New("the value has another shape")

// decode stores the parsed value of one key in target.
func decode(value any, target reflect.Value, at place) error {
	err := bind(value, target, at)
	if errors.Is(err, errMismatch) {
		wanted := describe(target.Type())
		if form, ok := shorthands[at.name()]; ok && target.Kind() == reflect.Pointer {
			wanted = "a value such as " + form.example
		}
		return at.fail(fmt.Errorf("it takes %s, not %.60s", wanted, show(value)))
	}
	return err
}

func bind(value any, target reflect.Value, at place) error {
	if text, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := text.UnmarshalText([]byte(plain(value))); err != nil {
			return at.fail(err)
		}
		return nil
	}
	if choice, ok := target.Addr().Interface().(*scene.Choice); ok {
		if err := choice.Decode(value); err != nil {
			return at.fail(err)
		}
		return nil
	}
	if table, ok := target.Addr().Interface().(interface{ ListKey() string }); ok {
		if items, isList := value.([]any); isList {
			return bindPoints(items, target.FieldByIndex(keysOf(target.Type())[table.ListKey()].Index), at)
		}
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return bind(value, target.Elem(), at)
	case reflect.Struct, reflect.Map:
		return bindTable(value, target, at)
	case reflect.Slice, reflect.Array:
		return bindList(value, target, at)
	}
	return bindScalar(value, target)
}

// bindPoints binds a list of points, or the coordinates of one.
func bindPoints(items []any, target reflect.Value, at place) error {
	if len(items) > 0 && reflect.ValueOf(items[0]).CanConvert(reflect.TypeFor[float64]()) {
		items = []any{items}
	}
	return decode(items, target, at)
}

func bindScalar(value any, target reflect.Value) error {
	switch given := reflect.ValueOf(value); {
	case given.Kind() == target.Kind(), given.CanInt() && (target.CanInt() || target.CanFloat()):
		target.Set(given.Convert(target.Type()))
	case given.CanFloat() && target.CanInt() && given.Float() == float64(int32(given.Float())):
		target.SetInt(int64(given.Float()))
	case target.Kind() == reflect.String && (given.CanInt() || given.Kind() == reflect.Struct):
		target.SetString(fmt.Sprint(value)) // an account of digits, or a time limit without quotes
	default:
		return errMismatch
	}
	return nil
}

func bindList(value any, target reflect.Value, at place) error {
	items, isList := value.([]any)
	if !isList && target.Kind() == reflect.Array {
		items = expand(at.name(), value)
	} else if !isList {
		items = []any{value} // one path, module or layer needs no list
	}
	if target.Kind() == reflect.Slice {
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	}
	if target.Len() != len(items) {
		return errMismatch
	}
	for i, item := range items {
		if target.Index(i).Kind() == reflect.Struct {
			at.index = i
		}
		if err := bind(item, target.Index(i), at); err != nil {
			return err
		}
	}
	return nil
}

func bindTable(value any, target reflect.Value, at place) error {
	table, ok := value.(map[string]any)
	if !ok {
		return errMismatch
	}
	if target.Kind() == reflect.Map {
		target.Set(reflect.MakeMap(target.Type()))
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		var member reflect.Value
		if target.Kind() == reflect.Map {
			member = reflect.New(target.Type().Elem()).Elem()
		} else if field, known := keysOf(target.Type())[name]; known {
			member = target.FieldByIndex(field.Index)
		} else {
			return at.child(name).fail(unknownKey(name, target.Type()))
		}
		if err := decode(table[name], member, at.child(name)); err != nil {
			return err
		}
		if target.Kind() == reflect.Map {
			target.SetMapIndex(reflect.ValueOf(name), member)
		}
	}
	return nil
}

// keysOf returns the fields of a table's struct by their keys.
func keysOf(table reflect.Type) map[string]reflect.StructField {
	keys := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(table) {
		if key, _, _ := strings.Cut(field.Tag.Get("toml"), ","); key != "" && key != "-" {
			keys[key] = field
		}
	}
	return keys
}

// unknownKey names the nearest key, and the other tables that do have this one. Outside any table, those are the better guess.
func unknownKey(name string, table reflect.Type) error {
	var homes []string
	for key, field := range keysOf(reflect.TypeFor[Job]()) {
		home, heading := field.Type, "["+key+"]"
		if home.Kind() == reflect.Slice {
			home, heading = home.Elem(), "["+heading+"]"
		}
		if home.Kind() == reflect.Struct && keysOf(home)[name].Name != "" {
			homes = append(homes, heading)
		}
	}
	slices.SortFunc(homes, func(a, b string) int { return strings.Compare(strings.Trim(a, "["), strings.Trim(b, "[")) })
	if len(homes) > 0 && table == reflect.TypeFor[Job]() {
		return fmt.Errorf("unknown key; move it below %s", strings.Join(homes, " or "))
	}
	message := fmt.Sprintf("unknown key; did you mean %q?", nearest.Name(name, slices.Sorted(maps.Keys(keysOf(table)))))
	if len(homes) > 0 {
		message += fmt.Sprintf(" Or move %s to %s", name, strings.Join(homes, " or "))
	}
	return errors.New(message)
}

// describe says what a key takes.
func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.String:
		return "text in quotes"
	case reflect.Array:
		return fmt.Sprintf("a list of %d (each %s)", t.Len(), describe(t.Elem()))
	case reflect.Slice:
		return fmt.Sprintf("a list (each %s)", describe(t.Elem()))
	}
	return "a table"
}

// plain writes a value without quotes, and a number without an exponent.
func plain(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// show writes a parsed value much as it stood in the file.
func show(value any) string {
	switch value := value.(type) {
	case string:
		return fmt.Sprintf("%q", value)
	case map[string]any:
		return "a table"
	case []any:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = show(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(value)
}
