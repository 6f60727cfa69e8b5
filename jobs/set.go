package jobs

import (
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Set gives a key, such as "image.size", a value as it is typed on a command line: without quotes, and with
// a list in its short form, such as 1,2,3 or 640x480. A layer's key goes to the first layer. The key must exist.
// A size on paper takes the dpi that has been set before it.
func (j *Job) Set(key, text string) error {
	target := reflect.ValueOf(j).Elem()
	for name := range strings.SplitSeq(key, ".") {
		target = target.FieldByIndex(keysOf(target.Type())[name].Index)
		if name == "layer" {
			if len(j.Layers) == 0 {
				j.Layers = []auto.Layer{{}}
			}
			target = target.Index(0)
		}
	}
	value := any(text)
	if target.Kind() != reflect.String {
		value = parseScalar(text)
	}
	if dpi := setting.Or(j.Image.DPI, defaultDPI); key == "image.size" && pixelsOf(text, dpi) != nil {
		value, j.Image.DPI = pixelsOf(text, dpi), &dpi
	}
	if bad, ok := errors.AsType[*setting.Error](decode(value, target, place{key: key})); ok {
		return bad.Err
	}
	return nil
}

func parseScalar(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if truth, err := strconv.ParseBool(text); err == nil {
		return truth
	}
	return text
}
