package field

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/viewer"
)

// call makes a handler of a function from JSON to JSON, or to a file's bytes. An error goes back as plain text.
func call[In, Out any](answer func(context.Context, In) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var question In
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, viewer.MaxMessage))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&question); err != nil {
			http.Error(w, "cannot read the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		result, err := answer(r.Context(), question)
		body, isFile := any(result).([]byte)
		if err == nil && !isFile {
			w.Header().Set("Content-Type", "application/json")
			body, err = json.Marshal(result)
		}
		switch {
		case errors.Is(err, fault.ErrInput):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			_, _ = w.Write(body) // it fails only if the browser has left
		}
	})
}

// finite returns nil for the numbers that JSON lacks.
func finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}
