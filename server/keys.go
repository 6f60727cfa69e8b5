package server

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// Keys are a script's keyword arguments, with the types that a parsed job file has.
type Keys map[string]any

// UnmarshalJSON tells whole numbers from others, reads {"float": "inf"} as that number, and leaves out keys that are null.
func (k *Keys) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var table map[string]any
	err := decoder.Decode(&table)
	*k, _ = typed(table).(map[string]any)
	return err
}

func typed(value any) any {
	switch value := value.(type) {
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		number, _ := value.Float64() // one that is too large is infinite
		return number
	case []any:
		for i := range value {
			if value[i] = typed(value[i]); value[i] == nil {
				value[i] = "None" // so that it is refused by that name
			}
		}
	case map[string]any:
		if text, ok := value["float"].(string); ok && len(value) == 1 {
			if number, err := strconv.ParseFloat(text, 64); err == nil {
				return number
			}
		}
		for name := range value {
			if value[name] = typed(value[name]); value[name] == nil {
				delete(value, name)
			}
		}
	}
	return value
}
