package field

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// hold keeps a simulation's newest step for as long as the request lasts, so that a picture and a job file can
// be saved of the same one. It answers at once, with a line that has the step's number and a ticket for [View.Step].
func (f *Field) hold(w http.ResponseWriter, r *http.Request) {
	err := f.steps.use(r.Context(), 0, func(s *step) error {
		answer := map[string]int{"ticket": f.steps.ticketFor(s), "step": s.moment.Step}
		if json.NewEncoder(w).Encode(answer) == nil && http.NewResponseController(w).Flush() == nil {
			<-r.Context().Done()
		}
		return nil
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// ticketFor names a step that is in use. A simulation's own numbers would not do, since they may come twice.
func (c *steps) ticketFor(s *step) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.ticket == 0 {
		c.tickets++
		s.ticket = c.tickets
	}
	return s.ticket
}

// redeem acquires the step that a ticket names.
func (c *steps) redeem(ticket int) (*step, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.held, func(s *step) bool { return s.ticket == ticket })
	if i < 0 {
		return nil, fault.Inputf("that step of the simulation is no longer held; close this dialog and save again")
	}
	c.held[i].users++
	return c.held[i], nil
}
