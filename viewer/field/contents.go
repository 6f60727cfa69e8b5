package field

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Choice is what takes the place of a [Config]'s own when a page shows other items of the files.
type Choice struct {
	Series   Series
	Jobs     JobWriter
	Settings auto.Settings
}

// mostChoices bounds the choices whose series are kept. One that is dropped is opened again when a page next asks for it.
const mostChoices = 16

// choices holds the handler of each choice of items, by its query.
type choices struct {
	mu       sync.Mutex
	handlers map[string]http.Handler
}

// serveChoice passes a request on to the panel of the items that its query lists, as in ?items=0,2. Like the view,
// that choice is the page's alone.
func (f *Field) serveChoice(w http.ResponseWriter, r *http.Request) {
	handler, err := f.handlerOf(r.URL.Query().Get("items"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	handler.ServeHTTP(w, r)
}

// checkChoice lets a page try a choice before it gives up its view.
func (f *Field) checkChoice(_ context.Context, items string) (struct{}, error) {
	_, err := f.handlerOf(items)
	return struct{}{}, err
}

func (f *Field) handlerOf(query string) (http.Handler, error) {
	c := f.choices
	c.mu.Lock()
	defer c.mu.Unlock()
	if handler := c.handlers[query]; handler != nil {
		return handler, nil
	}
	other := *f
	other.Contents = slices.Clone(f.Contents)
	for i := range other.Contents {
		other.Contents[i].Chosen = false
	}
	for word := range strings.SplitSeq(query, ",") {
		index, err := strconv.Atoi(word)
		if err != nil || index < 0 || index >= len(f.Contents) {
			return nil, fault.Inputf("the data has no item %.20q", word)
		}
		other.Contents[index].Chosen = true
	}
	choice, err := f.Choose(slices.DeleteFunc(slices.Clone(other.Contents), func(item dataset.Item) bool { return !item.Chosen }))
	if err != nil {
		return nil, err
	}
	other.Series, other.Jobs, other.Settings, other.session = choice.Series, choice.Jobs, choice.Settings, f.session.Beside(choice.Series)
	other.Figure = auto.Figure{Settings: choice.Settings}
	if len(c.handlers) >= mostChoices {
		clear(c.handlers)
	}
	c.handlers[query] = other.routes()
	return c.handlers[query], nil
}
