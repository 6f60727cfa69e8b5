package record

import (
	"fmt"
	"time"

	"github.com/oriel-hpc/oriel/trace"
)

// KeepSites stores the names of the call sites as the ranks meet them, so that they survive even if oriel is killed with
// the job. Call stop when the program has ended.
func KeepSites(dir string) (stop func() error) {
	const shortestRest, longestRest, restForWork = 100 * time.Millisecond, 5 * time.Second, 20
	keeper, ended, result := trace.KeepSites(dir), make(chan struct{}), make(chan error)
	go func() {
		for began, rest := time.Now(), shortestRest; ; {
			select {
			case <-ended:
				result <- keeper.Close()
				return
			case <-time.After(rest):
			}
			looked := time.Now()
			_ = keeper.Update() // Close tries again
			// A program meets most of its sites early, and this process may share a core with a rank.
			rest = max(shortestRest, min(time.Since(began)/restForWork, longestRest), restForWork*time.Since(looked))
		}
	}()
	return func() error {
		close(ended)
		if err := <-result; err != nil {
			return fmt.Errorf("the names of the call sites could not be stored, and are known only until the program is rebuilt: %w", err)
		}
		return nil
	}
}
