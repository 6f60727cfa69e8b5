package field

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/session"
)

// hold keeps a simulation's newest step for as long as the request lasts, so that a picture and a job file can
// be saved of the same one. It answers at once, with a line that has the step's number and a ticket for [View.Step].
func (f *Field) hold(w http.ResponseWriter, r *http.Request) {
	err := f.session.Use(r.Context(), session.Newest, func(s *session.OpenStep) error {
		ticket := f.held.add(s)
		defer f.held.remove(ticket)
		if json.NewEncoder(w).Encode(map[string]int{"ticket": ticket, "step": s.Moment.Step}) == nil && http.NewResponseController(w).Flush() == nil {
			<-r.Context().Done()
		}
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// heldSteps gives tickets to the steps of a simulation that pages hold. Its own numbers would not do, since they may come twice.
type heldSteps struct {
	mu       sync.Mutex
	last     int
	byTicket map[int]*session.OpenStep
}

func (h *heldSteps) add(s *session.OpenStep) (ticket int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byTicket == nil {
		h.byTicket = map[int]*session.OpenStep{}
	}
	h.last++
	h.byTicket[h.last] = s
	return h.last
}

func (h *heldSteps) remove(ticket int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.byTicket, ticket)
}

// acquire returns the step that a ticket names, which the caller must release.
func (h *heldSteps) acquire(ticket int) (*session.OpenStep, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.byTicket[ticket]; s != nil {
		return s.Retain(), nil
	}
	return nil, fault.Inputf("that step of the simulation is no longer held; close this dialog and save again")
}
